"""Average a row's likelihood and CDF over a Normal distribution of its linear predictor."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.design import Response

if TYPE_CHECKING:
    from naismith.model.families.base import Family

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_NEWTON_STEPS = 40


def gauss_hermite(
    family: "Family", response: Response, mean: Array, variance: Array, *theta: Array
) -> tuple[Array, Array]:
    """The nodes are centred on the peak of the Normal times the likelihood."""
    peak, reach = mean, family.error_scale(response, *theta)
    for _ in range(_NEWTON_STEPS):
        slope = family.gradient(response, peak, *theta) - (peak - mean) / variance
        precision = family.information(response, peak, *theta) + 1 / variance
        peak = peak + np.clip(slope / precision, -reach, reach)
        if (slope**2 < 0.01 * precision).all():
            break
    log_mass, rough_cdf = np.full(mean.shape, -np.inf), np.zeros(mean.shape)
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        eta = peak + node / np.sqrt(precision)
        ratio = 0.5 * (node**2 - (eta - mean) ** 2 / variance - np.log(variance * precision))
        height = family.log_likelihood(response, eta, *theta)
        log_mass = np.logaddexp(log_mass, np.log(weight) + ratio + height)
        rough_cdf += weight * family.cdf(response, mean + node * np.sqrt(variance), *theta)
    # A sharp likelihood makes the CDF a step between two nodes, but is itself nearly Normal.
    sharpness = variance * precision - 1
    z = (peak - mean) * np.sqrt((1 + 1 / np.maximum(sharpness, 1)) / variance)
    lump = np.exp(np.where(family.has_mass(response), log_mass, -np.inf))
    low, high = (
        family.cdf(response, peak + way * 8 / np.sqrt(precision), *theta) for way in (1, -1)
    )
    stepped = low + (high - low) * special.ndtr(z) + 0.5 * lump
    cdf = np.where(sharpness > 3, stepped, rough_cdf)
    return log_mass, family.consistent_cdf(response, log_mass, cdf)
