"""Normal errors, of one unknown size or of a known size for each row."""

from typing import Any, Literal

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.design import Response
from naismith.model.families.base import SIGMA, log_mass_between
from naismith.model.families.continuous import Continuous
from naismith.model.parameters import Hyperparameter
from naismith.numerics.compiled import generic
from naismith.numerics.elementary import LOG_ROOT_2PI, log
from naismith.numerics.special import normal_tails


@generic
def normal_log_density(error: Any, sd: Any) -> Any:
    z = error * (1 / sd)
    return -(LOG_ROOT_2PI + log(sd)) - 0.5 * z * z


class Normal(Continuous):
    title = "Normal errors"
    equation = r"y_i \sim \mathrm{Normal}(\eta_i, \sigma)"
    parameters: tuple[Hyperparameter, ...] = (SIGMA,)
    is_gaussian = True
    tail_work = 150
    scale: Hyperparameter | None = SIGMA
    augmentation: Literal["precisions"] | None = "precisions"

    @staticmethod
    @generic
    def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
        return normal_log_density(y - eta, theta[0])

    @staticmethod
    @generic
    def log_tails(y: Any, known: Any, eta: Any, theta: Any) -> Any:
        return normal_tails((y - eta) / theta[0])

    def mean_between(
        self, lower: Array, upper: Array, response: Response, eta: Array, *theta: Array
    ) -> Array:
        sd = self.error_scale(response, *theta)
        mass = log_mass_between(lower, upper, self.tails, response, eta, *theta)
        low, high = (np.exp(normal_log_density(end - eta, sd) - mass) for end in (lower, upper))
        return eta + sd**2 * (low - high)

    def cdf(self, response: Response, eta: Array, *theta: Array) -> Array:
        return special.ndtr((response.values - eta) / self.error_scale(response, *theta))

    def standard_quantile(self, level: Array, *theta: Array) -> Array:
        return special.ndtri(level)

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        return eta + self.error_scale(response, *theta) * rng.standard_normal(eta.shape)

    def marginal_predictive(
        self, response: Response, mean: Array, variance: Array, *theta: Array
    ) -> tuple[Array, Array]:
        error = response.values - mean
        sd = np.sqrt(variance + self.error_scale(response, *theta) ** 2)
        return normal_log_density(error, sd), special.ndtr(error / sd)


class MeasuredNormal(Normal):
    title = "Normal errors of known size"
    equation = r"y_i \sim \mathrm{Normal}(\eta_i, s_i)"
    parameters = ()
    scale = augmentation = None

    @staticmethod
    @generic
    def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
        return normal_log_density(y - eta, known)

    @staticmethod
    @generic
    def log_tails(y: Any, known: Any, eta: Any, theta: Any) -> Any:
        return normal_tails((y - eta) / known)
