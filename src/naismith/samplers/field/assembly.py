"""Products with the field's design Z: linear predictors, gradients, and the rows' precision."""

from typing import NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.linalg.vectors import add_multiple, dot
from naismith.numerics.compiled import compiled

_ROWS = 1024  # at a time, in the product of the dense columns


class FieldDesign(NamedTuple):
    """How the linear predictors load on the field. Each line of an array runs over the rows."""

    variables: Array  # the sparse part: a line says which variable each row loads on,
    loadings: Array  # how heavily,
    owners: Array  # and in which linear predictor
    dense: Array  # a line for each of the field's last variables
    dense_owners: Array


class Positions(NamedTuple):
    """Where a factor stores each product of two of the design's lines."""

    pairs: Array  # of sparse lines in one linear predictor: pairs by 2
    sparse: Array  # pairs by rows
    cross: Array  # sparse variables by dense lines
    dense: Array  # dense lines by dense lines
    first_joined: int  # the first variable that shares entries with the dense lines


@compiled
def add_effects(z: FieldDesign, x: Array, eta: Array) -> None:
    """Add Z x to the linear predictors, which lie one after another."""
    n = z.loadings.shape[1]
    for a in range(len(z.owners)):
        start = np.uint64(z.owners[a] * n)
        for i in range(np.uint64(n)):
            eta[start + i] += z.loadings[a, i] * x[z.variables[a, i]]
    for j in range(len(z.dense)):
        add_multiple(x[len(x) - len(z.dense) + j], z.dense[j], eta[z.dense_owners[j] * n :])


@compiled
def gather(z: FieldDesign, slopes: Array, out: Array) -> None:
    """Fill `out` with Zᵀ slopes."""
    n = z.loadings.shape[1]
    out.fill(0.0)
    for a in range(len(z.owners)):
        start = np.uint64(z.owners[a] * n)
        for i in range(np.uint64(n)):
            out[z.variables[a, i]] += z.loadings[a, i] * slopes[start + i]
    for j in range(len(z.dense)):
        out[len(out) - len(z.dense) + j] = dot(z.dense[j], slopes[z.dense_owners[j] * n :])


@compiled
def assemble(
    z: FieldDesign, at: Positions, precision: Array, natural_mean: Array, values: Array, mean: Array
) -> None:
    """Fill `values` with Zᵀ diag(precision) Z, and `mean` with Zᵀ natural_mean.

    The pseudo-observations are linear predictors by rows.
    """
    n, count = precision.shape[1], len(z.dense)
    values.fill(0.0)
    gather(z, natural_mean.reshape(-1), mean)
    for k in range(len(at.pairs)):
        a, b = at.pairs[k, 0], at.pairs[k, 1]
        for i in range(n):
            values[at.sparse[k, i]] += (
                precision[z.owners[a], i] * z.loadings[a, i] * z.loadings[b, i]
            )
    for a, owner in enumerate(z.owners):
        for i in range(n):
            variable, weight = z.variables[a, i], z.loadings[a, i] * precision[owner, i]
            for j in range(count if variable >= at.first_joined else 0):
                if z.dense_owners[j] == owner:
                    values[at.cross[variable, j]] += weight * z.dense[j, i]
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
