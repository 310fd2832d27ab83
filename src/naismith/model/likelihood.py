"""Run a family's compiled functions over many draws."""

from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.model.compiled import compiled

_TILE = 256  # rows by states: the linear predictors of one tile stay in cache


@compiled
def fill_scores(scores: Any, y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
    for i in range(len(eta)):
        scores(y, known, eta[i], hyper[i], out[i])


@compiled
def add_totals(
    total: Any, x: Array, y: Array, known: Array, offset: Array, states: Array, totals: Array
) -> None:
    n, p = x.shape
    w, eta = np.empty((_TILE, p)), np.zeros(_TILE * _TILE)
    for first in range(0, len(states), _TILE):
        count = min(_TILE, len(states) - first)
        for i in range(count):
            for j in range(p):
                w[i, j] = states[first + i, j]
        for start in range(0, n, _TILE):
            stop = min(start + _TILE, n)
            tile = eta[: count * (stop - start)].reshape(count, stop - start)
            np.dot(w[:count], x[start:stop].T, tile)
            responses, knowns, offsets = y[start:stop], known[start:stop], offset[start:stop]
            for i in range(count):
                row = tile[i]
                for k in range(len(row)):
                    row[k] = offsets[k] + (row[k] if p else 0.0)
                totals[first + i] += total(responses, knowns, row, states[first + i, p:])
