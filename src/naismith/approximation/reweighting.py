"""Many reweighted least-squares fits at once, to look for the modes of a regression."""

import numpy as np

from naismith.approximation.basis import Basis
from naismith.arrays import Array, blocks
from naismith.model.model import Model

MOST_ROWS = 2000
_MOST_STARTS = 200
_WORK = 2e7  # multiplications in one step of all the starts


class Reweighting:
    """Works in the basis, on a random sample of the rows where there are many."""

    def __init__(self, model: Model, basis: Basis, rng: np.random.Generator) -> None:
        n, p = model.x.shape
        size = max(MOST_ROWS, 10 * p)
        self.rows = np.arange(n) if n <= size else np.sort(rng.choice(n, size, replace=False))
        self.each = n / len(self.rows)  # the number of rows that one sampled row stands for
        self.z = model.x[self.rows] @ basis.transform
        self.y = (model.design.y - model.offset)[self.rows]
        self.basis, self.rng = basis, rng

    def solve(self, weights: Array, prior: Array) -> Array:
        """For each row of weights, the u that minimises weighted squares plus the prior's."""
        p = self.z.shape[1]
        solutions = np.empty((len(weights), p))
        for part in blocks(len(weights), self.z.size):
            weighted = weights[part, None, :] * self.z.T
            gram = weighted @ self.z
            # A trace of ridge keeps a subset that misses some factor level solvable.
            ridge = 1e-13 * np.trace(gram, axis1=1, axis2=2)[:, None] + 1e-300
            gram[:, range(p), range(p)] += prior + ridge
            natural_mean = weighted @ self.y + prior * self.basis.centre
            solutions[part] = np.linalg.solve(gram, natural_mean[..., None])[..., 0]
        return solutions

    def residuals(self, u: Array) -> Array:
        return self.y - u @ self.z.T

    def subset_fits(self) -> Array:
        """Fits through few random rows, and through bands of the response and of its residuals."""
        n, p = self.z.shape
        count = int(np.clip(_WORK / max(1, n * p * p), 4, min(_MOST_STARTS, 30 * p + 1)))
        ranks = self.rng.random((count, n)).argsort(axis=1)
        subsets = [ranks < p]
        residuals = self.residuals(self.basis.conditional(1e-3 * self.y.std() or 1.0)[0])
        for values in (self.y, residuals, np.abs(residuals)):
            share = values.argsort().argsort() / n
            subsets.append(np.array([share < 0.5, share >= 0.5, share < 0.25, share >= 0.75]))
        return self.solve(np.vstack(subsets).astype(float), np.zeros(p))
