"""Bracket the log-likelihood of many rows by its Taylor cubic, at a cost that ignores their number.

Let u be a state's distance from the mode, in posterior sds, and z a row's predictors in the same
coordinates, so that its eta changes by d = z·u. The fourth derivative of that row's log-likelihood
is at most its variance, which grows from V at the mode by at most e^|d|. So its remainder is at
most V d⁴ e^|d| / 24.
As |d| ≤ |z||u|, the remainders sum to at most e^(|u| max|z|) |u|² uᵀ(Σ V |z|² z zᵀ)u / 24.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from naismith.approximation.newton import Mode
from naismith.arrays import Array
from naismith.model.model import Model
from naismith.threads import in_parallel

# Outside these, the cubic costs more than it saves.
_LEAST_ROWS, _MOST_COEFFICIENTS, _MOST_EXACT_SHARE = 2000, 40, 0.3
_MOST_SLACK = 0.2  # at a typical draw
_FAR = 0.6  # a row whose eta could move this much at a typical draw is evaluated exactly


@dataclass(frozen=True)
class Cubic:
    centre: Array
    whitening: Array  # from a change in the state to u
    log_likelihood: float  # of the near rows, at the centre
    derivatives: tuple[Array, Array, Array]  # in u
    remainder: Array  # Σ V |z|² z zᵀ / 24
    reach: float  # max |z|
    far_rows: Model

    @classmethod
    def about(cls, model: Model, mode: Mode) -> Self | None:
        """None where the family has no such bound, or it would be too loose to help."""
        family, (n, p) = model.family, model.x.shape
        if (skew := family.skew) is None:
            return None
        if n < _LEAST_ROWS or not 0 < p <= _MOST_COEFFICIENTS or 8 * p**3 > model.work:
            return None
        marks = model.constrain(np.vstack([mode.point, mode.point + mode.factor.T]), smooth=True)[0]
        centre, root = marks[:1], (marks[1:] - marks[0]).T
        _, (eta,), *_ = arguments = model.at(centre)
        (variance,), parts = family.information(*arguments), model.row_blocks
        squares = np.concatenate([((model.x[rows] @ root) ** 2).sum(axis=1) for rows in parts])
        is_near = p * squares < _FAR**2
        variance *= is_near
        is_loose = p * variance @ squares**2 / 24 > _MOST_SLACK
        if is_loose or is_near.mean() < 1 - _MOST_EXACT_SHARE:
            return None
        score, third = family.gradient(*arguments)[0] * is_near, -variance * skew(eta)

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
        return self.log_likelihood + (slopes * u).sum(axis=1) + self.far_rows.log_likelihood(
            states
        ), slack
