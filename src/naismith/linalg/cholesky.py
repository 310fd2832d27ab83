"""Factorise, solve with and invert a symmetric matrix that is stored in a `Pattern`."""

import math

import numpy as np
from scipy import sparse

from naismith.arrays import Array
from naismith.linalg import lapack
from naismith.linalg.sparsity import Pattern, analyse
from naismith.numerics.compiled import compiled, inlined


@inlined
def tail_of(pattern: Pattern, values: Array) -> Array:
    return values[len(pattern.rows) :].reshape(pattern.tail, pattern.tail)


@compiled
def factorise(pattern: Pattern, values: Array, root: Array, work: Array) -> float:
    """In place, column by column. Returns the log determinant of the factor, or NaN.

    `root` holds the first columns of a matrix R, if any, and R Rᵀ is added to the values. Those
    columns have no room to fill in, so their factor is an incomplete one.
    """
    starts, rows, first = pattern.starts, pattern.rows, len(pattern.starts) - 1
    tail, log_determinant, product = tail_of(pattern, values), 0.0, 1.0
    for j in range(first + pattern.tail):
        if j < first:
            for p in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                work[rows[p]] = values[p]
        elif first:
            work[j:] = 0.0
        for k in range(pattern.row_starts[j], pattern.row_starts[j + 1]):
            multiple = values[pattern.row_entries[k]]
            for p in range(pattern.row_entries[k], pattern.row_ends[k]):
                work[rows[p]] -= multiple * values[p]
        if j < first and starts[j] < len(root):
            pivot = root[starts[j]]
            for p in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                work[rows[p]] += pivot * root[p]
            for k in range(pattern.row_starts[j], pattern.row_starts[j + 1]):
                multiple = root[pattern.row_entries[k]]
                for p in range(pattern.row_entries[k], pattern.row_ends[k]):
                    work[rows[p]] += multiple * root[p]
            if not work[j] >= pivot**2:  # as it would be in a complete factor
                for p in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                    work[rows[p]] = pivot * root[p]
        if j < first:
            inverse = 1 / math.sqrt(work[j])
            for p in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                values[p] = work[rows[p]] * inverse
            product *= inverse
            if not 1e-100 < product < 1e100:
                log_determinant, product = log_determinant - math.log(product), 1.0
        elif first:
            for i in range(j, len(work)):
                tail[j - first, i - first] += work[i]
    if pattern.tail and not lapack.cholesky(tail):
        return np.nan
    for j in range(pattern.tail):
        log_determinant += math.log(tail[j, j])
    return log_determinant - math.log(product)


@compiled
def solve_forward(pattern: Pattern, factor: Array, x: Array) -> None:
    """x becomes L⁻¹ x."""
    starts, rows, first = pattern.starts, pattern.rows, len(pattern.starts) - 1
    for j in range(first):
        solved = x[j] = x[j] / factor[starts[j]]
        for p in range(np.uint64(starts[j] + 1), np.uint64(starts[j + 1])):
            x[rows[p]] -= solved * factor[p]
    if pattern.tail:
        solve_dense(tail_of(pattern, factor), x[first:])


@compiled
def solve_dense(factor: Array, x: Array) -> None:
    """x becomes L⁻¹ x, for a factor from `lapack.cholesky`."""
    for j in range(len(x)):
        solved = x[j] = x[j] / factor[j, j]
        for i in range(np.uint64(j + 1), np.uint64(len(x))):
            x[i] -= solved * factor[j, i]


@compiled
def solve_back(pattern: Pattern, factor: Array, x: Array, lowest: int) -> None:
    """x becomes L⁻ᵀ x, from the last variable down to `lowest`."""
    starts, rows, first = pattern.starts, pattern.rows, len(pattern.starts) - 1
    if pattern.tail:
        tail, end = tail_of(pattern, factor), x[first:]
        for j in range(pattern.tail - 1, max(lowest - first, 0) - 1, -1):
            rest = end[j]
            for i in range(np.uint64(j + 1), np.uint64(pattern.tail)):
                rest -= tail[j, i] * end[i]
            end[j] = rest / tail[j, j]
    for j in range(first - 1, lowest - 1, -1):
        rest = x[j]
        for p in range(np.uint64(starts[j] + 1), np.uint64(starts[j + 1])):
            rest -= factor[p] * x[rows[p]]
        x[j] = rest / factor[starts[j]]


