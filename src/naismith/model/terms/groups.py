"""Jointly Normal coefficients for each group: a random intercept, random slopes, or both.

Their covariance is held as sds and the partial correlations of a C-vine. Under an LKJ prior those
are independent (Lewandowski, Kurowicka and Joe 2009), so each is a parameter like any other.
"""

import copy
from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from naismith.arrays import Array, triangle
from naismith.config.priors import PriorSpec
from naismith.data.design import dependent_columns
from naismith.data.structures import INTERCEPT, NEW, Groups, Placement
from naismith.errors import InputError, listed
from naismith.model.parameters import Hyperparameter
from naismith.model.terms.base import LEAST_INNOVATION, Block, LatentTerm

MAX_VARYING = 12


class GroupEffects(LatentTerm):
    """Correlated effects under default priors are those of orthonormal columns, so that no
    column's origin or units can matter. Any stated prior puts them back on the columns as written.
    """

    kind = "groups"

    def __init__(self, structure: Groups, fitted: Placement, prefix: str = "") -> None:
        super().__init__(structure, fitted, prefix)
        self.width = len(structure.varying)
        self._pairs = list(combinations(range(self.width), 2)) * structure.is_correlated
        self._refuse_unidentified(fitted)
        upper = triangle(fitted.covariates) / np.sqrt(len(fitted.codes))
        whitening = solve_triangular(upper * np.sign(np.diag(upper))[:, None], np.eye(self.width))
        self._units = np.linalg.norm(whitening, axis=1) if self.has_slopes else np.ones(1)
        # The coefficients as written are `_to_written` times the values.
        self._to_written, self.is_whitened = np.eye(self.width), bool(self._pairs)
        if self.is_whitened:
            self._to_written = whitening
        self.name = self.labels[0]
        self.title, self.equation = self._wording()

    @property
    def has_slopes(self) -> bool:
        return self.structure.varying != (INTERCEPT,)

    @property
    def labels(self) -> list[str]:
        return [self.prefix + self._label(column) for column in self.structure.varying]

    @cached_property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        varying, group = self.structure.varying, self.structure.name
        units = np.ones(self.width) if self.is_whitened else self._units
        sds = [self._scale(f"sd({self._label(c)})", u) for c, u in zip(varying, units, strict=True)]
        partials = [
            Hyperparameter(
                f"{self.prefix}cor({varying[a]}, {varying[b]} | {group})",
                {f"{self.prefix}cor({group})": 1.0},
                lambda _: PriorSpec("lkj", (1,)),
                default_floor=-1,
                limits=(-1, 1),
                start=0.0,
                lkj_dimension=self.width - a,
            )
            for a, b in self._pairs
        ]
        return (*sds, *partials)

    def with_stated(self, keys: Collection[str]) -> Self:
        if not (self.is_whitened and any(set(h.keys) & set(keys) for h in self.hyperparameters)):
            return self
        written = copy.copy(self)
        written._to_written, written.is_whitened = np.eye(self.width), False
        written.title, written.equation = written._wording()
        del written.hyperparameters
        return written

    def loadings(self, placement: Placement) -> Array:
        return placement.covariates @ self._to_written

    @property
    def blocks(self) -> list[Block]:
        levels, parts = sparse.eye_array(len(self.structure.levels)), []
        for a, b in self._nonzeros:
            unit = np.zeros((self.width, self.width))
            unit[a, b] = unit[b, a] = 1
            parts.append(sparse.kron(levels, sparse.csr_array(unit), format="csr"))
        return [Block(parts)]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        factor = self._cholesky_factor(*hyper)
        inverse = _inverse_lower(factor)
        weights = [(inverse[:, a] * inverse[:, b]).sum(axis=0) for a, b in self._nonzeros]
        log_determinant = -2 * len(self.structure.levels) * np.log(factor.diagonal()).sum(axis=-1)
        innovations = (factor.diagonal() / np.transpose(hyper[: self.width])) ** 2
        is_regular = innovations.min(axis=-1) > LEAST_INNOVATION
        return weights, np.where(is_regular, log_determinant, -np.inf)

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        standard = rng.standard_normal((len(hyper[0]), len(self.structure.levels), self.width))
        return (standard @ self._cholesky_factor(*hyper).T).reshape(len(standard), -1)

    def variance(self, loadings: Array, *hyper: Array) -> Array:
        return ((self._cholesky_factor(*hyper).T @ loadings.T) ** 2).sum(axis=1)

    def new_groupings(self, new: Placement) -> dict[str, Array]:
        return {self.structure.name: new.codes == NEW}

    def full_conditional(self, values: Array, *hyper: Array) -> tuple[Array, Array]:
        inverse, each = _inverse_lower(self._cholesky_factor(*hyper)), self._by_level(values)
        first = (inverse[:, :1] * inverse).sum(axis=0).T  # row of each draw's precision
        mean = -(each[:, :, 1:] * first[:, None, 1:]).sum(axis=2) / first[:, :1]
        return mean, np.broadcast_to(1 / first[:, :1], mean.shape)

    def reported_parameters(self, *hyper: Array) -> list[Array]:
        """The sds and the plain correlations of the coefficients as written."""
        if not self._pairs:
            return list(hyper)
        factor = np.tensordot(self._to_written, self._cholesky_factor(*hyper), 1)
        sds = np.linalg.norm(factor, axis=1) if self.is_whitened else hyper[: self.width]
        return [
            *sds,
            *((factor[a] / sds[a] * factor[b] / sds[b]).sum(axis=0) for a, b in self._pairs),
        ]

    def from_reported_parameters(self, *reported: Array) -> list[Array]:
        if not self._pairs:
            return list(reported)
        sds = np.array(reported[: self.width])
        covariance = sds[:, None] * sds
        for (a, b), correlation in zip(self._pairs, reported[self.width :], strict=True):
            covariance[a, b] = covariance[b, a] = covariance[a, b] * correlation
        back = np.linalg.inv(self._to_written)
        covariance = np.einsum("ij,jk...,lk->il...", back, covariance, back)
        sds, partials = np.sqrt(np.abs(np.einsum("ii...->i...", covariance))), []
        for a in range(self.width - 1):
            own = np.sqrt(np.abs(np.einsum("ii...->i...", covariance)))
            partials += [covariance[a, b] / (own[a] * own[b]) for b in range(a + 1, self.width)]
            covariance = covariance - covariance[:, a, None] * covariance[a] / covariance[a, a]
        return [*sds, *np.clip(partials, -1 + 1e-12, 1 - 1e-12)]

    def reported_values(self, values: Array) -> dict[str, Array]:
        written = self._by_level(values) @ self._to_written.T
        return dict(zip(self.labels, np.moveaxis(written, 2, 0), strict=True))

    def from_reported_values(self, reported: Mapping[str, Array]) -> Array:
        written = np.stack([reported[label] for label in self.labels], axis=2)
        return (written @ np.linalg.inv(self._to_written).T).reshape(len(written), -1)

    def details(self) -> dict[str, Any]:
        return {
            "group": self.structure.name,
            "varying": self.structure.varying,
            "is_whitened": self.is_whitened,
            "summand": r"z_i^\top " * self.has_slopes + "U_{j[i]}",
        }

    @property
    def _nonzeros(self) -> list[tuple[int, int]]:
        """Of the precision of one level's values, those that can differ from zero."""
        return [(a, a) for a in range(self.width)] + self._pairs

    def _cholesky_factor(self, *hyper: Array) -> Array:
        """The covariance's lower Cholesky factor: `width` by `width` by draws."""
        factor = np.zeros((self.width, self.width, *np.shape(hyper[0])))
        for a in range(self.width):
            factor[a, a] = hyper[a]
        for (a, b), partial in zip(self._pairs, hyper[self.width :], strict=True):
            factor[b, a] = factor[b, b] * partial
            factor[b, b] *= np.sqrt((1 - partial) * (1 + partial))
        return factor

    def _by_level(self, values: Array) -> Array:
        return values.reshape(len(values), -1, self.width)

    def _label(self, column: str) -> str:
        return self.structure.name if column == INTERCEPT else f"{column} | {self.structure.name}"

    def _wording(self) -> tuple[str, str]:
        if not self.has_slopes:
            return "a random intercept for each level", r"U_j \sim \mathrm{Normal}(0, TAU)"
        if self.width == 1:
            return "a random slope for each level", r"U_j \sim \mathrm{Normal}(0, TAU)"
        if not self._pairs:
            law = r"U_j \sim \mathrm{N}\left(0, \mathrm{diag}(TAU)^2\right)"
            return "uncorrelated random coefficients for each level", law
        left, star = ("R", "^{*}") if self.is_whitened else ("", "")
        sds = rf"\mathrm{{diag}}(TAU{star})"
        law = rf"{left} U_j \sim \mathrm{{N}}\left(0, {sds}\, \Omega{star}\, {sds}\right)"
        return "correlated random coefficients for each level", law

    def _refuse_unidentified(self, fitted: Placement) -> None:
        group, varying = self.structure.name, self.structure.varying
        if not self.has_slopes:
            return
        if self.width > MAX_VARYING:
            raise InputError(
                f"{self.width} coefficients vary by {group!r}; the limit is {MAX_VARYING}"
            )
        _, firsts, levels = np.unique(fitted.codes, return_index=True, return_inverse=True)
        if len(firsts) == len(levels):
            raise InputError(
                f"each level of {group!r} has one row, which cannot show a slope of its own"
            )
        is_constant = (fitted.covariates == fitted.covariates[firsts[levels]]).all(axis=0)
        for column in np.array(varying)[is_constant]:
            if column != INTERCEPT:
                raise InputError(
                    f"{str(column)!r} is constant within each level of {group!r}, so its slope "
                    "cannot vary between them; take it out from before the bar"
                )
        if dependent := dependent_columns(fitted.covariates):
            names = listed(repr(varying[j]) for j in dependent)
            raise InputError(f"{names}, which vary by {group!r}, are collinear; remove one")


def _inverse_lower(factor: Array) -> Array:
    """By forward substitution, for triangular matrices that lie along the first two axes."""
    inverse = np.zeros(factor.shape)
    for a in range(len(factor)):
        inverse[a, a] = 1 / factor[a, a]
        inverse[a, :a] = -(factor[a, :a, None] * inverse[:a, :a]).sum(axis=0) * inverse[a, a]
    return inverse
