"""Detect rows that lie on one exact fit, which pull the error scale to zero."""

import numpy as np

from naismith.approximation.basis import Basis
from naismith.approximation.reweighting import Reweighting
from naismith.arrays import Array
from naismith.model.model import Model

_CONCENTRATION_STEPS = 6
_ROUNDING = 1e-12  # of the terms that make up a residual


def collapsing_ties(model: Model, basis: Basis, rng: np.random.Generator) -> Array:
    """Where rows are tied, if they make the scale collapse; otherwise nothing.

    With k of n rows on a fit of rank r, the likelihood with the coefficients integrated out
    behaves like σ^(ν(n - k) - (k - r)) near zero. It is unbounded once that power is negative.
    """
    nothing = np.empty(0, dtype=int)
    family = model.family
    if not family.scale or model.hyperparameters[model.position(family.scale)].is_fixed:
        return nothing
    n, p = model.x.shape
    y = model.design.y - model.offset
    if not family.tail:
        exact = n > p and np.sqrt(basis.unexplained) <= 1e-14 * np.linalg.norm(y)
        return np.arange(n) if exact else nothing
    tail = model.hyperparameters[model.position(family.tail)].prior
    # A prior that reaches below ν = 1 gives those values too little weight to count on.
    nu = tail.spec.values[0] if tail.spec.is_fixed else max(1.0, np.ceil(tail.lower))
    values, counts = np.unique(y, return_counts=True)
    near = [y == values[counts.argmax()], _closest_rows(model, basis, nu, rng)]
    for rows in near:
        tied, rank = _on_exact_fit(model.x, y, rows)
        if len(tied) - rank > nu * (n - len(tied)):
            return tied
    return nothing


def _closest_rows(model: Model, basis: Basis, nu: float, rng: np.random.Generator) -> Array:
    """Least trimmed squares (Rousseeuw and Van Driessen 2006), on the share that would collapse."""
    search = Reweighting(model, basis, rng)
    n, p = search.z.shape
    size = min(n, int((nu * n + p) / (nu + 1) * (1 if search.each == 1 else 0.9)) + 1)
    u = search.subset_fits()
    for _ in range(_CONCENTRATION_STEPS):
        residuals = np.abs(search.residuals(u))
        cutoffs = np.partition(residuals, size - 1, axis=1)[:, size - 1]
        best = np.argsort(cutoffs)[: max(4, len(u) // 2)]
        closest = residuals[best] <= cutoffs[best, None]
        u = search.solve(closest.astype(float), np.zeros(p))
    return search.rows[closest[0]]


def _on_exact_fit(x: Array, y: Array, rows: Array) -> tuple[Array, int]:
    """All rows on the least-squares fit through `rows`, and that fit's rank."""
    lengths = np.linalg.norm(x[rows], axis=0)
    lengths[lengths == 0] = 1
    w = np.linalg.lstsq(x[rows] / lengths, y[rows])[0] / lengths
    size = (np.abs(x[rows]) @ np.abs(w) + np.abs(y[rows])).max()
    tied = np.flatnonzero(np.abs(y - x @ w) <= _ROUNDING * size)
    return tied, int(np.linalg.matrix_rank(x[tied] / lengths)) if len(tied) and len(w) else 0
