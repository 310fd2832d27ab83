"""Predict new rows, and trace the expected response along each predictor."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from naismith.arrays import Array, blocks, evenly, spread_levels
from naismith.data.design import Predictors, Sweep
from naismith.fitting.posterior import Posterior
from naismith.model.latent.process import GaussianProcess
from naismith.samplers.field.kriging import Kriging

COLUMNS = ["row", "mean", "median", "lower", "upper", "sd"]
EFFECT_COLUMNS = ["column", "value", "category", "mean", "lower", "upper"]
_SIMULATIONS, _KRIGING_DRAWS, _KRIGING_WORK = 20_000, 1000, 1e10
_MOST_VARIATION = 5
_INVERSES: dict[str, Callable[[Array], Array]] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda values: 10**values,
    "log1p": np.expm1,
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
}


def predict(posterior: Posterior, new: Predictors, interval: float) -> pd.DataFrame:
    """Without its own value of it, a row has one trial, or no measurement error."""
    model, draws = posterior.model, evenly(posterior.run.draws, _SIMULATIONS)
    for term in model.terms:
        if isinstance(term, GaussianProcess):  # each draw costs a factorisation
            draws = evenly(draws, int(np.clip(_KRIGING_WORK / term.work, 100, _KRIGING_DRAWS)))
    known = np.nan_to_num(new.known, nan=float(model.family.is_discrete))
    values = np.empty((len(new.rows), 5))
    for rows in blocks(len(new.rows), max(len(draws), len(new.sites.T) * 1000) // 8):
        mean, variance = _linear_predictor(posterior, draws, new, rows)
        values[rows] = _summaries(posterior, draws, mean, variance, known[rows], interval)
    table = pd.DataFrame(values, columns=COLUMNS[1:])
    table.insert(0, "row", new.rows)
    response = model.design.response
    if response.has_trials:
        table["probability"] = table["mean"] / known
    for function, inverse in _INVERSES.items():
        if response.name.removeprefix("np.") == f"{function}({response.columns[0]})":
            for column in ("median", "lower", "upper"):
                with np.errstate(over="ignore"):
                    table[f"{column}_original"] = inverse(table[column].to_numpy())
    return table.assign(**{f"coordinate_{k}": axis for k, axis in enumerate(new.sites.T, start=1)})


def _linear_predictor(
    posterior: Posterior, draws: Array, new: Predictors, rows: slice
) -> tuple[Array, Array]:
    """Its mean and variance given each draw. A new group or site adds variance."""
    mean, target = posterior.model.new_eta(draws, new, rows), posterior.landscape.target
    variance = np.zeros(mean.shape)
    for column, (term, values, hyper) in enumerate(posterior.model.latent(draws)):
        if isinstance(target, Kriging):
            found = target.process.krige(*target.observations(draws), new.sites[rows], *hyper)
        else:
            found = term.at_new(values, new.codes[rows, column], new.sites[rows], *hyper)
        mean, variance = mean + found[0], variance + found[1]
    return mean, variance


def _summaries(
    posterior: Posterior, draws: Array, mean: Array, variance: Array, known: Array, interval: float
) -> Array:
    """Every row meets the same evenly spread noise, so it predicts alike alone or in a batch."""
    model, family = posterior.model, posterior.model.family
    each = np.repeat(np.arange(len(draws)), _SIMULATIONS // len(draws))
    states, noise = (
        draws[each, : len(model.parameters)],
        special.ndtri(spread_levels(len(each), 2**0.5)),
    )
    ends, values = [0.5, (1 - interval) / 2, (1 + interval) / 2], np.empty((len(known), 5))
    for rows in blocks(len(known), len(each)):
        eta = mean[:, rows][each]
        if model.terms:
            eta += np.sqrt(variance[:, rows])[each] * noise[:, None]
        expected = family.expected(eta, known[rows])
        simulated = np.ascontiguousarray(
            family.predictive(eta, *model.given(states, known[rows])).T
        )
        simulated.sort(axis=1)
        values[rows, 1:4] = simulated[:, np.ceil(np.multiply(ends, len(each))).astype(int) - 1]
        values[rows, 0], values[rows, 4] = expected.mean(axis=0), expected.std(axis=0)
    if family.link == "log":  # a mean that rests on a few huge draws is noise, and may not exist
        values[np.ix_(values[:, 4] > _MOST_VARIATION * values[:, 0], [0, 4])] = np.nan
    return values


def effects(posterior: Posterior, sweeps: Sequence[Sweep], interval: float) -> pd.DataFrame:
    """Under a link it is a probability, or a rate for each unit of exposure. Latent terms are 0.

    A factor's levels go in `category`, and `value` then counts them from 0.
    """
    model, states, rows = posterior.model, evenly(posterior.run.pooled, 4000), []
    for sweep in sweeps:
        predictors = sweep.predictors
        if model.family.link == "log":
            predictors = replace(predictors, offset=np.zeros(len(predictors.offset)))
        expected = model.family.expected(model.new_eta(states, predictors, slice(None)), np.ones(1))
        ends = np.quantile(expected, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
        for k, value in enumerate(sweep.values):
            place = (k, value) if isinstance(value, str) else (value, "")
            rows.append((sweep.column, *place, expected[:, k].mean(), *ends[:, k]))
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)
