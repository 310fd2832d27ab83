"""The exact Cholesky factor of a Gaussian process's covariance plus noise."""

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from naismith.arrays import Array
from naismith.linalg import lapack
from naismith.linalg.cholesky import solve_dense
from naismith.linalg.covariance import fill_triangle
from naismith.numerics.compiled import compiled


class DenseFactor:
    """`whiten` multiplies by U, where UᵀU is the precision."""

    def __init__(
        self, distances: Array, kernel: int, sd: float, range_: float, noise: Array
    ) -> None:
        self.factor = np.empty(distances.shape)
        self.log_determinant = _dense_factor(kernel, distances, range_, sd**2, noise, self.factor)

    def whiten(self, columns: Array) -> Array:
        if columns.shape[1] > 8:
            return solve_triangular(self.factor.T, columns, lower=True, check_finite=False)
        return _solve_few(self.factor, columns).T

    def colour(self, standard: Array) -> Array:
        return standard @ np.triu(self.factor)

    def solve(self, vector: Array) -> Array:
        """The precision times a vector."""
        return cho_solve((self.factor.T, True), vector, check_finite=False)

    def precisions(self) -> Array:
        """The precision's diagonal."""
        inverse = np.triu(self.factor)
        lapack.invert_factor(inverse)
        return inverse.diagonal()


@compiled
def _dense_factor(
    kernel: int, distances: Array, range_: float, variance: float, noise: Array, out: Array
) -> float:
    fill_triangle(kernel, distances, range_, variance, out)
    for j in range(len(out)):
        out[j, j] += noise[j]
    return 2 * np.log(np.diag(out)).sum() if lapack.cholesky(out) else np.nan


@compiled
def _solve_few(factor: Array, columns: Array) -> Array:
    solved = columns.T.copy()
    for row in solved:
        solve_dense(factor, row)
    return solved
