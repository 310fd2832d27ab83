"""Conditional autoregressions on a map: proper, intrinsic, and BYM2 (Riebler et al. 2016)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline, make_interp_spline
from scipy.sparse.csgraph import connected_components

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.structures import Areas, Placement
from naismith.linalg.cholesky import Factoriser
from naismith.model.parameters import Hyperparameter
from naismith.model.terms.base import Block, LatentTerm

# Lets the singular intrinsic precision be factorised. Its null space is then constrained away.
_RIDGE = 1e-10
_REACH = 12.0  # of atanh(rho): within 1e-10 of ±1


_UNIFORM = PriorSpec("uniform", (0, 1))


class Areal(LatentTerm):
    kind = "areas"

    @cached_property
    def adjacency(self) -> sparse.sparray:
        one_way = sparse.coo_array(
            (np.ones(len(self.structure.edges)), self.structure.edges.T), (self.size,) * 2
        )
        return (one_way + one_way.T).tocsr()

    def details(self) -> dict[str, Any]:
        return {"islands": list(self.structure.levels[self.adjacency.sum(axis=0) == 0])}

    @cached_property
    def degrees(self) -> sparse.sparray:
        """An island counts as 1, which makes it a plain Normal."""
        return sparse.diags_array(np.maximum(self.adjacency.sum(axis=0), 1))

    @cached_property
    def factoriser(self) -> Factoriser:
        return Factoriser(self.adjacency)


class Proper(Areal):
    title = "a proper CAR effect for each area"
    equation = r"U \sim \mathrm{N}\left(0,\ TAU^2 (D - \rho W)^{-1}\right)"

    @cached_property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        return self._scale("car.sd"), self._bounded("car.rho", -1, _UNIFORM, 0.7)

    @property
    def blocks(self) -> list[Block]:
        return [Block([self.degrees, self.adjacency])]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        sd, rho = hyper[0], np.clip(hyper[1], -np.tanh(_REACH), np.tanh(_REACH))
        return [sd**-2, -rho / sd**2], self._log_determinant(
            np.arctanh(rho)
        ) - 2 * self.size * np.log(sd)

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        each = zip(*hyper, strict=True)
        return np.array([sd * self.factoriser.draw(self._factor(rho)[0], rng) for sd, rho in each])

    def _factor(self, rho: float) -> tuple[Array, float]:
        return self.factoriser.factor(self.degrees - rho * self.adjacency)

    @cached_property
    def _log_determinant(self) -> BSpline:
        """It is smooth in atanh(rho), so a spline saves a factorisation for every draw."""
        nodes = np.sinh(np.linspace(-1, 1, 101) * np.arcsinh(_REACH))
        return make_interp_spline(nodes, [self._factor(np.tanh(node))[1] for node in nodes], k=7)


@dataclass(frozen=True)
class _Scaled:
    """The intrinsic field with unit typical variance on each connected component."""

    block: Block
    rank: int
    log_determinant: float
    sds: Array  # each area's typical sd before scaling
    pinned: Array  # the factor of the unscaled precision, with one area of each component tied down


class Intrinsic(Areal):
    title = "an intrinsic CAR effect for each area"
    equation = r"U = TAU\, a, \quad a \sim \mathrm{ICAR}"

    @cached_property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        return (self._scale("car.sd"),)

    @property
    def blocks(self) -> list[Block]:
        return [self._scaled.block]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        return [hyper[0] ** -2], self._scaled.log_determinant - 2 * self._scaled.rank * np.log(
            hyper[0]
        )

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        draws = np.array([self.factoriser.draw(self._scaled.pinned, rng) for _ in hyper[0]])
        for members in self._scaled.block.zero_sums:
            draws[:, members] -= draws[:, members].mean(axis=1, keepdims=True)
        return hyper[0][:, None] * draws / self._scaled.sds

    @cached_property
    def _scaled(self) -> _Scaled:
        component = connected_components(self.adjacency)[1]
        _, firsts, sizes = np.unique(component, return_index=True, return_counts=True)
        size, laplacian = sizes[component], self.degrees - self.adjacency
        pins = np.isin(np.arange(self.size), firsts) & (size > 1)
        pinned, log_determinant = self.factoriser.factor(laplacian + sparse.diags_array(pins * 1.0))
        # Centring a pinned field gives the one that sums to zero.
        means = self.factoriser.solve(pinned, np.ones(self.size)) / size
        centring = np.bincount(component, means)[component] / size - 2 * means
        variances = self.factoriser.variances(pinned) + np.where(size > 1, centring, 0)
        scales = np.exp(np.bincount(component, np.log(variances)) / sizes)
        # Kirchhoff: the nonzero eigenvalues multiply to the size times the pinned determinant.
        log_determinant += np.log(sizes).sum() + (sizes - 1) @ np.log(scales)
        precision = sparse.diags_array(scales[component]) @ laplacian + _RIDGE * sparse.eye_array(
            self.size
        )
        zero_sums = [np.flatnonzero(component == k) for k in np.flatnonzero(sizes > 1)]
        block, sds = Block([precision], zero_sums), np.sqrt(scales[component])
        return _Scaled(block, self.size - len(zero_sums), log_determinant, sds, pinned)


class Bym2(Intrinsic):
    title = "a BYM2 effect for each area"
    equation = (
        r"U = TAU \left(\sqrt{\psi}\, a + \sqrt{1 - \psi}\, b\right), \quad "
        r"a \sim \mathrm{ICAR}, \quad b_j \sim \mathrm{Normal}(0, 1)"
    )

    @cached_property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        return self._scale("car.sd"), self._bounded("car.mixing", 0, _UNIFORM, 0.7)

    @property
    def blocks(self) -> list[Block]:
        return [*super().blocks, Block([sparse.eye_array(self.size)])]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        sd, mixing = hyper
        weights, log_determinant = super().precision(sd * np.sqrt(mixing))
        unstructured = 1 / (sd**2 * (1 - mixing))
        return [*weights, unstructured], log_determinant + self.size * np.log(unstructured)

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        sd, mixing = hyper
        unstructured = (sd * np.sqrt(1 - mixing))[:, None] * rng.standard_normal(
            (len(sd), self.size)
        )
        return super().prior_draws(rng, sd * np.sqrt(mixing)) + unstructured


def areal(structure: Areas, fitted: Placement, prefix: str) -> Areal:
    kinds: dict[str, Any] = {"proper": Proper, "icar": Intrinsic, "bym2": Bym2}
    return kinds[structure.kind](structure, fitted, prefix)
