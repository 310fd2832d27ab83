"""Normal errors."""

import math

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.model.families.base import SIGMA, Family

LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


class Normal(Family):
    title = "Normal errors"
    equation = r"y_i \sim \mathrm{Normal}(\eta_i, \sigma)"
    hyperparameters = (SIGMA,)

    @staticmethod
    def total(y: Array, eta: Array, hyper: Array) -> float:
        sigma, squares = hyper[0], 0.0
        for i in range(len(y)):
            squares += (y[i] - eta[i]) ** 2
        return -len(y) * (LOG_ROOT_2PI + math.log(sigma)) - 0.5 * squares / sigma**2

    def log_likelihood(self, y: Array, eta: Array, *hyper: Array) -> Array:
        (sigma,) = hyper
        return -LOG_ROOT_2PI - np.log(sigma) - 0.5 * ((y - eta) / sigma) ** 2

    def score(self, y: Array, eta: Array, *hyper: Array) -> Array:
        return (y - eta) / hyper[0] ** 2

    def cdf(self, y: Array, eta: Array, *hyper: Array) -> Array:
        return special.ndtr((y - eta) / hyper[0])

    def quantile(self, level: Array, eta: Array, *hyper: Array) -> Array:
        return eta + hyper[0] * special.ndtri(level)

    def simulate(self, rng: np.random.Generator, eta: Array, *hyper: Array) -> Array:
        return eta + hyper[0] * rng.standard_normal(eta.shape)
