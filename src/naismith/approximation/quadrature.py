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
    densities = log_density(coarse)
    padded = np.concatenate([[-np.inf], densities, [-np.inf]])
    peaks = np.flatnonzero((densities > padded[:-2]) & (densities >= padded[2:]))
    peaks = np.sort(peaks[np.argsort(-densities[peaks])[:_MOST_PEAKS]])
    valleys = [int(a + np.argmin(densities[a:b])) for a, b in pairwise(peaks)]
    spans = [slice(a, b + 1) for a, b in zip([0, *valleys], [*valleys, _POINTS], strict=True)]
    pieces = [_zoom(log_density, coarse[span], densities[span]) for span in spans]
    top = max(densities.max() for _, densities in pieces)
    masses = []
    for grid, densities in pieces:
        density = np.exp(densities - top)
        masses += [[0.0], (density[:-1] + density[1:]) / 2 * np.diff(grid)]
    cumulative = np.cumsum(np.concatenate(masses))
    grid = np.concatenate([grid for grid, _ in pieces])
    return Tabulated(grid, cumulative / cumulative[-1], float(top + np.log(cumulative[-1])))


def _zoom(log_density: LogDensity, grid: Array, densities: Array) -> tuple[Array, Array]:
    for _ in range(8):
        live = np.flatnonzero(densities >= densities.max() - _NEGLIGIBLE)
        if len(live) > _POINTS // 2:
            break
        first, last = max(live[0] - 1, 0), min(live[-1] + 1, len(grid) - 1)
        grid = np.linspace(grid[first], grid[last], _POINTS)
        densities = log_density(grid)
    return grid, densities
