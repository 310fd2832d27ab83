"""Choose the Gaussian sites that stand in for the rows' likelihoods."""

import numpy as np

from naismith.arrays import Array, blocks, evenly
from naismith.model.model import Model
from naismith.samplers.field.conditional import integrate
from naismith.samplers.field.field import Field, Sites

_NEWTON_STEPS = 25
_CELLS = 10_000_000


def sites_at_mode(field: Field, hyper: Array) -> Sites:
    """Reweighted least squares, from the data, at one value of the hyperparameters."""
    model, family = field.model, field.model.family
    settings, _ = field.settings(hyper[None])
    state = np.append(np.zeros(len(model.coefficients)), hyper)[None]
    given, unit = model.given(state, model.design.known), settings[0, 0]
    eta = (family.working_response(model.design) + model.design.offset)[None]
    for _ in range(_NEWTON_STEPS):
        weights = family.information(model.design.y, eta, *given)[0] / unit
        sites = Sites(
            weights, model.scores(state, eta)[0] / unit + weights * (eta[0] - field.offset)
        )
        fields = np.empty((1, field.pattern.size))
        integrate(field.system(sites), settings, 0.0, np.empty(1), fields, np.random.default_rng(0))
        change = model.eta(field.draws(fields, hyper[None])) - eta
        if not (unit * weights * change**2).max() > 0.01:
            break
        eta = eta + (change if family.link == "identity" else np.clip(change, -2, 2))
    return sites


def sites_from_draws(model: Model, draws: Array, offset: Array) -> Sites:
    """Regress each row's score on its linear predictor, which leaves the least remainder."""
    n = len(model.x)
    draws = evenly(draws, max(50, _CELLS // n))
    unit = draws[:, len(model.coefficients), None] ** -2 if model.family.has_scale else 1
    weights, pulls = np.empty(n), np.empty(n)
    for rows in blocks(n, len(draws)):
        y, eta, *given = model.at(draws, rows)
        scores, mean = model.scores(draws, eta, rows) / unit, eta.mean(axis=0)
        typical = (model.family.information(y, eta, *given) / unit).mean(axis=0)
        if model.family.heavy_tailed:
            # Centred on the response, a site stays sensible as σ moves. This W best fits the score.
            residuals = y - eta
            weights[rows] = (residuals * scores).sum(axis=0) / (residuals**2).sum(axis=0)
            pulls[rows] = weights[rows] * (y - offset[rows])
            continue
        squares = ((eta - mean) ** 2).sum(axis=0)
        slope = -((eta - mean) * (scores - scores.mean(axis=0))).sum(axis=0) / np.fmax(
            squares, 1e-300
        )
        is_stuck = squares * typical < 1e-12
        weights[rows] = np.where(is_stuck, typical, np.clip(slope, 0.02 * typical, 20 * typical))
        pulls[rows] = scores.mean(axis=0) + weights[rows] * (mean - offset[rows])
    return Sites(weights, pulls)