@compiled
def transposed_times(pattern: Pattern, factor: Array, x: Array) -> Array:
    """Lᵀ x. Any columns that `factor` stops short of are zero."""
    starts, rows, first, out = pattern.starts, pattern.rows, len(pattern.starts) - 1, 0 * x
    for j in range(first):
        total = 0.0
        for p in range(np.uint64(starts[j]), np.uint64(min(starts[j + 1], len(factor)))):
            total += factor[p] * x[rows[p]]
        out[j] = total
    if len(factor) > len(rows):
        tail = tail_of(pattern, factor)
        for j in range(pattern.tail):
            for i in range(j, pattern.tail):
                out[first + j] += tail[j, i] * x[first + i]
    return out


@compiled
def square_times(pattern: Pattern, root: Array, x: Array) -> Array:
    """R Rᵀ x, where `root` holds some sparse columns."""
    starts, rows, out = pattern.starts, pattern.rows, 0 * x
    along = transposed_times(pattern, root, x)
    for j in range(len(starts) - 1):
        for p in range(np.uint64(starts[j]), np.uint64(min(starts[j + 1], len(root)))):
            out[rows[p]] += root[p] * along[j]
    return out


@compiled
def selected_inverse(pattern: Pattern, factor: Array) -> Array:
    """The inverse's entries within the pattern, by Takahashi's recursion."""
    starts, rows, first = pattern.starts, pattern.rows, len(pattern.starts) - 1
    inverse = factor.copy()
    tail = tail_of(pattern, inverse)
    if pattern.tail:
        lapack.invert_factor(tail)
    column, sums = np.zeros(first + pattern.tail), np.zeros(first + pattern.tail)
    for j in range(first - 1, -1, -1):
        below, pivot = range(starts[j] + 1, starts[j + 1]), factor[starts[j]]
        for p in below:
            column[rows[p]], sums[rows[p]] = factor[p], 0.0
        for p in below:
            k = rows[p]
            for q in range(starts[k], starts[k + 1]) if k < first else range(p, starts[j + 1]):
                i = rows[q]
                entry = inverse[q] if k < first else tail[k - first, i - first]
                sums[i] += entry * factor[p]
                if i != k:
                    sums[k] += entry * column[i]
        diagonal = 1 / pivot
        for p in below:
            inverse[p] = -sums[rows[p]] / pivot
            diagonal -= factor[p] * inverse[p]
            column[rows[p]] = 0.0
        inverse[starts[j]] = diagonal / pivot
    return inverse


class Factoriser:
    """For matrices whose nonzeros lie within one graph, in the variables' own order."""

    def __init__(self, graph: sparse.sparray) -> None:
        self.places, self.pattern = analyse(graph)

    def factor(self, matrix: sparse.sparray) -> tuple[Array, float]:
        """The factor, and the log determinant of the matrix."""
        half = sparse.tril(matrix).tocoo()
        positions = self.pattern.positions(self.places[half.row], self.places[half.col])
        values = np.bincount(positions, half.data, self.pattern.length)
        return values, 2 * factorise(self.pattern, values, values[:0], np.zeros(self.pattern.size))

    def variances(self, factor: Array) -> Array:
        return selected_inverse(self.pattern, factor)[
            self.pattern.positions(self.places, self.places)
        ]

    def solve(self, factor: Array, right: Array) -> Array:
        x = right[self.places.argsort()].astype(float)
        solve_forward(self.pattern, factor, x)
        solve_back(self.pattern, factor, x, 0)
        return x[self.places]

    def draw(self, factor: Array, rng: np.random.Generator) -> Array:
        """From the Normal that has the matrix as its precision."""
        x = rng.standard_normal(self.pattern.size)
        solve_back(self.pattern, factor, x, 0)
        return x[self.places]
