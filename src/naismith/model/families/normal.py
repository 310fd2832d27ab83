"""Normal errors, of one unknown size or of a known size for each row."""

import math
from typing import Literal

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.model.families.base import SIGMA, Hyperparameter
from naismith.model.families.continuous import Continuous

LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


class Normal(Continuous):
    title = "Normal errors"
    equation = r"y_i \sim \mathrm{Normal}(\eta_i, \sigma)"
    hyperparameters: tuple[Hyperparameter, ...] = (SIGMA,)
    is_gaussian = True
    gibbs: Literal["precisions"] | None = "precisions"

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        sigma, squares = hyper[0], 0.0
        for i in range(len(y)):
            squares += (y[i] - eta[i]) ** 2
        return -len(y) * (LOG_ROOT_2PI + math.log(sigma)) - 0.5 * squares / sigma**2

    @staticmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        precision = 1 / hyper[0] ** 2
        for i in range(len(y)):
            out[i] = (y[i] - eta[i]) * precision

    def log_likelihood(self, y: Array, eta: Array, *given: Array) -> Array:
        (sigma,) = given
        return -LOG_ROOT_2PI - np.log(sigma) - 0.5 * ((y - eta) / sigma) ** 2

    def cdf(self, y: Array, eta: Array, *given: Array) -> Array:
        return special.ndtr((y - eta) / given[0])

    def standard_quantile(self, level: Array, *shape: Array) -> Array:
        return special.ndtri(level)

    def simulate(self, rng: np.random.Generator, eta: Array, *given: Array) -> Array:
        return eta + given[0] * rng.standard_normal(eta.shape)

    def blurred(self, y: Array, mean: Array, variance: Array, *given: Array) -> tuple[Array, Array]:
        sd = np.sqrt(variance + given[0] ** 2)
        return self.log_likelihood(y, mean, sd), self.cdf(y, mean, sd)


class MeasuredNormal(Normal):
    title = "Normal errors of known size"
    equation = r"y_i \sim \mathrm{Normal}(\eta_i, s_i)"
    hyperparameters = ()
    uses_known = True
    gibbs = None

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        squares = 0.0
        for i in range(len(y)):
            squares += ((y[i] - eta[i]) / known[i]) ** 2
        return -0.5 * squares

    @staticmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        for i in range(len(y)):
            out[i] = (y[i] - eta[i]) / known[i] ** 2

    def constant(self, y: Array, known: Array) -> float:
        return -float(np.log(known).sum()) - len(y) * LOG_ROOT_2PI
