"""Sum the rows' pseudo-observations into the field's precision and natural mean."""

from typing import NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.numerics.compiled import compiled
from naismith.samplers.field.conditional import FieldDesign, dot

_ROWS = 1024  # at a time, in the product of the dense columns


class Positions(NamedTuple):
    """Where a factor stores each product of two of the design's lines."""

    pairs: Array  # of sparse lines in one linear predictor: pairs by 2
    sparse: Array  # pairs by rows
    cross: Array  # sparse variables by dense lines
    dense: Array  # dense lines by dense lines


@compiled
def assemble(
    z: FieldDesign, at: Positions, precision: Array, natural_mean: Array, values: Array, mean: Array
) -> None:
    """Fill `values` with Zᵀ diag(precision) Z, and `mean` with Zᵀ natural_mean.

    The pseudo-observations are linear predictors by rows.
    """
    n, count = precision.shape[1], len(z.dense)
    values.fill(0.0)
    mean.fill(0.0)
    for k in range(len(at.pairs)):
        a, b = at.pairs[k, 0], at.pairs[k, 1]
        for i in range(n):
            values[at.sparse[k, i]] += (
                precision[z.owners[a], i] * z.loadings[a, i] * z.loadings[b, i]
            )
    for a, owner in enumerate(z.owners):
        for i in range(n):
            variable, weight = z.variables[a, i], z.loadings[a, i] * precision[owner, i]
            mean[variable] += z.loadings[a, i] * natural_mean[owner, i]
            for j in range(count):
                if z.dense_owners[j] == owner:
                    values[at.cross[variable, j]] += weight * z.dense[j, i]
    for j, owner in enumerate(z.dense_owners):
        mean[len(mean) - count + j] = dot(z.dense[j], natural_mean[owner])
    for start in range(0, n if count else 0, _ROWS):
        rows = min(_ROWS, n - start)
        plain, weighted = np.empty((count, rows)), np.empty((count, rows))
        for j, owner in enumerate(z.dense_owners):
            for i in range(rows):
                plain[j, i] = z.dense[j, start + i]
                weighted[j, i] = plain[j, i] * precision[owner, start + i]
        gram = np.dot(weighted, plain.T)
        for j in range(count):
            for k in range(j + 1):
                if z.dense_owners[j] == z.dense_owners[k]:
                    values[at.dense[j, k]] += gram[j, k]
