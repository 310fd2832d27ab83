"""Predict new rows, and trace the expected response along each predictor."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from naismith.arrays import Array, blocks, evenly
from naismith.data.design import Predictors, Sweep
from naismith.fitting.posterior import Posterior

COLUMNS = ["row", "mean", "median", "lower", "upper"]
EFFECT_COLUMNS = ["column", "value", "category", "mean", "lower", "upper"]
_SIMULATIONS = 20_000
_GOLDEN = (5**0.5 - 1) / 2
_INVERSES: dict[str, Callable[[Array], Array]] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda values: 10**values,
    "log1p": np.expm1,
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
}


def predict(posterior: Posterior, new: Predictors, interval: float) -> pd.DataFrame:
    model, family = posterior.model, posterior.model.family
    states = evenly(posterior.run.pooled, _SIMULATIONS)
    states = np.repeat(states, _SIMULATIONS // len(states), axis=0)
    # Every row meets the same evenly spread errors, so it predicts alike alone or in a batch.
    levels = ((np.arange(len(states)) * _GOLDEN) % 1).argsort().argsort()
    levels = (levels[:, None] + 0.5) / len(states)
    ends = [0.5, (1 - interval) / 2, (1 + interval) / 2]
    values = np.empty((len(new.rows), 4))
    for rows in blocks(len(new.rows), len(states) // 4):
        eta = model.new_eta(states, new, rows)
        values[rows, 0] = family.expected(eta).mean(axis=0)
        simulated = np.ascontiguousarray(family.quantile(levels, eta, *model.hyper(states)).T)
        values[rows, 1:] = np.quantile(simulated, ends, axis=1, method="inverted_cdf").T
    table = pd.DataFrame(values, columns=COLUMNS[1:])
    table.insert(0, "row", new.rows)
    response = model.design.response
    for function, inverse in _INVERSES.items():
        if response.name.removeprefix("np.") == f"{function}({response.columns[0]})":
            for column in COLUMNS[2:]:
                with np.errstate(over="ignore"):
                    table[f"{column}_original"] = inverse(table[column].to_numpy())
    return table


def effects(posterior: Posterior, sweeps: Sequence[Sweep], interval: float) -> pd.DataFrame:
    """A factor's levels go in `category`, and `value` then counts them from 0."""
    model, states, rows = posterior.model, evenly(posterior.run.pooled, 4000), []
    for sweep in sweeps:
        expected = model.family.expected(model.new_eta(states, sweep.predictors, slice(None)))
        ends = np.quantile(expected, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
        for k, value in enumerate(sweep.values):
            place = (k, value) if isinstance(value, str) else (value, "")
            rows.append((sweep.column, *place, expected[:, k].mean(), *ends[:, k]))
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)
