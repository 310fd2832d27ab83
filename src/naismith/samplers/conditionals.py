"""The full conditionals of the Gibbs sampler for Normal, Student-t and Cauchy errors.

Priors come from the model's table. `position` holds the unconstrained coordinates of σ and ν.
"""

import math
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.model import densities
from naismith.model.densities import constrain, log_prior
from naismith.model.families.student_t import log_falloff, log_peak
from naismith.numerics.compiled import compiled, inlined
from naismith.samplers.slices import slice_sampler


@inlined
def draw_precisions(
    y: Array, eta: Array, sigma: float, nu: float, z: Array, rng: np.random.Generator
) -> float:
    """z_i ~ Gamma((ν + 1) / 2, (ν + e_i² / σ²) / 2). Returns Σ z_i e_i²."""
    squares, omega = 0.0, 1 / sigma**2
    for i in range(len(y)):
        square = (y[i] - eta[i]) ** 2
        standard = rng.standard_exponential() if nu == 1 else rng.standard_gamma(0.5 * (nu + 1))
        z[i] = 2 * standard / (nu + omega * square)
        squares += z[i] * square
    return squares


@inlined
def draw_conjugate_scale(
    shape: float, rate: float, n: int, squares: float, rng: np.random.Generator
) -> float:
    """σ, where ω = 1 / σ² has a Gamma(shape, rate) prior."""
    return math.sqrt((rate + 0.5 * squares) / rng.standard_gamma(shape + 0.5 * n))


@compiled
def _scale_density(coordinate: float, given: Any) -> float:
    table, j, n, squares = given
    sigma, prior = constrain(table, j, coordinate, False)
    return prior - n * math.log(sigma) - 0.5 * squares / sigma**2


@compiled
def _tail_density(coordinate: float, given: Any) -> float:
    table, j, y, eta, sigma = given
    nu, prior = constrain(table, j, coordinate, False)
    return prior + len(y) * log_peak(nu) + log_falloff(y, eta, sigma, nu)


@compiled
def _line_density(step: float, given: Any) -> float:
    table, w, direction, slope, curvature = given
    density = step * (slope - 0.5 * curvature * step)
    for j in range(len(w)):
        if direction[j] != 0:
            density += log_prior(table, j, w[j] + step * direction[j])
    return density


slice_scale = slice_sampler(_scale_density)
slice_tail = slice_sampler(_tail_density)
_slice_line = slice_sampler(_line_density)


@compiled
def draw_discrete_tail(
    constants: Array, y: Array, eta: Array, sigma: float, rng: np.random.Generator
) -> float:
    """ν from its mass function on 1, 2, ..., with the latent precisions integrated out."""
    masses = np.empty(len(constants))
    for k in range(len(constants)):
        masses[k] = constants[k] + log_falloff(y, eta, sigma, k + 1.0)
    top, total = masses.max(), 0.0
    for k in range(len(masses)):
        total += math.exp(masses[k] - top)
        masses[k] = total
    return 1.0 + np.searchsorted(masses, total * rng.random())


@compiled
def discrete_tail_constants(table: Array, j: int, n: int) -> Array:
    constants = np.empty(int(table[j, densities.UPPER]))
    for k in range(len(constants)):
        constants[k] = log_prior(table, j, k + 1.0) + n * log_peak(k + 1.0)
    return constants


@compiled
def slice_coefficients(
    table: Array,
    directions: Array,
    effects: Array,
    y: Array,
    weights: Array,
    w: Array,
    eta: Array,
    rng: np.random.Generator,
) -> None:
    """Under priors that are not Gaussian: move along each direction in turn."""
    for k in range(len(directions)):
        slope = curvature = 0.0
        for i in range(len(y)):
            slope += effects[k, i] * weights[i] * (y[i] - eta[i])
            curvature += effects[k, i] ** 2 * weights[i]
        # A direction ends with the prior's curvature along it, which bounds the step.
        width = 2.5 / math.sqrt(curvature + directions[k, -1])
        step = _slice_line(0.0, width, (table, w, directions[k], slope, curvature), rng)
        for j in range(len(w)):
            w[j] += step * directions[k, j]
        for i in range(len(y)):
            eta[i] += step * effects[k, i]
