"""Compiled draws of the coefficients from a Normal conditional, in the basis of `Basis`."""

import math

import numpy as np

from naismith.arrays import Array
from naismith.numerics.compiled import inlined

DATA, TARGET, PRIOR, CENTRE = range(4)  # the columns of `Basis.terms`
_BLAS_WORK = 2000  # below this many multiplications, a call to BLAS costs more than it saves
_ROWS = 256


@inlined
def multiply(matrix: Array, vector: Array, out: Array, row: int) -> None:
    for j in range(len(matrix)):
        total = 0.0
        for k in range(len(vector)):
            total += matrix[j, k] * vector[k]
        out[row, j] = total


@inlined
def draw_diagonal(omega: float, terms: Array, u: Array, rng: np.random.Generator) -> None:
    """When every row has the precision omega, the directions are independent."""
    for j in range(len(u)):
        data, prior = terms[j, DATA], terms[j, PRIOR] ** 2
        variance = 1 / (omega * data * data + prior)
        natural_mean = omega * data * terms[j, TARGET] + prior * terms[j, CENTRE]
        u[j] = variance * natural_mean + math.sqrt(variance) * rng.standard_normal()


@inlined
def draw_weighted(
    zt: Array,
    y: Array,
    weights: Array,
    terms: Array,
    u: Array,
    work: Array,
    noise: Array,
) -> None:
    """When each row has its own precision. `zt` is the transposed design; `work` is p by p."""
    p = len(u)
    _weighted_gram(zt, weights, work)
    for j in range(p):
        natural_mean = terms[j, PRIOR] ** 2 * terms[j, CENTRE]
        for i in range(len(y)):
            natural_mean += zt[j, i] * weights[i] * y[i]
        u[j] = natural_mean
        work[j, j] += terms[j, PRIOR] ** 2
    # Factor the precision as L Lᵀ in place, then u = L⁻ᵀ (L⁻¹ natural_mean + noise).
    for j in range(p):
        for k in range(j + 1):
            rest = work[j, k]
            for m in range(k):
                rest -= work[j, m] * work[k, m]
            work[j, k] = math.sqrt(rest) if k == j else rest / work[k, k]
        for k in range(j):
            u[j] -= work[j, k] * u[k]
        u[j] /= work[j, j]
    for j in range(p):
        u[j] += noise[j]
    for j in range(p - 1, -1, -1):
        u[j] /= work[j, j]
        for k in range(j):
            u[k] -= work[j, k] * u[j]


@inlined
def _weighted_gram(zt: Array, weights: Array, gram: Array) -> None:
    p, n = zt.shape
    if p < 8 or n * p * p < _BLAS_WORK:
        for j in range(p):
            for k in range(j + 1):
                total = 0.0
                for i in range(n):
                    total += zt[j, i] * weights[i] * zt[k, i]
                gram[j, k] = total
        return
    gram.fill(0.0)
    for start in range(0, n, _ROWS):
        roots = np.sqrt(weights[start : start + _ROWS])
        block = np.empty((p, len(roots)))
        for j in range(p):
            column = zt[j, start : start + _ROWS]
            for i in range(len(roots)):
                block[j, i] = column[i] * roots[i]
        part = np.dot(block, block.T)
        for j in range(p):
            for k in range(j + 1):
                gram[j, k] += part[j, k]
