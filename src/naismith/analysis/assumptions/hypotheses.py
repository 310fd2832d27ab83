"""The classical tests that the assumptions share, each on a linear model for the residuals."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from naismith.analysis.assumptions.residuals import Residuals, orthonormal
from naismith.arrays import Array

LEAST_FREEDOM = 4  # of the residuals, for any test


@dataclass(frozen=True)
class FTest:
    """Whether some more columns explain a part of a sum of squares."""

    explained: float
    freedom: int
    rest: float
    rest_freedom: int

    @property
    def is_possible(self) -> bool:
        return self.freedom > 0 and self.rest_freedom >= LEAST_FREEDOM

    @property
    def ratio(self) -> float:
        return self.explained / self.freedom / (max(self.rest, 1e-12) / self.rest_freedom)

    @property
    def p_value(self) -> float:
        if not self.is_possible:
            return 1.0
        return float(special.fdtrc(self.freedom, self.rest_freedom, self.ratio))

    @property
    def share(self) -> float:
        """Of the variance that they explain, less what chance would: the adjusted partial R²."""
        excess = self.freedom * (self.ratio - 1)
        return excess / (excess + self.freedom + self.rest_freedom)


def added_columns(residuals: Residuals, columns: Array) -> FTest:
    weighted = residuals.weights[:, None] * columns
    basis = orthonormal(residuals.projected(weighted), np.linalg.norm(weighted, axis=0))
    return regression(residuals.scores, residuals.freedom, basis)


def regression(values: Array, freedom: int, basis: Array) -> FTest:
    """On an orthonormal basis."""
    explained, count = float(np.sum((basis.T @ values) ** 2)), basis.shape[1]
    return FTest(explained, count, float(values @ values) - explained, freedom - count)


def by_level(codes: Array, loadings: Array) -> sparse.csr_array:
    """Levels by rows: each level's rows of `loadings`. A level with none is left out."""
    matrix = sparse.csr_array((loadings, (codes, np.arange(len(codes)))))
    return matrix[np.flatnonzero(matrix.power(2).sum(axis=1) > 1e-12 * np.mean(loadings**2))]


def added_levels(residuals: Residuals, levels: sparse.csr_array) -> FTest:
    """The same for thousands of columns that share no row, which are absorbed as fixed effects."""
    unit = sparse.diags_array(levels.power(2).sum(axis=1) ** -0.5) @ levels
    sums, overlap, scores = unit @ residuals.scores, unit @ residuals.basis, residuals.scores
    # Of each direction that the model has fitted, the share that lies within the levels.
    within, directions = np.linalg.eigh(np.eye(overlap.shape[1]) - overlap.T @ overlap)
    is_within = within > 1e-9
    regained = (sums @ overlap @ directions)[is_within] ** 2 / within[is_within]
    explained, count = float(sums @ sums + regained.sum()), len(sums) - int((~is_within).sum())
    return FTest(explained, count, float(scores @ scores) - explained, residuals.freedom - count)


def neighbours(
    residuals: Residuals, first: Array, second: Array, weights: Array | float = 1.0
) -> tuple[float, float]:
    """The correlation within these pairs of rows, less its bias, and the chance of one so high.

    This is Moran's I, with its exact moments for regression residuals (Cliff and Ord 1972).
    """
    n, freedom, basis, scores = len(residuals), residuals.freedom, residuals.basis, residuals.scores
    links = sparse.csr_array((weights * np.full(len(first), 0.5), (first, second)), shape=(n, n))
    links = links + links.T
    linked = links @ basis
    inner = basis.T @ linked
    mean = -np.trace(inner) / freedom
    squares = links.power(2).sum() - 2 * np.sum(linked**2) + np.sum(inner**2)
    variance = 2 * (squares - freedom * mean**2) / (freedom * (freedom + 2))
    excess = scores @ (links @ scores) / max(scores @ scores, 1e-300) - mean
    z = excess / np.sqrt(max(variance, 1e-12))
    # Where rows have several neighbours it is skewed, so it is matched to a chi-squared.
    skew = max(8 * (links @ links).multiply(links).sum() / max(2 * squares, 1e-12) ** 1.5, 1e-3)
    shape = 4 / skew**2
    p_value = special.gammaincc(shape, max(0, shape + z * np.sqrt(shape)))
    return float(np.clip(excess * n / links.sum(), -0.99, 0.99)), float(p_value)


def spline(values: Array, freedom: int) -> Array:
    """A natural cubic spline with knots at quantiles: the line, and up to `freedom` - 1 bends."""
    distinct = np.unique(values)
    if len(distinct) <= freedom + 1:
        return (values[:, None] == distinct[1:]).astype(float)
    scaled = (values - distinct[0]) / np.ptp(distinct)
    levels = np.linspace(0.03, 0.97, freedom + 1)
    if len(knots := np.unique(np.quantile(scaled, levels))) <= freedom:  # most rows are tied
        knots = np.quantile(np.unique(scaled), levels)
    past = np.maximum(scaled - knots[:, None], 0).T
    cubes = past * past * past
    each = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    bends = each[:, :-1] - each[:, -1:]
    return np.column_stack([scaled, bends])
