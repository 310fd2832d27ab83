"""Average a row's likelihood and CDF over a Normal distribution of its linear predictor."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.design import Response
from naismith.numerics.elementary import LOG_ROOT_2PI

if TYPE_CHECKING:
    from naismith.model.families.base import Family

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_NEWTON_STEPS = 40
_STEP, _FAR = 0.01, 30  # in sds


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
    if (is_sharp := variance * precision > 4).any():
        by_parts = _cdf_by_parts(family, response, mean, variance, peak, precision**-0.5, *theta)
        rough_cdf = np.where(is_sharp, by_parts, rough_cdf)
    return log_mass, family.consistent_cdf(response, log_mass, rough_cdf)


def _cdf_by_parts(
    family: "Family",
    response: Response,
    mean: Array,
    variance: Array,
    peak: Array,
    sd: Array,
    *theta: Array,
) -> Array:
    """A sharp likelihood makes the CDF a step, so integrate its slope against the Normal's CDF.

    The smaller tail is the one computed.
    """
    side, tail = np.where(peak < mean, 1, -1), np.zeros(mean.shape)
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        eta = peak + node * sd
        before, after = (family.cdf(response, eta + h * sd, *theta) for h in (-_STEP, _STEP))
        fall = weight * np.exp(node**2 / 2 + LOG_ROOT_2PI) * (before - after) / (2 * _STEP)
        tail += fall * special.ndtr(side * (eta - mean) / np.sqrt(variance))
    return family.cdf(response, peak + side * _FAR * sd, *theta) + side * tail
