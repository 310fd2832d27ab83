"""Bracket the log-likelihood of many rows by its Taylor cubic, at a cost that ignores their number.

Let u be a state's distance from the mode, in posterior sds, and z a row's predictors in the same
coordinates, so that its eta changes by d = z·u. The fourth derivative of that row's log-likelihood
is at most its variance, which grows from V at the mode by at most e^|d|. So its remainder is at
most V d⁴ e^|d| / 24.
As |d| ≤ |z||u|, the remainders sum to at most e^(|u| max|z|) |u|² uᵀ(Σ V |z|² z zᵀ)u / 24.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from naismith.arrays import Array
from naismith.model.families.binomial import Bernoulli, Binomial
from naismith.model.families.counts import Poisson
from naismith.model.families.discrete import Discrete
from naismith.model.model import Model
from naismith.samplers.newton import Mode
from naismith.threads import in_parallel

# The families that the bound holds for, which a subclass need not be, each with its third cumulant
# over its variance.
_SKEWS: dict[type[Discrete], Callable[[Array], Array]] = {
    **dict.fromkeys([Bernoulli, Binomial], lambda eta: -np.tanh(eta / 2)),
    Poisson: np.ones_like,
}
# Outside these, the cubic costs more than it saves.
_LEAST_ROWS, _MOST_COEFFICIENTS, _MOST_EXACT_SHARE = 2000, 40, 0.3
_MOST_SLACK = 0.2  # at a typical draw
_FAR = 0.6  # a row whose eta could move this much at a typical draw is evaluated exactly


@dataclass(frozen=True)
class Cubic:
    centre: Array
    whitening: Array  # from a change in the state to u
    height: float
    derivatives: tuple[Array, Array, Array]  # in u
    remainder: Array  # Σ V |z|² z zᵀ / 24
    reach: float  # max |z|
    far_rows: Model

    @classmethod
    def about(cls, model: Model, mode: Mode) -> Self | None:
        """None where the family has no such bound, or it would be too loose to help."""
        family, (n, p) = model.family, model.x.shape
        if not isinstance(family, Discrete) or (skew := _SKEWS.get(type(family))) is None:
            return None
        if n < _LEAST_ROWS or not 0 < p <= _MOST_COEFFICIENTS or 8 * p**3 > model.work:
            return None
        marks = model.place(np.vstack([mode.point, mode.point + mode.factor.T]), smooth=True)[0]
        centre, root = marks[:1], (marks[1:] - marks[0]).T
        y, (eta,), *given = model.at(centre)
        variance, parts = family.variance(eta, *given), model.row_blocks
        squares = np.concatenate([((model.x[rows] @ root) ** 2).sum(axis=1) for rows in parts])
        is_near = p * squares < _FAR**2
        variance *= is_near
        is_loose = p * variance @ squares**2 / 24 > _MOST_SLACK
        if is_loose or is_near.mean() < 1 - _MOST_EXACT_SHARE:
            return None
        score, third = family.score(y, eta, *given) * is_near, -variance * skew(eta)

        def sums(rows: slice) -> list[Array]:
            z = root.T @ model.x[rows].T
            weighted, tensor = z * variance[rows], np.empty((p, p, p))
            for j in range(p):  # the rest follows by symmetry
                face = (z[j:] * (z[j] * third[rows])) @ z[j:].T
                tensor[j, j:, j:] = tensor[j:, j, j:] = tensor[j:, j:, j] = face
            return [z @ score[rows], -weighted @ z.T, tensor, weighted * squares[rows] @ z.T / 24]

        each = zip(*in_parallel(sums, parts), strict=True)
        first, second, tensor, remainder = (np.sum(terms, axis=0) for terms in each)
        far_rows = model.on_rows(~is_near)
        return cls(
            centre[0],
            np.linalg.inv(root).T,
            (model.log_likelihood(centre) - far_rows.log_likelihood(centre)).item(),
            (first, second, tensor),
            remainder,
            float(np.sqrt(squares[is_near].max())),
            far_rows,
        )

    def bracket(self, states: Array) -> tuple[Array, Array]:
        """An estimate of the log-likelihood, and a bound on its error."""
        u, (first, second, tensor) = (states - self.centre) @ self.whitening, self.derivatives
        slopes = first + u @ second / 2
        for along, face in zip(u.T, tensor / 6, strict=True):
            slopes += along[:, None] * (u @ face)
        squares = (u**2).sum(axis=1)
        slack = np.exp(self.reach * np.sqrt(squares)) * squares * (u @ self.remainder * u).sum(1)
        return self.height + (slopes * u).sum(axis=1) + self.far_rows.log_likelihood(states), slack
