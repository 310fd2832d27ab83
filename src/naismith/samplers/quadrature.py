"""Tabulate a one-dimensional density finely enough to integrate it and to invert its CDF."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from naismith.arrays import Array

_POINTS = 2048
_NEGLIGIBLE = 36.0  # below the peak, in logs: the precision of a float
_MOST_PEAKS = 4

type LogDensity = Callable[[Array], Array]


@dataclass(frozen=True)
class Tabulated:
    grid: Array
    cdf: Array
    log_integral: float


def tabulate(log_density: LogDensity, lower: float, upper: float) -> Tabulated:
    """Each peak gets its own grid, since a narrow one can hold most of the mass."""
    coarse = np.linspace(lower, upper, _POINTS)
    heights = log_density(coarse)
    padded = np.concatenate([[-np.inf], heights, [-np.inf]])
    peaks = np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:]))
    peaks = np.sort(peaks[np.argsort(-heights[peaks])[:_MOST_PEAKS]])
    valleys = [int(a + np.argmin(heights[a:b])) for a, b in pairwise(peaks)]
    spans = [slice(a, b + 1) for a, b in zip([0, *valleys], [*valleys, _POINTS], strict=True)]
    pieces = [_zoom(log_density, coarse[span], heights[span]) for span in spans]
    top = max(heights.max() for _, heights in pieces)
    masses = []
    for grid, heights in pieces:
        density = np.exp(heights - top)
        masses += [[0.0], (density[:-1] + density[1:]) / 2 * np.diff(grid)]
    cumulative = np.cumsum(np.concatenate(masses))
    grid = np.concatenate([grid for grid, _ in pieces])
    return Tabulated(grid, cumulative / cumulative[-1], float(top + np.log(cumulative[-1])))


def _zoom(log_density: LogDensity, grid: Array, heights: Array) -> tuple[Array, Array]:
    for _ in range(8):
        live = np.flatnonzero(heights >= heights.max() - _NEGLIGIBLE)
        if len(live) > _POINTS // 2:
            break
        first, last = max(live[0] - 1, 0), min(live[-1] + 1, len(grid) - 1)
        grid = np.linspace(grid[first], grid[last], _POINTS)
        heights = log_density(grid)
    return grid, heights
