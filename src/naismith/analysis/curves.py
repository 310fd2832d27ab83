"""The curves by which replicated data sets are drawn over the real one.

Each takes the data sets and the real response, and returns some levels and each set's value there.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from naismith.analysis.statistics import DataSets, bins_of, quantiles
from naismith.arrays import Array, evenly
from naismith.data.response import Response

COLUMNS = ["curve", "source", "replicate", "level", "value"]
OBSERVED = "observed"
_SETS, _COUNT_BINS, _POINTS = 30, 30, 101

type Curve = tuple[Array, Array]


def curves(kinds: tuple[str, ...], source: str, data: DataSets, real: Response) -> pd.DataFrame:
    values = data.values[:1] if source == OBSERVED else evenly(data.values, _SETS)
    found = {kind: _CURVES[kind](values, data, real) for kind in kinds}
    if source == OBSERVED and "survival" in found:
        found["survival"] = found["survival"][0], kaplan_meier(real, found["survival"][0])[None]
    rows = [
        (kind, source, replicate, level, value)
        for kind, (levels, each) in found.items()
        for replicate, own in enumerate(each, start=1)
        for level, value in zip(levels, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def kaplan_meier(response: Response, times: Array) -> Array:
    """The product-limit estimate of survival past each time, from right-censored rows."""
    y, is_event = response.values, ~response.is_censored
    moments, events = np.unique(y[is_event], return_counts=True)
    at_risk = len(y) - np.searchsorted(np.sort(y), moments)
    survival = np.append(1, np.cumprod(1 - events / at_risk))
    return survival[np.searchsorted(moments, times, side="right")]


def _quantiles(values: Array, data: DataSets, real: Response) -> Curve:
    levels = np.linspace(0, 1, min(len(real.values), _POINTS))
    return levels, quantiles(values, levels).T


def _survival(values: Array, data: DataSets, real: Response) -> Curve:
    """The share of values above each time."""
    times = np.linspace(min(real.values.min(), 0), real.values.max(), _POINTS)
    below = [np.searchsorted(np.sort(own), times, side="right") for own in values]
    return times, 1 - np.array(below) / values.shape[1]


def _frequencies(values: Array, data: DataSets, real: Response) -> Curve:
    """By the least count of a bin. The last holds every larger count."""
    width = max(1.0, np.ceil(np.quantile(real.values, 0.99) / _COUNT_BINS))
    count = int(min(real.values.max() // width + 3, _COUNT_BINS + 1))
    places = np.minimum(values // width, count - 1).astype(int)
    return width * np.arange(count), np.array([np.bincount(row, minlength=count) for row in places])


def _shares(values: Array, data: DataSets, real: Response) -> Curve:
    """By the category's place."""
    places = np.arange(len(real.outcomes))
    return places, (values[:, :, None] == places).mean(axis=1)


def _calibration(values: Array, data: DataSets, real: Response) -> Curve:
    """The share of events, by the fitted probability. There is none before the fit."""
    if data.fitted is None:
        return np.empty(0), np.empty((0, 0))
    bins, trials = bins_of(data.fitted), real.known
    shares = np.column_stack([values[:, b].sum(axis=1) / trials[b].sum() for b in bins])
    return np.array([np.average(data.fitted[b], weights=trials[b]) for b in bins]), shares


_CURVES: dict[str, Callable[[Array, DataSets, Response], Curve]] = {
    "quantiles": _quantiles,
    "survival": _survival,
    "frequencies": _frequencies,
    "shares": _shares,
    "calibration": _calibration,
}
