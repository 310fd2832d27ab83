"""The test statistics of the predictive checks. All of them exist under heavy tails."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naismith.arrays import Array

_BINS, _MOST_SLOPES = 10, 20


@dataclass(frozen=True)
class DataSets:
    """Data sets by rows, with what the model expects of them. Before the fit that is unknown."""

    values: Array
    fitted: Array | None = None  # one for each row, to sort them by
    expected: Array | None = None  # at the draw that each data set goes with
    variance: Array | None = None
    trend: Array | None = None  # the fit without its latent terms
    chances: Array | None = None  # of each category: categories by data sets by rows
    predictors: Array | None = None

    @cached_property
    def spread(self) -> Array:
        return quantiles(self.values, [0, 0.25, 0.5, 0.75, 1])

    @cached_property
    def residuals(self) -> Array:
        return self.values - self.expected

    @cached_property
    def residual_spread(self) -> Array:
        return quantiles(self.residuals, [0, 0.1, 0.5, 0.9, 1])

    @cached_property
    def residual_width(self) -> Array:
        low, high = self.residual_spread[[1, 3]]
        return np.where(high > low, high - low, np.inf)

    @cached_property
    def thirds(self) -> Array:
        """The 10th, 50th and 90th percentiles of the residuals, in each third of the fit."""
        parts = np.array_split(np.argsort(np.asarray(self.fitted)), 3)
        each = [quantiles(self.residuals[:, part], [0.1, 0.5, 0.9]) for part in parts]
        return np.stack(each, axis=1)


def quantiles(data: Array, levels: list[float] | Array) -> Array:
    """Of each data set. A full sort is quicker than NumPy's selection of several quantiles."""
    ordered, places = np.sort(data, axis=1), np.asarray(levels) * (data.shape[1] - 1)
    below, above = ordered[:, np.floor(places).astype(int)], ordered[:, np.ceil(places).astype(int)]
    return (below + (places % 1) * (above - below)).T


def bins_of(fitted: Array) -> list[Array]:
    """Rows of similar fit. Rows with the same fit stay together, whatever their order."""
    count = int(np.clip(len(fitted) // 10, 2, _BINS))
    edges = np.unique(np.quantile(fitted, np.linspace(0, 1, count + 1)[1:-1], method="lower"))
    member = np.searchsorted(edges, fitted)
    return [np.flatnonzero(member == k) for k in np.unique(member)]


def _skew(data: DataSets) -> Array:
    _, low, median, high, _ = data.residual_spread
    return (high + low - 2 * median) / data.residual_width


def _spread_trend(data: DataSets) -> Array:
    first, _, last = data.thirds[2] - data.thirds[0]
    return (last - first) / np.fmax(last + first, 1e-300)


def _curvature(data: DataSets) -> Array:
    first, middle, last = data.thirds[1]
    return ((first + last) / 2 - middle) / data.residual_width


def _calibration(data: DataSets) -> Array:
    """Hosmer and Lemeshow's sum of squared standardised errors, over bins of the trend.

    Fitted latent values would sort the rows by their own errors, even with each row left out.
    """
    assert data.trend is not None and data.variance is not None
    errors, bins = data.residuals, bins_of(data.trend)
    each = [errors[:, b].sum(axis=1) ** 2 / data.variance[:, b].sum(axis=1) for b in bins]
    return np.mean(each, axis=0)


def _category_shares(data: DataSets) -> Array:
    """Pearson's statistic for each category's count, among rows of like fit."""
    assert data.chances is not None and data.trend is not None
    total, bins = np.zeros(data.chances.shape[1]), bins_of(data.trend)
    for place, chance in enumerate(data.chances):
        for rows in bins:
            expected = np.fmax(chance[:, rows].sum(axis=1), 0.5)
            total += ((data.values[:, rows] == place).sum(axis=1) - expected) ** 2 / expected
    return total / (len(data.chances) * len(bins))


def _proportional_odds(data: DataSets) -> Array:
    """As in Brant's (1990) test: how far the thresholds would each like a slope of their own.

    It is the largest, over the predictors, of the spread among the thresholds' own Newton steps.
    """
    assert data.chances is not None and data.predictors is not None
    x, above = data.predictors[:, :_MOST_SLOPES], 1 - data.chances[:-1].cumsum(axis=0)
    if not x.size:
        return np.zeros(above.shape[1])
    steps, weights = [], []
    for place, chance in enumerate(above):
        errors, variance = (data.values > place) - chance, np.fmax(chance * (1 - chance), 1e-12)
        centred = x - np.average(x, axis=0, weights=variance.mean(axis=0))
        weights.append(np.fmax(variance @ centred**2, 1e-300))
        steps.append(errors @ centred / weights[-1])
    gaps = steps - np.average(steps, axis=0, weights=weights)
    return (weights * gaps**2).sum(axis=0).max(axis=1)


@dataclass(frozen=True)
class Statistic:
    compute: Callable[[DataSets], Array]
    needs_fit: bool = False
    needs_trend: bool = False  # fitted values that differ between rows


STATISTICS = {
    "mean": Statistic(lambda data: data.values.mean(axis=1)),
    "median": Statistic(lambda data: data.spread[2]),
    "iqr": Statistic(lambda data: data.spread[3] - data.spread[1]),
    "min": Statistic(lambda data: data.spread[0]),
    "max": Statistic(lambda data: data.spread[4]),
    "zeros": Statistic(lambda data: (data.values == 0).mean(axis=1)),
    "dispersion": Statistic(lambda d: (d.residuals**2 / d.variance).mean(axis=1), True),
    "calibration": Statistic(_calibration, True, True),
    "category_shares": Statistic(_category_shares, True),
    "proportional_odds": Statistic(_proportional_odds, True, True),
    "residual_skew": Statistic(_skew, True),
    "residual_tails": Statistic(
        lambda d: np.ptp(d.residual_spread, axis=0) / d.residual_width, True
    ),
    "spread_trend": Statistic(_spread_trend, True, True),
    "curvature": Statistic(_curvature, True, True),
}
