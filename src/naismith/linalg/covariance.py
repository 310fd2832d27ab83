"""The correlation functions of a Gaussian process."""

import math

import numpy as np

from naismith.arrays import Array
from naismith.numerics.compiled import compiled
from naismith.numerics.elementary import exp

EXPONENTIAL, MATERN32, MATERN52, GAUSSIAN = range(4)
# Added to each site's correlation with itself, so that smooth kernels on close sites factorise.
JITTER = 1e-8


@compiled
def fill_covariances(
    kernel: int, distances: Array, range_: float, variance: float, out: Array
) -> None:
    """A loop for each kernel, so that each vectorises."""
    rate = (1.0 if kernel == GAUSSIAN else math.sqrt(2 * kernel + 1)) / range_
    if kernel == GAUSSIAN:
        for i in range(len(out)):
            out[i] = variance * exp(-min(0.5 * (rate * distances[i]) ** 2, 200.0))
        return
    linear, quadratic = 0.0 if kernel == EXPONENTIAL else 1.0, 1 / 3 if kernel == MATERN52 else 0.0
    for i in range(len(out)):
        r = min(rate * distances[i], 200.0)  # further out, products would be denormal, and slow
        out[i] = variance * (1 + r * (linear + r * quadratic)) * exp(-r)


@compiled
def fill_triangle(
    kernel: int, distances: Array, range_: float, variance: float, out: Array
) -> None:
    """The half of the covariance matrix that LAPACK reads."""
    for j in range(len(out)):
        fill_covariances(kernel, distances[j, j:], range_, variance, out[j, j:])
        out[j, j] += JITTER * variance


def covariances(kernel: int, distances: Array, range_: float, variance: float) -> Array:
    out = np.empty(distances.shape)
    fill_covariances(kernel, np.ravel(distances), range_, variance, out.reshape(-1))
    return out
