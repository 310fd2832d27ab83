"""The posterior of the hyperparameters alone, with the field integrated out."""

from abc import abstractmethod

import numpy as np

from naismith.approximation.basis import Basis
from naismith.arrays import Array
from naismith.model import densities
from naismith.model.model import Model
from naismith.model.parameters import Parameter
from naismith.model.target import Target
from naismith.numerics.elementary import LOG_ROOT_2PI
from naismith.samplers.field.conditional import integrate
from naismith.samplers.field.field import Field, PseudoObservations

# Sums of squares this large, in units of the noise, leave no digits in their difference.
MOST_SQUARES = 1e13


def is_collapsible(model: Model) -> bool:
    """Whether there are latent values, and they integrate out with the coefficients."""
    return model.is_gaussian and (len(model.terms) == 1 or bool(model.terms and not model.parts))


class Marginal(Target):
    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.model.hyperparameters

    @property
    def tail_weight(self) -> float:
        levels = min(
            (len(term.structure.levels) for term in self.model.terms), default=len(self.model.x)
        )
        return float(np.clip(4 + levels / 200, 4, 30))

    def evaluate(
        self, points: Array, smooth: bool = False, rng: np.random.Generator | None = None
    ) -> tuple[Array, Array]:
        hyper, terms = self.constrain(points, smooth)
        with np.errstate(all="ignore"):
            coefficients, log_likelihood = self.integrated(hyper, rng)
            density = terms @ np.ones(terms.shape[1]) + log_likelihood
        density[~np.isfinite(density)] = -np.inf
        return np.hstack([coefficients, hyper]), density

    @abstractmethod
    def integrated(self, hyper: Array, rng: np.random.Generator | None) -> tuple[Array, Array]:
        """A draw of the coefficients, and the log-likelihood with the field integrated out."""

    def gaussian_constant(self, hyper: Array, squares: float) -> Array:
        """What Normal errors and Gaussian priors add to an integral of unnormalised kernels."""
        model = self.model
        sigma = model.error_scales(hyper)
        constant = model.table[: len(model.coefficients), densities.CONSTANT].sum()
        constant -= np.log(model.design.known).sum() + len(model.x) * LOG_ROOT_2PI
        found = constant - len(model.x) * np.log(sigma) - 0.5 * squares / sigma**2
        return np.where(squares / sigma**2 < MOST_SQUARES, found, -np.inf)


class FieldMarginal(Marginal):
    """Exact, for Normal errors and Gaussian priors on the coefficients."""

    def __init__(self, model: Model, basis: Basis) -> None:
        super().__init__(model)
        self.field = Field(model, basis)
        weights, residuals = model.design.known**-2, model.design.y - self.field.offsets[0]
        self.system = self.field.system(
            PseudoObservations(weights[None], (weights * residuals)[None])
        )
        self.squares = float(weights @ residuals**2)

    @property
    def work(self) -> float:
        return self.field.work

    def integrated(self, hyper: Array, rng: np.random.Generator | None) -> tuple[Array, Array]:
        fields, masses = self._fields(hyper, len(self.field.origin), rng)
        return self.field.coefficients(fields), masses + self.gaussian_constant(hyper, self.squares)

    def complete(self, states: Array, rng: np.random.Generator) -> Array:
        hyper = states[:, len(self.model.coefficients) :]
        return self.field.draws(self._fields(hyper, self.field.pattern.size, rng)[0], hyper)

    def _fields(
        self, hyper: Array, count: int, rng: np.random.Generator | None
    ) -> tuple[Array, Array]:
        settings, constant = self.field.settings(hyper)
        masses, fields = np.empty(len(hyper)), np.empty((len(hyper), count))
        integrate(
            self.system, settings, float(bool(rng)), masses, fields, rng or np.random.default_rng(0)
        )
        return fields, masses + constant
