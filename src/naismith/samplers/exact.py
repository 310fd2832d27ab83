"""Independent draws for Normal errors with Gaussian priors on the coefficients.

The coefficients integrate out, which leaves σ alone, under any prior. It is drawn by inverting
its tabulated CDF, and the coefficients from their Normal conditional.
"""

from functools import cached_property

import numpy as np

from naismith.approximation.basis import Basis
from naismith.approximation.quadrature import Tabulated, tabulate
from naismith.arrays import Array
from naismith.model import densities
from naismith.model.model import Model
from naismith.numerics.compiled import compiled
from naismith.numerics.elementary import LOG_ROOT_2PI
from naismith.samplers.base import Sampler
from naismith.samplers.gaussian import draw_diagonal, multiply

_REACH = 150.0  # of σ's coordinate, either side of zero


def is_conjugate(model: Model) -> bool:
    family = model.family
    return (
        bool(family.scale) and family.is_gaussian and model.has_gaussian_priors and not model.terms
    )


class Exact(Sampler):
    method = "exact"
    needs_start = False

    def __init__(self, model: Model, basis: Basis) -> None:
        self.model, self.basis = model, basis
        self._scale_prior = model.table[-1:]

    @cached_property
    def scale(self) -> Tabulated:
        """The posterior of σ's coordinate, which integrates to the evidence."""
        if self.model.hyperparameters[0].is_fixed:
            sigma, _ = self._constrain(np.zeros(1))
            return Tabulated(np.zeros(2), np.array([0.0, 1.0]), float(self._log_marginal(sigma)[0]))

        def log_density(coordinates: Array) -> Array:
            sigma, log_prior = self._constrain(coordinates)
            with np.errstate(all="ignore"):
                return np.fmax(log_prior + self._log_marginal(sigma), -np.inf)

        return tabulate(log_density, -_REACH, _REACH)

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> None:
        return None

    def draw(self, position: None, states: Array, rng: np.random.Generator) -> None:
        terms, transform = self.basis.terms, self.basis.transform
        _draw(self._sigmas, self.scale.cdf, self._guide, terms, transform, states, rng)

    @cached_property
    def _sigmas(self) -> Array:
        return self._constrain(self.scale.grid)[0]

    @cached_property
    def _guide(self) -> Array:
        """Where to start looking in the CDF for each slice of the unit interval."""
        levels = np.arange(4 * len(self.scale.cdf)) / (4 * len(self.scale.cdf))
        return np.searchsorted(self.scale.cdf, levels, side="right") - 1

    def _constrain(self, coordinates: Array) -> tuple[Array, Array]:
        sigma, log_prior = np.empty((2, len(coordinates), 1))
        densities.constrain_all(
            self._scale_prior, coordinates.reshape(-1, 1), False, sigma, log_prior
        )
        return sigma[:, 0], log_prior[:, 0]

    def _log_marginal(self, sigma: Array) -> Array:
        """The log-likelihood with the coefficients integrated over their prior."""
        basis, (n, p) = self.basis, self.model.x.shape
        variance = sigma[:, None] ** 2
        precision = basis.data**2 / variance + basis.prior**2
        conflict = (basis.prior * (basis.data * basis.centre - basis.target)) ** 2
        misfit = basis.unexplained / sigma**2 + (conflict / (variance * precision)).sum(axis=1)
        constant = self.model.table[:p, densities.CONSTANT].sum() + basis.log_determinant
        volume = np.log(precision).sum(axis=1)
        return constant - (n - p) * LOG_ROOT_2PI - n * np.log(sigma) - 0.5 * (misfit + volume)


@compiled
def _draw(
    sigmas: Array,
    cdf: Array,
    guide: Array,
    terms: Array,
    transform: Array,
    states: Array,
    rng: np.random.Generator,
) -> None:
    p = len(transform)
    u = np.empty(p)
    for i in range(len(states)):
        level = rng.random()
        cell = guide[int(level * len(guide))]
        while cdf[cell + 1] <= level:
            cell += 1
        within = (level - cdf[cell]) / (cdf[cell + 1] - cdf[cell])
        sigma = sigmas[cell] + within * (sigmas[cell + 1] - sigmas[cell])
        states[i, p] = sigma
        draw_diagonal(1 / sigma**2, terms, u, rng)
        multiply(transform, u, states, i)
