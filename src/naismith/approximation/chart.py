"""Coordinates in which a posterior is near a standard Normal, with a smooth map back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

from naismith.arrays import Array

_KNOTS, _WIDTH = np.array([-1.3, 0.0, 1.3]), 0.5
_SCORES = np.linspace(-2.5, 2.5, 21)
_GRID = np.linspace(-30, 30, 1201)


@dataclass(frozen=True)
class Chart:
    """A *position* becomes correlated Normal scores, and each score a coordinate of a point.

    That last map is smooth and rises at a rate that changes at each knot. It follows the log of a
    scale that may be zero, which has a long tail on one side and a wall on the other.
    """

    factor: Array  # a square root of the scores' covariance
    origins: Array
    weights: Array  # coordinates by ramps

    @classmethod
    def linear(cls, centre: Array, factor: Array) -> Self:
        sds = np.linalg.norm(factor, axis=1)
        return cls(factor / sds[:, None], centre, np.outer(sds, np.eye(len(_KNOTS) + 1)[0]))

    @classmethod
    def fitted(cls, points: Array, weights: Array) -> Self:
        """To the marginal quantiles and the correlations of some weighted points."""
        size, levels, count = points.shape[1], special.ndtr(_SCORES), len(_KNOTS) + 1
        origins, ramps, scores = np.empty(size), np.empty((size, count)), np.empty(points.shape)
        from_rates = np.eye(count) - np.eye(count, k=-1)
        basis = _ramps(_SCORES) @ from_rates
        for j, column in enumerate(points.T):
            found = np.quantile(column, levels, weights=weights, method="inverted_cdf")
            least = 0.02 * np.ptp(found) + 1e-9
            excess = found - least * _SCORES
            rates = least + optimize.nnls(basis - basis.mean(axis=0), excess - excess.mean())[0]
            origins[j], ramps[j] = np.mean(found - basis @ rates), from_rates @ rates
            scores[:, j] = np.interp(column, origins[j] + _ramps(_GRID) @ ramps[j], _GRID)
        scores -= np.average(scores, axis=0, weights=weights)
        covariance = (scores.T * weights) @ scores / weights.sum()
        # The ridge serves a coordinate that never moved.
        ridge = np.diag(np.where(np.diag(covariance) > 0.01, 1e-9, 1))
        return cls(np.linalg.cholesky(covariance + ridge), origins, ramps)

    @property
    def sds(self) -> Array:
        """Of each coordinate of a point, roughly."""
        return self.weights @ np.diff(_ramps(np.array([-0.5, 0.5])), axis=0)[0]

    def points(self, positions: Array) -> Array:
        """Both have coordinates along their last axis."""
        return self.origins + (_ramps(positions @ self.factor.T) * self.weights).sum(axis=-1)

    def position(self, point: Array) -> Array:
        """Close enough to start a chain from."""
        curves = self.origins[:, None] + self.weights @ _ramps(_GRID).T
        scores = [np.interp(x, curve, _GRID) for x, curve in zip(point, curves, strict=True)]
        return np.linalg.solve(self.factor, scores)

    def pull_back(self, position: Array, value: float, gradient: Array) -> tuple[float, Array]:
        """A log density and its gradient, from those at the point to those at the position."""
        passed = special.expit(((self.factor @ position)[:, None] - _KNOTS) / _WIDTH)
        changes = passed * self.weights[:, 1:]
        rates = self.weights[:, 0] + changes.sum(axis=1)
        bends = (changes - changes * passed).sum(axis=1) / _WIDTH
        return value + np.log(rates).sum(), (gradient * rates + bends / rates) @ self.factor


def _ramps(scores: Array) -> Array:
    """Along a new last axis: the score itself, and how far it is past each knot, smoothed."""
    past = _WIDTH * np.logaddexp(0, (scores[..., None] - _KNOTS) / _WIDTH)
    return np.concatenate([scores[..., None], past], axis=-1)
