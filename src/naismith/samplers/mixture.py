"""A mixture of multivariate t distributions that can be drawn from, scored and refitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from naismith.arrays import Array


@dataclass(frozen=True)
class Component:
    """centre + factor · (a standard multivariate t)."""

    centre: Array
    factor: Array
    df: float

    @cached_property
    def whitening(self) -> Array:
        return np.ascontiguousarray(np.linalg.inv(self.factor).T)

    @cached_property
    def _log_peak(self) -> float:
        d, df = len(self.centre), self.df
        gammas = special.gammaln((df + d) / 2) - special.gammaln(df / 2)
        return float(gammas - d / 2 * np.log(df * np.pi) - np.linalg.slogdet(self.factor)[1])

    def whiten(self, points: Array) -> Array:
        """Coordinates by points: NumPy is fastest along the long axis."""
        return self.whitening.T @ (points.T - self.centre[:, None])

    def log_density(self, points: Array) -> Array:
        white = self.whiten(points)
        distance = np.einsum("ij,ij->j", white, white)
        return self._log_peak - (self.df + len(white)) / 2 * np.log1p(distance / self.df)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        standard = rng.standard_normal((len(self.centre), count))
        standard *= np.sqrt(0.5 * self.df / rng.standard_gamma(0.5 * self.df, count))
        return (self.factor @ standard + self.centre[:, None]).T

    def refitted(self, points: Array, weights: Array) -> Self:
        """One EM step, shrunk towards the present shape where the weights are few."""
        d, white = len(self.centre), self.whiten(points)
        weights = weights / weights.sum()
        scaled = weights * (self.df + d) / (self.df + (white**2).sum(axis=0))
        shift = white @ scaled / scaled.sum()
        white = white - shift[:, None]
        scatter = (white * scaled) @ white.T / scaled.sum()
        # Move only as far as the change exceeds its own sampling noise (James and Stein).
        count, change = 1 / (weights @ weights), scatter - np.eye(d)
        trust = max(0.0, 1 - d * (d + 1) / count / max((change**2).sum(), 1e-300))
        trust = min(trust, count / (count + d))
        shift *= max(0.0, 1 - d / count / max(shift @ shift, 1e-300))
        root = np.linalg.cholesky(np.eye(d) + trust * change)
        return type(self)(self.centre + self.factor @ shift, self.factor @ root, self.df)


@dataclass(frozen=True)
class Mixture:
    components: Sequence[Component]
    shares: Array

    def log_terms(self, points: Array) -> Array:
        """Components by points: each one's log density, times its share."""
        terms = np.array([component.log_density(points) for component in self.components])
        return terms + np.log(self.shares)[:, None]

    def log_density(self, points: Array) -> Array:
        terms = self.log_terms(points)
        top = terms.max(axis=0)
        return top + np.log(np.exp(terms - top).sum(axis=0))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Independent points, grouped by component."""
        counts = rng.multinomial(count, self.shares)
        parts = [part.draw(k, rng).T for part, k in zip(self.components, counts, strict=True)]
        return np.concatenate(parts, axis=1).T

    def refitted(self, points: Array, weights: Array) -> Self:
        """One EM step on weighted points (Cappé et al. 2008). Every component keeps some share."""
        claims = special.softmax(self.log_terms(points), axis=0) * weights
        components = [
            component.refitted(points, claim) if claim.sum() > 1e-12 * weights.sum() else component
            for component, claim in zip(self.components, claims, strict=True)
        ]
        shares = np.maximum(claims.sum(axis=1) / claims.sum(), 0.02)
        return type(self)(components, shares / shares.sum())

    def defended(self, share: float = 0.05) -> Self:
        """With a wide, heavy-tailed copy of the main component, to bound the weights far out."""
        main = self.components[int(np.argmax(self.shares))]
        wide = Component(main.centre, main.factor * (1 + 2 / np.sqrt(len(main.centre))), 2.0)
        return type(self)([*self.components, wide], np.append(self.shares * (1 - share), share))
