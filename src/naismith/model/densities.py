"""Prior densities and the maps to unconstrained space, compiled for every sampler to share.

A parameter has three forms. Its *value* is the quantity that its prior names, such as omega.
Its *state* is what the likelihood takes, such as sigma. Its *coordinate* ranges over the real line.
Kernels read each parameter's prior from one row of a table.
"""

import math

import numpy as np

from naismith.arrays import Array
from naismith.model.compiled import compiled, inlined

KIND, A, B, C, LOWER, UPPER, CONSTANT, POWER = range(8)
FIXED, FLAT, NORMAL, STUDENT_T, GAMMA, INVERSE_GAMMA, LOGNORMAL, BETA, DISCRETE_GAMMA = range(9)
LOGARITHM = 0.0  # as a POWER, the state is the log of the value


@compiled
def log_prior(table: Array, j: int, x: float) -> float:
    kind, a, b, c = table[j, KIND], table[j, A], table[j, B], table[j, C]
    if not table[j, LOWER] < x < table[j, UPPER]:
        return -np.inf
    kernel = 0.0
    if kind == NORMAL:
        kernel = -0.5 * ((x - a) / b) ** 2
    elif kind == STUDENT_T:
        kernel = -0.5 * (c + 1) * math.log1p(((x - a) / b) ** 2 / c)
    elif kind in (GAMMA, DISCRETE_GAMMA):
        kernel = (a - 1) * math.log(x) - b * x
    elif kind == INVERSE_GAMMA:
        kernel = -(a + 1) * math.log(x) - b / x
    elif kind == LOGNORMAL:
        kernel = -0.5 * ((math.log(x) - a) / b) ** 2 - math.log(x)
    elif kind == BETA:
        kernel = (a - 1) * math.log(x) + (b - 1) * math.log1p(-x)
    return kernel + table[j, CONSTANT]


@inlined
def state_of(value: float, power: float) -> float:
    if power == 1:
        return value
    if power == LOGARITHM:
        return math.log(value)
    return math.sqrt(value) if power > 0 else 1 / math.sqrt(value)


@compiled
def place(table: Array, j: int, coordinate: float, smooth: bool) -> tuple[float, float]:
    """The state at a coordinate, and the prior's log density there with its Jacobian.

    A discrete value k owns the interval k ± ½, which lets every sampler treat it as continuous.
    `smooth` skips the rounding, for optimisers.
    """
    lower, upper = table[j, LOWER], table[j, UPPER]
    if lower == -np.inf:
        value, jacobian = coordinate, 0.0
    elif upper == np.inf:
        value, jacobian = lower + math.exp(coordinate), coordinate
    else:
        odds = math.exp(-abs(coordinate))
        gap = (upper - lower) * odds / (1 + odds)
        value = upper - gap if coordinate > 0 else lower + gap
        jacobian = math.log(gap / (1 + odds))
    if table[j, KIND] == DISCRETE_GAMMA and not smooth:
        value = np.floor(value + 0.5)
    return state_of(value, table[j, POWER]), log_prior(table, j, value) + jacobian


@compiled
def place_all(table: Array, points: Array, smooth: bool, states: Array, terms: Array) -> None:
    """Fill the states of a batch of points, and each free coordinate's log prior."""
    column = 0
    for j in range(len(table)):
        if table[j, KIND] == FIXED:
            for i in range(len(points)):
                states[i, j] = state_of(table[j, A], table[j, POWER])
            continue
        for i in range(len(points)):
            states[i, j], terms[i, column] = place(table, j, points[i, column], smooth)
        column += 1


@compiled
def log_priors(table: Array, j: int, values: Array) -> Array:
    densities = np.empty(len(values))
    for i in range(len(values)):
        densities[i] = log_prior(table, j, values[i])
    return densities
