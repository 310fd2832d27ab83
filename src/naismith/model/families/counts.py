"""Poisson and negative binomial counts, under the log link."""

import math

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.design import Design
from naismith.errors import InputError
from naismith.model.compiled import inlined
from naismith.model.exponential import exp
from naismith.model.families.base import Hyperparameter
from naismith.model.families.discrete import Discrete, refuse_non_counts

_LARGEST_LOG_MEAN = 40.0  # NumPy cannot simulate a Poisson count much beyond e to this power
_TABLED = 32


class Poisson(Discrete):
    title = "a Poisson response and the log link"
    equation = r"y_i \sim \mathrm{Poisson}(\mu_i), \quad \log \mu_i = \eta_i"
    link = "log"
    classical = "Poisson"
    if_overdispersed = "Use the negative binomial family."
    row_work = 20
    checks = ("mean", "max", "zeros", "dispersion", "calibration")

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        total = 0.0
        for i in range(len(y)):
            total += y[i] * eta[i] - exp(eta[i])
        return total

    @staticmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        for i in range(len(y)):
            out[i] = y[i] - exp(eta[i])

    def constant(self, y: Array, known: Array) -> float:
        return -float(special.gammaln(y + 1).sum())

    def prepared(self, design: Design) -> Design:
        response = design.response
        if response.has_trials or response.outcomes:
            family = "binomial" if response.has_trials else "bernoulli"
            raise InputError(f"the response {response.name!r} needs the {family} family")
        refuse_non_counts(design.y, repr(response.name), design)
        return design

    def working_response(self, design: Design) -> Array:
        return np.log(design.y + 0.5) - design.offset

    def centre(self, design: Design) -> float:
        return math.log(max(design.y.sum(), 0.5)) - float(special.logsumexp(design.offset))

    def effective_rows(self, design: Design) -> float:
        return float(np.count_nonzero(design.y))

    def expected(self, eta: Array, known: Array) -> Array:
        return _mean(eta)

    def variance(self, eta: Array, *given: Array) -> Array:
        return _mean(eta)

    def information(self, y: Array, eta: Array, *given: Array) -> Array:
        return _mean(eta) ** 2 / self.variance(eta, *given)

    def noise_variance(self, eta: Array, *given: Array) -> Array:
        """The lognormal approximation (Nakagawa, Johnson and Schielzeth 2017)."""
        return np.log1p(self.variance(eta, *given) / _mean(eta) ** 2)

    def log_likelihood(self, y: Array, eta: Array, *given: Array) -> Array:
        return y * eta - _mean(eta) - special.gammaln(y + 1)

    def cdf(self, y: Array, eta: Array, *given: Array) -> Array:
        return special.gammaincc(y + 1, _mean(eta))

    def simulate(self, rng: np.random.Generator, eta: Array, *given: Array) -> Array:
        return rng.poisson(np.exp(np.fmin(eta, _LARGEST_LOG_MEAN))).astype(float)

    def _ends(self, y: Array, *given: Array) -> tuple[Array, Array]:
        return y == 0, y < 0

    def score(self, y: Array, eta: Array, *given: Array) -> Array:
        return (y - _mean(eta)) * _mean(eta) / self.variance(eta, *given)


class NegativeBinomial(Poisson):
    title = "a negative binomial response and the log link"
    equation = r"y_i \sim \mathrm{NegBin}(\mu_i, \phi), \quad \log \mu_i = \eta_i"
    classical = "NegativeBinomial"
    if_overdispersed = ""
    row_work = 200
    hyperparameters = (
        Hyperparameter(
            "dispersion", {"dispersion": 1.0}, lambda _: PriorSpec("lognormal", (1.5, 2)), start=3.0
        ),
    )

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        shape, total = hyper[0], 0.0
        rising = np.zeros(_TABLED)
        for k in range(1, _TABLED):
            rising[k] = rising[k - 1] + math.log1p((k - 1) / shape)
        for i in range(len(y)):
            total += rising[int(y[i])] if y[i] < _TABLED else _log_rising(y[i], shape)
            total += y[i] * eta[i] - (y[i] + shape) * math.log1p(exp(eta[i]) / shape)
        return total

    @staticmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        shape = hyper[0]
        for i in range(len(y)):
            mean = exp(eta[i])
            out[i] = (y[i] - mean) / (1 + mean / shape)

    def variance(self, eta: Array, *given: Array) -> Array:
        return _mean(eta) * (1 + _mean(eta) / given[0])

    def log_likelihood(self, y: Array, eta: Array, *given: Array) -> Array:
        (shape,) = given
        choices = -np.log(y + shape) - special.betaln(shape, y + 1)
        return choices + y * (eta - np.log(shape)) - (y + shape) * np.log1p(_mean(eta) / shape)

    def cdf(self, y: Array, eta: Array, *given: Array) -> Array:
        return special.betaincc(y + 1, given[0], 1 / (1 + given[0] / _mean(eta)))

    def simulate(self, rng: np.random.Generator, eta: Array, *given: Array) -> Array:
        factor = rng.gamma(given[0], 1 / given[0], eta.shape)
        return super().simulate(rng, eta + np.log(factor + 1e-300))


def _mean(eta: Array) -> Array:
    return np.exp(np.clip(eta, -300, 300))


@inlined
def _log_rising(y: float, shape: float) -> float:
    """log Γ(y + shape) / (Γ(shape) shape^y). Stirling's series keeps a large shape's digits."""
    if shape < 1e4:
        return math.lgamma(y + shape) - math.lgamma(shape) - y * math.log(shape)
    return (y + shape - 0.5) * math.log1p(y / shape) - y + (1 / (y + shape) - 1 / shape) / 12
