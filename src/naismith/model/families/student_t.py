"""Student-t errors, and Cauchy errors as their case of one degree of freedom."""

import math

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.config.priors import FIXED, PriorSpec
from naismith.model.compiled import inlined
from naismith.model.families.base import SIGMA, Family, Hyperparameter

_CHUNK = 256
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


class StudentT(Family):
    title = "Student-t errors"
    equation = r"y_i \sim \text{Student-t}(\nu, \eta_i, \sigma)"
    hyperparameters = (
        SIGMA,
        Hyperparameter("nu", {"nu": 1.0}, lambda _: PriorSpec("gamma", (2, 0.1)), 1.0, start=4.0),
    )
    heavy_tailed = True

    @staticmethod
    def total(y: Array, eta: Array, hyper: Array) -> float:
        sigma, nu = hyper[0], hyper[1]
        return len(y) * (log_peak(nu) - math.log(sigma)) + log_falloff(y, eta, sigma, nu)

    def log_likelihood(self, y: Array, eta: Array, *hyper: Array) -> Array:
        sigma, nu = hyper
        peak = -special.betaln(0.5 * nu, 0.5) - np.log(np.sqrt(nu) * sigma)
        return peak - 0.5 * (nu + 1) * np.log1p((y - eta) ** 2 / (nu * sigma**2))

    def score(self, y: Array, eta: Array, *hyper: Array) -> Array:
        sigma, nu = hyper
        residual = y - eta
        return (nu + 1) * residual / (nu * sigma**2 + residual**2)

    def cdf(self, y: Array, eta: Array, *hyper: Array) -> Array:
        sigma, nu = hyper
        return special.stdtr(nu, (y - eta) / sigma)

    def quantile(self, level: Array, eta: Array, *hyper: Array) -> Array:
        sigma, nu = hyper
        return eta + sigma * special.stdtrit(nu, level)

    def simulate(self, rng: np.random.Generator, eta: Array, *hyper: Array) -> Array:
        sigma, nu = hyper
        return eta + sigma * rng.standard_t(nu, eta.shape)

    def weight(self, y: Array, eta: Array, *hyper: Array) -> Array:
        sigma, nu = hyper
        return (nu + 1) / (nu + ((y - eta) / sigma) ** 2)


class Cauchy(StudentT):
    title = "Cauchy errors"
    equation = r"y_i \sim \mathrm{Cauchy}(\eta_i, \sigma)"
    hyperparameters = (SIGMA, Hyperparameter("nu", {}, lambda _: PriorSpec(FIXED, (1.0,))))
