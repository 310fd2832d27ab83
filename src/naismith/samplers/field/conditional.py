"""The field's Gaussian distribution, given the pseudo-observations and the hyperparameters.

A *setting* is the weight of each part of the precision, followed by the hyperparameters.
The first weight multiplies the pseudo-observations, and the second is 1.
"""

import math
from typing import NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.linalg import lapack
from naismith.linalg.cholesky import factorise, solve_back, solve_forward, tail_of
from naismith.linalg.covariance import fill_triangle
from naismith.linalg.sparsity import Pattern
from naismith.numerics.compiled import compiled, inlined


class FieldDesign(NamedTuple):
    """How the linear predictors load on the field. Each line of an array runs over the rows."""

    variables: Array  # the sparse part: a line says which variable each row loads on,
    loadings: Array  # how heavily,
    owners: Array  # and in which linear predictor
    dense: Array  # a line for each of the field's last variables
    dense_owners: Array


class System(NamedTuple):
    """The field's precision and natural mean, from the pseudo-observations and from the prior."""

    pattern: Pattern
    data_precision: Array  # laid out like a factor
    data_natural_mean: Array
    prior_natural_mean: Array
    pulls: Array  # what a unit of each threshold adds to it; they are the first hyperparameters
    positions: Array  # the prior's precision, entry by entry
    entries: Array
    parts: Array
    constraints: Array  # unit vectors that the field must be orthogonal to
    first_hyper: int  # in a setting
    distances: Array  # between the sites of a Gaussian process; empty if there is none
    kernel: int
    process_start: int  # its first variable
    process_sd: int  # the position of its sd among the hyperparameters; its range is next


class Conditional(NamedTuple):
    """The field is L⁻ᵀ P (shift + ξ), where ξ is standard Normal and P projects off `normals`."""

    factor: Array
    shift: Array
    normals: Array
    work: Array
    covariance: Array


@inlined
def with_data(system: System, precision: Array, natural_mean: Array) -> System:
    """The same prior under other pseudo-observations. Compiled code has no `_replace`."""
    return System(system.pattern, precision, natural_mean, *system[3:])


@inlined
def add_pulls(system: System, setting: Array, sign: float, out: Array) -> None:
    for k in range(len(system.pulls)):
        for i in range(len(out)):
            out[i] += sign * setting[system.first_hyper + k] * system.pulls[k, i]


@compiled
def workspace(system: System) -> Conditional:
    size = len(system.data_natural_mean)
    return Conditional(
        np.empty(len(system.data_precision)),
        np.empty(size),
        np.empty(system.constraints.shape),
        np.zeros(size),
        np.empty(system.distances.shape),
    )


@compiled
def condition(system: System, setting: Array, out: Conditional) -> float:
    """Fill `out`. Returns the part of the log integral over the field that needs a factor."""
    for i in range(len(out.factor)):
        out.factor[i] = setting[0] * system.data_precision[i]
    for i in range(len(out.shift)):
        out.shift[i] = setting[0] * system.data_natural_mean[i] + system.prior_natural_mean[i]
    add_pulls(system, setting, 1.0, out.shift)
    log_mass = add_prior(system, setting, out.factor, out.covariance)
    log_mass += factorise_conditional(system, out)
    return log_mass if math.isfinite(log_mass) else -np.inf


@compiled
def add_prior(system: System, setting: Array, values: Array, covariance: Array) -> float:
    """Add the prior's precision to `values`. Returns half the log determinant of any Gaussian
    process's, which is worked out in `covariance`."""
    for k in range(len(system.entries)):
        values[system.positions[k]] += setting[system.parts[k]] * system.entries[k]
    return _add_process(system, setting, values, covariance) if len(covariance) else 0.0


@compiled
def factorise_conditional(system: System, out: Conditional) -> float:
    """Finish `out`, which holds a precision and a natural mean. Returns their log integral."""
    factor, shift, normals = out.factor, out.shift, out.normals
    log_mass = -factorise(system.pattern, factor, out.work)
    solve_forward(system.pattern, factor, shift)
    for k in range(len(normals)):
        normal = normals[k]
        for i in range(len(normal)):
            normal[i] = system.constraints[k, i]
        solve_forward(system.pattern, factor, normal)
        project(normals[:k], normal)
        length = math.sqrt(dot(normal, normal))
        for i in range(len(normal)):
            normal[i] /= length
        log_mass -= math.log(length)
    project(normals, shift)
    return log_mass + 0.5 * dot(shift, shift)


@compiled
def _add_process(system: System, setting: Array, values: Array, covariance: Array) -> float:
    tail = tail_of(system.pattern, values)
    at = system.first_hyper + system.process_sd
    sd, range_ = setting[at], setting[at + 1]
    fill_triangle(system.kernel, system.distances, range_, sd**2, covariance)
    if not lapack.cholesky(covariance):
        return np.nan
    log_determinant = 0.0
    for j in range(len(covariance)):
        log_determinant -= math.log(covariance[j, j])
    lapack.invert_factor(covariance)
    first = system.process_start - len(system.pattern.starts) + 1
    for j in range(len(covariance)):
        row = tail[first + j, first:]
        for i in range(np.uint64(j), np.uint64(len(covariance))):
            row[i] += covariance[j, i]
    return log_determinant


@compiled
def copy_into(source: Array, target: Array) -> None:
    """Slice assignment would take seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]


@inlined
def dot(one: Array, other: Array) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


@compiled
def project(normals: Array, vector: Array) -> None:
    for k in range(len(normals)):
        along = dot(normals[k], vector)
        for i in range(len(vector)):
            vector[i] -= along * normals[k, i]


@compiled
def colour(pattern: Pattern, given: Conditional, xi: Array, x: Array, lowest: int) -> None:
    """The field at ξ, from its last variable down to `lowest`."""
    for i in range(len(x)):
        x[i] = given.shift[i] + xi[i]
    project(given.normals, x)
    solve_back(pattern, given.factor, x, lowest)


@compiled
def integrate(
    system: System,
    settings: Array,
    noise: float,
    masses: Array,
    fields: Array,
    rng: np.random.Generator,
) -> None:
    """Each setting's log mass, and the last variables of a draw, or of the mean if `noise` is 0."""
    given, size = workspace(system), len(system.data_natural_mean)
    xi, x, lowest = np.zeros(size), np.empty(size), size - fields.shape[1]
    for k in range(len(settings)):
        masses[k] = condition(system, settings[k], given)
        for i in range(0 if len(system.constraints) else lowest, size):
            xi[i] = noise * rng.standard_normal()
        colour(system.pattern, given, xi, x, lowest)
        for i in range(lowest, size):
            fields[k, i - lowest] = x[i]
