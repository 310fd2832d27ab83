"""Run a family's compiled functions over many draws."""

from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.model.compiled import compiled

# A tile of linear predictors, states by rows, stays in the fastest cache.
_ROWS, _CELLS = 512, 4096


@compiled
def fill_scores(scores: Any, y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
    for i in range(len(eta)):
        scores(y, known, eta[i], hyper[i], out[i])


@compiled
def add_totals(
    total: Any, x: Array, y: Array, known: Array, offset: Array, states: Array, totals: Array
) -> None:
    (n, p), w = x.shape, np.ones((len(states), x.shape[1] + 1))  # the offset's coefficient is 1
    for i in range(len(states)):
        for j in range(p):
            w[i, j] = states[i, j]
    group = max(_CELLS // max(1, min(n, _ROWS)), p // 2)
    columns, eta = np.empty((p + 1) * _ROWS), np.empty(group * _ROWS)
    for start in range(0, n, _ROWS):
        rows = min(_ROWS, n - start)
        xt = columns[: (p + 1) * rows].reshape(p + 1, rows)
        for k in range(rows):
            for j in range(p):
                xt[j, k] = x[start + k, j]
            xt[p, k] = offset[start + k]
        responses, knowns = y[start : start + rows], known[start : start + rows]
        for first in range(0, len(states), group):
            count = min(group, len(states) - first)
            tile = eta[: count * rows].reshape(count, rows)
            np.dot(w[first : first + count], xt, tile)
            for i in range(count):
                totals[first + i] += total(responses, knowns, tile[i], states[first + i, p:])
