"""What the families for counts share. Their log-likelihoods are concave in eta."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.design import Design, Response
from naismith.errors import InputError, rows_listed
from naismith.model.families.base import Family

MAX_COUNT = 1e12
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Discrete(Family):
    is_discrete = True

    @abstractmethod
    def variance(self, response: Response, eta: Array, *theta: Array) -> Array: ...

    def marginal_predictive(
        self, response: Response, mean: Array, variance: Array, *theta: Array
    ) -> tuple[Array, Array]:
        """Gauss-Hermite quadrature, centred on the peak of the Normal times the likelihood."""
        peak = mean
        for _ in range(40):
            slope = self.gradient(response, peak, *theta) - (peak - mean) / variance
            precision = self.information(response, peak, *theta) + 1 / variance
            peak = peak + np.clip(slope / precision, -1, 1)
            if (slope**2 < 0.01 * precision).all():
                break
        log_mass, rough_cdf = np.full(mean.shape, -np.inf), np.zeros(mean.shape)
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            eta = peak + node / np.sqrt(precision)
            ratio = 0.5 * (node**2 - (eta - mean) ** 2 / variance - np.log(variance * precision))
            log_mass = np.logaddexp(
                log_mass, np.log(weight) + ratio + self.log_likelihood(response, eta, *theta)
            )
            rough_cdf += weight * self.cdf(response, mean + node * np.sqrt(variance), *theta)
        # A large count makes the CDF a step between two nodes, but is itself nearly Normal.
        sharpness = variance * precision - 1
        z = (
            (peak - mean)
            * (1 + 1 / np.maximum(sharpness, 1))
            / np.sqrt(variance * (1 + 1 / np.maximum(sharpness, 1)))
        )
        cdf = np.where(sharpness > 3, special.ndtr(z) + 0.5 * np.exp(log_mass), rough_cdf)
        return log_mass, self.consistent_cdf(response, log_mass, cdf)

    def consistent_cdf(self, response: Response, log_mass: Array, rough: Array) -> Array:
        """At the ends of the range, the mass decides the CDF."""
        (low_end, high_end), mass = self.open_ends(response), np.exp(log_mass)
        return np.clip(np.where(low_end, mass, np.where(high_end, 1, rough)), mass, 1)


def statsmodels_glm(y: Array, x: Array, offset: Array, family: str, **options: float) -> Any:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    return GLM(y, x, getattr(families, family)(**options), offset)


def refuse_non_counts(values: Array, name: str, design: Design, least: int = 0) -> None:
    faults = {
        "is negative" if least == 0 else f"is below {least}": values < least,
        "is not a whole number": values != np.round(values),
        f"is above the limit of {MAX_COUNT:g}": values > MAX_COUNT,
    }
    for fault, wrong in faults.items():
        if wrong.any():
            raise InputError(
                f"{name} must be a count, but {fault} in {rows_listed(design.rows[wrong])}"
            )
