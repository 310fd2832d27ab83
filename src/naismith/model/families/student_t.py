"""Student-t errors, and Cauchy errors as their case of one degree of freedom."""

import math
from typing import Literal

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.config.priors import FIXED, PriorSpec
from naismith.model.compiled import inlined
from naismith.model.families.base import SIGMA, Hyperparameter
from naismith.model.families.continuous import Continuous
from naismith.model.families.normal import Normal

_CHUNK, _LEAST_NODES, _MOST_NODES = 256, 40, 400
# Beyond this, 1 + e²/ν and differences of log-gammas lose the digits that matter.
_LARGE_NU = 1e5


@inlined
def log_peak(nu: float) -> float:
    """The log density of a standard t at zero."""
    if nu == 1:
        return -math.log(math.pi)
    if nu > _LARGE_NU:
        return -0.5 * math.log(2 * math.pi) - 0.25 / nu
    return math.lgamma(0.5 * (nu + 1)) - math.lgamma(0.5 * nu) - 0.5 * math.log(nu * math.pi)


@inlined
def log_falloff(y: Array, eta: Array, sigma: float, nu: float) -> float:
    """Sum over rows of the log density relative to its peak.

    Multiplying a chunk of terms saves all of its logarithms but one.
    """
    inverse, total = 1 / (nu * sigma * sigma), 0.0
    for start in range(0, len(y), _CHUNK):
        # Unsigned indices spare the test for a negative one, so the loop vectorises.
        rows = range(np.uint64(start), np.uint64(min(start + _CHUNK, len(y))))
        product = 1.0
        for i in rows:
            product *= 1 + (y[i] - eta[i]) ** 2 * inverse
        if product < np.inf and nu <= _LARGE_NU:
            total += math.log(product)
        else:
            for i in rows:
                total += math.log1p((y[i] - eta[i]) ** 2 * inverse)
    return -0.5 * (nu + 1) * total


@inlined
def _score(residual: float, sigma: float, nu: float) -> float:
    return (nu + 1) * residual / (nu * sigma**2 + residual**2)


_NU = Hyperparameter("nu", {"nu": 1.0}, lambda _: PriorSpec("gamma", (2, 0.1)), 1.0, start=4.0)
_ONE = Hyperparameter("nu", {}, lambda _: PriorSpec(FIXED, (1.0,)), start=1.0)


class StudentT(Continuous):
    title = "Student-t errors"
    equation = r"y_i \sim \text{Student-t}(\nu, \eta_i, \sigma)"
    hyperparameters: tuple[Hyperparameter, ...] = (SIGMA, _NU)
    heavy_tailed = True
    gibbs: Literal["precisions"] | None = "precisions"

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        sigma, nu = hyper[0], hyper[1]
        return len(y) * (log_peak(nu) - math.log(sigma)) + log_falloff(y, eta, sigma, nu)

    @staticmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        sigma, nu = hyper[0], hyper[1]
        for i in range(len(y)):
            out[i] = _score(y[i] - eta[i], sigma, nu)

    def log_likelihood(self, y: Array, eta: Array, *given: Array) -> Array:
        sigma, nu = given
        peak = -special.betaln(0.5 * nu, 0.5) - np.log(np.sqrt(nu) * sigma)
        return peak - 0.5 * (nu + 1) * np.log1p((y - eta) ** 2 / (nu * sigma**2))

    def cdf(self, y: Array, eta: Array, *given: Array) -> Array:
        sigma, nu = given
        return special.stdtr(nu, (y - eta) / sigma)

    def standard_quantile(self, level: Array, *shape: Array) -> Array:
        return special.stdtrit(shape[0], level)

    def simulate(self, rng: np.random.Generator, eta: Array, *given: Array) -> Array:
        sigma, nu = given
        return eta + sigma * rng.standard_t(nu, eta.shape)

    def weight(self, y: Array, eta: Array, *given: Array) -> Array:
        sigma, nu = given
        return (nu + 1) / (nu + ((y - eta) / sigma) ** 2)

    def noise_variance(self, eta: Array, *given: Array) -> Array:
        """Infinite where ν is 2 or less."""
        sigma, nu = given
        with np.errstate(divide="ignore"):
            return np.broadcast_to(sigma**2 * nu / np.maximum(nu - 2, 0), eta.shape)

    def precisions(self, rng: np.random.Generator, y: Array, eta: Array, *given: Array) -> Array:
        shape = 0.5 * (given[1] + 1)
        return self.information(y, eta, *given) * rng.gamma(shape, 1 / shape, eta.shape)

    def blurred(self, y: Array, mean: Array, variance: Array, *given: Array) -> tuple[Array, Array]:
        """A t is a mixture of Normals, so integrate over the log of the mixing precision."""
        sigma, nu = given
        # The grid covers the precision's prior, and its posterior for a far-out row.
        least = np.maximum(
            self.weight(y, mean, sigma, nu), 1 - (y - mean) ** 2 / (4 * nu * variance)
        )
        width = np.sqrt(2 / nu)
        reach = 6 * width + 16 / nu
        low, high = np.log(np.minimum(least, 1)) - reach, np.log1p(reach)
        nodes = int(np.clip(np.max((high - low) / width), _LEAST_NODES, _MOST_NODES))
        log_density, cdf = np.full(low.shape, -np.inf), np.zeros(low.shape)
        log_step = (
            np.log((high - low) / (nodes - 1)) + nu / 2 * np.log(nu / 2) - special.gammaln(nu / 2)
        )
        for share in np.linspace(0, 1, nodes):
            log_z = low + share * (high - low)
            log_mass = log_step + nu / 2 * (log_z - np.exp(log_z))
            normal = Normal().blurred(y, mean, variance, sigma * np.exp(-log_z / 2))
            log_density = np.logaddexp(log_density, log_mass + normal[0])
            cdf += np.exp(log_mass) * (normal[1] - 0.5)
        return log_density, 0.5 + cdf


class Cauchy(StudentT):
    title = "Cauchy errors"
    equation = r"y_i \sim \mathrm{Cauchy}(\eta_i, \sigma)"
    hyperparameters = (SIGMA, _ONE)


class MeasuredT(StudentT):
    title = "Student-t errors of known scale"
    equation = r"y_i \sim \text{Student-t}(\nu, \eta_i, s_i)"
    hyperparameters = (_NU,)
    uses_known = True
    gibbs = None

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        return len(y) * log_peak(hyper[0]) + log_falloff(y / known, eta / known, 1.0, hyper[0])

    @staticmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        for i in range(len(y)):
            out[i] = _score(y[i] - eta[i], known[i], hyper[0])

    def constant(self, y: Array, known: Array) -> float:
        return -float(np.log(known).sum())


class MeasuredCauchy(MeasuredT):
    title = "Cauchy errors of known scale"
    equation = r"y_i \sim \mathrm{Cauchy}(\eta_i, s_i)"
    hyperparameters = (_ONE,)
