"""Choose the Gaussian pseudo-observations that stand in for the rows' likelihoods."""

from typing import Any

import numpy as np

from naismith.arrays import Array, blocks, evenly
from naismith.model.model import Model
from naismith.samplers.field.conditional import integrate
from naismith.samplers.field.field import Field, PseudoObservations

_NEWTON_STEPS, _SHARES = 25, (1, 0.5, 0.25, 0.1, 0.03)
_CELLS = 10_000_000


def at_mode(field: Field, hyper: Array) -> PseudoObservations:
    """Reweighted least squares, from the data, at one value of the hyperparameters."""
    model = field.model
    settings, _ = field.settings(hyper[None])
    state, unit = np.append(np.zeros(len(model.coefficients)), hyper)[None], settings[0, 0]
    eta, reach = field.offsets.copy(), [[2 * default.spread] for default in model.defaults]
    eta[0] = model.family.working_response(model.design) + model.design.offset

    def fit(eta: Array) -> float:
        arguments = model.natural(state, eta[:, None])
        return float(model.family.log_likelihood(model.design.response, *arguments).sum())

    least = fit(field.offsets) - len(model.x)  # a step that fits worse than this has overshot
    for _ in range(_NEWTON_STEPS):
        arguments = model.design.response, *model.natural(state, eta[:, None])
        slopes, precision = (part[0] / unit for part in _derivatives(model, *arguments))
        measured = eta - field.offsets - model.locations(state)
        pseudo = PseudoObservations(precision, slopes + precision * measured, hyper)
        fields, rng = np.empty((1, field.pattern.size)), np.random.default_rng(0)
        integrate(field.system(pseudo), settings, 0.0, np.empty(1), fields, rng)
        change = model.predictors(field.draws(fields, hyper[None]))[:, 0] - eta
        if not (unit * precision * change**2).max() > 0.01:
            break
        change = np.clip(change, np.negative(reach), reach)
        eta = eta + change * next((own for own in _SHARES if fit(eta + own * change) > least), 1)
    return pseudo


def from_draws(model: Model, draws: Array, offsets: Array) -> PseudoObservations:
    """Regress each row's gradient on its linear predictor, which leaves the least to correct."""
    draws = evenly(draws, max(50, _CELLS // model.offsets.size))
    unit = model.error_scales(draws[:, len(model.coefficients) :])[:, None, None] ** -2
    precision, natural_mean = np.empty((2, *model.offsets.shape))
    for rows in blocks(len(model.x), len(draws) * len(model.offsets)):
        predictors, response = model.predictors(draws, rows), model.design.response.take(rows)
        found = _derivatives(model, response, *model.natural(draws, predictors))
        slopes, typical = found[0] / unit, (found[1] / unit).mean(axis=0)
        predictors = predictors - model.locations(draws, rows)
        centre, slope = predictors.mean(axis=1), slopes.mean(axis=0)
        spread = predictors.swapaxes(0, 1) - centre
        squares = (spread**2).sum(axis=0)
        fitted = -(spread * (slopes - slope)).sum(axis=0) / np.fmax(squares, 1e-300)
        is_stuck = squares * typical < 1e-12
        own = np.where(is_stuck, typical, np.clip(fitted, 0.02 * typical, 20 * typical))
        if model.family.heavy_tailed:  # centred on the response, it stays sensible as σ moves
            residuals = response.values - predictors[0]
            own[0] = (residuals * slopes[:, 0]).sum(axis=0) / (residuals**2).sum(axis=0)
            centre[0], slope[0] = response.values, 0
        precision[:, rows], natural_mean[:, rows] = own, slope + own * (centre - offsets[:, rows])
    hyper = np.median(draws[:, len(model.coefficients) : len(model.parameters)], axis=0)
    return PseudoObservations(precision, natural_mean, hyper)


def _derivatives(model: Model, *arguments: Any) -> tuple[Array, Array]:
    """The gradient and the information, draws by predictors by rows.

    A submodel's information is taken to be its gradient's mean square over the rows.
    """
    slopes = model.family.gradients(*arguments)
    information = np.empty(slopes.shape)
    information[:, 0] = model.family.information(*arguments)
    information[:, 1:] = np.clip((slopes[:, 1:] ** 2).mean(axis=2, keepdims=True), 0.01, 4)
    return slopes, information
