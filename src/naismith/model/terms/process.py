"""A Gaussian process over sites, and kriging from it."""

import copy
import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.structures import Placement, Sites
from naismith.linalg import covariance
from naismith.linalg.covariance import covariances
from naismith.linalg.dense import DenseFactor
from naismith.linalg.vecchia import Neighbourhoods, VecchiaFactor, earlier_neighbours
from naismith.model.parameters import Hyperparameter
from naismith.model.terms.base import Block, LatentTerm

_KERNELS = {
    "exponential": (covariance.EXPONENTIAL, r"e^{-r}"),
    "matern32": (covariance.MATERN32, r"(1 + \sqrt{3} r)\, e^{-\sqrt{3} r}"),
    "matern52": (covariance.MATERN52, r"(1 + \sqrt{5} r + 5 r^2 / 3)\, e^{-\sqrt{5} r}"),
    "gaussian": (covariance.GAUSSIAN, r"e^{-r^2 / 2}"),
}
MAX_EXACT_SITES = 2000
# Where its values are sampled. A few neighbours say least about the smoothest kernel.
MAX_SAMPLED_EXACT_SITES, MAX_DENSE_SITES = 300, 1000
NEIGHBOURS, PREDICTION_NEIGHBOURS = 15, 30


class GaussianProcess(LatentTerm):
    kind = "sites"

    def __init__(self, structure: Sites, fitted: Placement, prefix: str = "") -> None:
        super().__init__(structure, fitted, prefix)
        self.kernel, correlation = _KERNELS[structure.kernel]
        self.sites = structure.in_space(structure.written)
        self.is_exact = self.size <= MAX_EXACT_SITES
        self.title = self._title()
        self.equation = (
            rf"\mathrm{{Cov}}(U_j, U_k) = TAU^2\, {correlation}, "
            r"\quad r = d_{jk} / \ell"
        )

    def when_sampled(self) -> Self:
        most = MAX_DENSE_SITES if self.kernel == covariance.GAUSSIAN else MAX_SAMPLED_EXACT_SITES
        sampled = copy.copy(self)
        sampled.is_exact = self.size <= most
        sampled.title = sampled._title()
        return sampled

    @cached_property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        """95% of the range's default prior lies between the sites' spacing and their extent."""
        spacing = float(np.median(KDTree(self.sites).query(self.sites, [2])[0]))
        extent = float(np.linalg.norm(np.ptp(self.sites, axis=0)))
        spacing = min(max(spacing, 1e-5 * extent), extent / 8)
        middle, width = math.sqrt(spacing * extent), math.log(extent / spacing) / (2 * 1.96)
        default = PriorSpec("lognormal", (math.log(middle), width))
        name = f"{self.prefix}gp.range"
        range_ = Hyperparameter(name, {name: 1.0}, lambda _: default, start=middle, is_range=True)
        return self._scale("gp.sd"), range_

    @property
    def coordinates(self) -> Array:
        return self.structure.written

    def details(self) -> dict[str, Any]:
        return {"is_approximate": not self.is_exact, "is_global": self.structure.lonlat}

    @property
    def blocks(self) -> list[Block]:
        """Its precision is dense and changes shape with the range, so samplers build it."""
        return [Block([])]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        return [], np.zeros(len(hyper[0]))

    @cached_property
    def distances(self) -> Array:
        return cdist(self.sites, self.sites)

    @property
    def work(self) -> float:
        """The multiplications in one factorisation of its covariance."""
        return self.size**2 * (self.size / 5 + 20) + 2e5 if self.is_exact else 8000 * self.size

    def factor(self, sd: float, range_: float, noise: Array) -> DenseFactor | VecchiaFactor:
        """The Cholesky factor of the sites' covariance, with `noise` added to its diagonal."""
        if self.is_exact:
            return DenseFactor(self.distances, self.kernel, sd, range_, noise)
        return VecchiaFactor(*self.neighbourhoods, self.kernel, sd, range_, noise)

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        factors = (
            self.factor(sd, range_, np.zeros(self.size)) for sd, range_ in zip(*hyper, strict=True)
        )
        return np.array([factor.colour(rng.standard_normal(self.size)) for factor in factors])

    def full_conditional(self, values: Array, *hyper: Array) -> tuple[Array, Array] | None:
        if self.is_exact:
            return None
        mean, variance = np.empty((2, *values.shape))
        for k, (sd, range_) in enumerate(zip(*hyper, strict=True)):
            factor = self.factor(sd, range_, np.zeros(self.size))
            variance[k] = 1 / factor.precisions()
            mean[k] = values[k] - variance[k] * factor.solve(values[k])
        return mean, variance

    def at_new(self, values: Array, new: Placement, *hyper: Array) -> tuple[Array, Array]:
        return self.krige(values, np.zeros(values.shape), new.covariates, *hyper)

    def krige(
        self, values: Array, noise: Array, written: Array, *hyper: Array
    ) -> tuple[Array, Array]:
        """The process at new sites, draws by sites, from noisy values at the fitted ones."""
        new = self.structure.in_space(written)
        mean, variance = np.empty((2, len(values), len(new)))
        if self.is_exact:
            apart = cdist(new, self.sites)
        else:
            members = KDTree(self.sites).query(new, min(self.size, PREDICTION_NEIGHBOURS))[1]
            near = Neighbourhoods.of(self.sites, new, members)
        for k, (sd, range_) in enumerate(zip(*hyper, strict=True)):
            if self.is_exact:
                factor = self.factor(sd, range_, noise[k])
                reach = factor.whiten(covariances(self.kernel, apart, range_, sd**2).T)
                mean[k] = factor.whiten(values[k][:, None])[:, 0] @ reach
                variance[k] = np.maximum(sd**2 - np.einsum("ij,ij->j", reach, reach), 0)
            else:
                rows = near.regress(self.kernel, sd, range_, noise[k], np.zeros(len(new)))
                mean[k] = -(rows[:, :-1] * values[k][members]).sum(axis=1) / rows[:, -1]
                variance[k] = rows[:, -1] ** -2
        return mean, variance

    @cached_property
    def neighbourhoods(self) -> tuple[Array, Neighbourhoods]:
        order, members = earlier_neighbours(self.sites, NEIGHBOURS)
        return order, Neighbourhoods.of(self.sites, self.sites, members)

    def _title(self) -> str:
        approximation = f", under Vecchia’s approximation with {NEIGHBOURS} nearest neighbours"
        title = f"a Gaussian process with the {self.structure.kernel} kernel"
        return title + approximation * (not self.is_exact)
