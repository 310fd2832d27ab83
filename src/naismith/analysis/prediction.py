"""Predict new rows, and trace the expected response along each predictor."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from naismith.arrays import Array, blocks, evenly, spread_levels
from naismith.data.design import Predictors, Sweep
from naismith.data.levels import NEW
from naismith.data.structures import Groups
from naismith.fitting.posterior import Posterior
from naismith.model.families.continuous import Continuous
from naismith.model.latent.process import GaussianProcess
from naismith.model.model import Model
from naismith.samplers.field.kriging import Kriging
from naismith.threads import in_parallel

COLUMNS = ["row", "mean", "median", "lower", "upper", "sd", "new_levels"]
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
    table = pd.DataFrame(values, columns=COLUMNS[1:-1])
    table.insert(0, "row", new.rows)
    table["new_levels"] = _new_levels(model, new)
    response = model.design.response
    if response.has_trials:
        table["probability"] = table["mean"] / known
    for function, inverse in _INVERSES.items():
        if response.name.removeprefix("np.") == f"{function}({response.columns[0]})":
            for column in ("median", "lower", "upper"):
                with np.errstate(over="ignore"):
                    table[f"{column}_original"] = inverse(table[column].to_numpy())
    return table.assign(**{f"coordinate_{k}": axis for k, axis in enumerate(new.sites.T, start=1)})


def _new_levels(model: Model, new: Predictors) -> list[str]:
    """For each row, the groupings in which the fit never saw its level."""
    groupings = [
        (structure.name, codes == NEW)
        for structure, codes in zip(model.design.structures, new.codes.T, strict=True)
        if isinstance(structure, Groups)
    ]
    return [
        ", ".join(name for name, is_new in groupings if is_new[row]) for row in range(len(new.rows))
    ]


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
    model, family, repeats = posterior.model, posterior.model.family, _SIMULATIONS // len(draws)
    states = draws[:, : len(model.parameters)].repeat(repeats, axis=0)
    noise, observe = special.ndtri(spread_levels(len(states), 2**0.5)), _observer(model, states)
    levels = np.array([0.5, (1 - interval) / 2, (1 + interval) / 2])
    places = np.ceil(levels * len(states)).astype(int) - 1

    def summarised(rows: slice) -> Array:
        eta = mean[:, rows].T.repeat(repeats, axis=1)  # each row's values lie together
        if model.terms:
            eta += np.sqrt(variance[:, rows]).T.repeat(repeats, axis=1) * noise
        expected = family.expected(eta.T, known[rows])
        quantiles = np.partition(observe(eta, known[rows]), places)[:, places]
        return np.column_stack([expected.mean(axis=0), quantiles, expected.std(axis=0)])

    values = np.concatenate(in_parallel(summarised, blocks(len(known), 8 * len(states))))
    if family.link == "log":  # a mean that rests on a few huge draws is noise, and may not exist
        values[np.ix_(values[:, 4] > _MOST_VARIATION * values[:, 0], [0, 4])] = np.nan
    return values


def _observer(model: Model, states: Array) -> Callable[[Array, Array], Array]:
    """From eta, rows by states, and the rows' known values, to new observations."""
    family = model.family
    if isinstance(family, Continuous):
        shape = model.given(states, np.ones(1))[1:]
        errors = family.standard_quantile(spread_levels(len(states))[:, None], *shape)
        return lambda eta, known: eta + (model.given(states, known)[0] * errors).T

    def observe(eta: Array, known: Array) -> Array:
        each = zip(
            *(a.T for a in np.broadcast_arrays(eta.T, *model.given(states, known))), strict=True
        )
        return np.array([family.simulate(np.random.default_rng(0), *row) for row in each])

    return observe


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
