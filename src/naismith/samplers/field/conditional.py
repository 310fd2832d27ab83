"""The field's Gaussian distribution, given the sites and the hyperparameters.

A *setting* is the weight of each part of the precision, followed by the hyperparameters.
The first weight multiplies the sites, and the second is 1.
"""

import math
from typing import NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.model import lapack
from naismith.model.cholesky import factorise, solve_back, solve_forward, tail_of
from naismith.model.compiled import compiled, inlined
from naismith.model.latent.kernels import fill_triangle
from naismith.model.sparsity import Pattern


class System(NamedTuple):
    pattern: Pattern
    site_values: Array  # the sites' precision, laid out like a factor
    site_pull: Array
    prior_pull: Array
    positions: Array  # the prior's precision, entry by entry
    entries: Array
    parts: Array
    constraints: Array  # unit vectors that the field must be orthogonal to
    distances: Array  # between the sites of a Gaussian process; empty if there is none
    kernel: int
    process_start: int  # its first variable
    process_sd: int  # where a setting holds its sd, and then its range


class Conditional(NamedTuple):
    """The field is L⁻ᵀ P (shift + ξ), where ξ is standard Normal and P projects off `normals`."""

    factor: Array
    shift: Array
    normals: Array
    work: Array
    covariance: Array


@compiled
def workspace(system: System) -> Conditional:
    size = len(system.site_pull)
    return Conditional(
        np.empty(len(system.site_values)),
        np.empty(size),
        np.empty(system.constraints.shape),
        np.zeros(size),
        np.empty(system.distances.shape),
    )


@compiled
def condition(system: System, setting: Array, out: Conditional) -> float:
    """Fill `out`. Returns the part of the log integral over the field that needs a factor."""
    factor, shift, normals = out.factor, out.shift, out.normals
    for i in range(len(factor)):
        factor[i] = setting[0] * system.site_values[i]
    for k in range(len(system.entries)):
        factor[system.positions[k]] += setting[system.parts[k]] * system.entries[k]
    log_mass = _add_process(system, setting, out) if len(system.distances) else 0.0
    log_mass -= factorise(system.pattern, factor, out.work)
    for i in range(len(shift)):
        shift[i] = setting[0] * system.site_pull[i] + system.prior_pull[i]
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
    log_mass += 0.5 * dot(shift, shift)
    return log_mass if math.isfinite(log_mass) else -np.inf


@compiled
def _add_process(system: System, setting: Array, out: Conditional) -> float:
    covariance, tail = out.covariance, tail_of(system.pattern, out.factor)
    sd, range_ = setting[system.process_sd], setting[system.process_sd + 1]
    fill_triangle(system.kernel, system.distances, range_, sd**2, covariance)
    if not lapack.cholesky(covariance):
        return np.nan
    log_root = 0.0
    for j in range(len(covariance)):
        log_root -= math.log(covariance[j, j])
    lapack.invert_factor(covariance)
    first = system.process_start - len(system.pattern.starts) + 1
    for j in range(len(covariance)):
        row = tail[first + j, first:]
        for i in range(np.uint64(j), np.uint64(len(covariance))):
            row[i] += covariance[j, i]
    return log_root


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
    given, size = workspace(system), len(system.site_pull)
    xi, x, lowest = np.zeros(size), np.empty(size), size - fields.shape[1]
    for k in range(len(settings)):
        masses[k] = condition(system, settings[k], given)
        for i in range(0 if len(system.constraints) else lowest, size):
            xi[i] = noise * rng.standard_normal()
        colour(system.pattern, given, xi, x, lowest)
        for i in range(lowest, size):
            fields[k, i - lowest] = x[i]
