"""The field's Gaussian distribution, given the pseudo-observations and the hyperparameters.

A *setting* is the weight of each part of the precision, followed by the hyperparameters.
The first weight multiplies the pseudo-observations' precision, and the second is 1. The last
multiplies their natural mean.
"""

import math
from typing import NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.linalg import lapack
from naismith.linalg.cholesky import (
    factorise,
    solve_back,
    solve_forward,
    square_times,
    tail_of,
    transposed_times,
)
from naismith.linalg.covariance import fill_triangle
from naismith.linalg.sparsity import Pattern
from naismith.linalg.vecchia import fill_regressions
from naismith.linalg.vectors import add_multiple, dot
from naismith.numerics.compiled import compiled, inlined


class FieldDesign(NamedTuple):
    """How the linear predictors load on the field. Each line of an array runs over the rows."""

    variables: Array  # the sparse part: a line says which variable each row loads on,
    loadings: Array  # how heavily,
    owners: Array  # and in which linear predictor
    dense: Array  # a line for each of the field's last variables
    dense_owners: Array


class Apart(NamedTuple):
    """What a field needs if its factor is not that of its precision, as when it is in parts.

    Its Gaussian is then one Newton step from a fixed centre, with the factor for the curvature.
    """

    centres: (
        Array  # the centre, and what a unit of each threshold adds; none if the factor is exact
    )
    trades: Array  # lines of the field along which the coefficients undo what the parts do
    ends: Array  # the two variables of each of the prior's entries
    members: Array  # Vecchia's neighbours of each site,
    distances: Array  # the distances among them,
    positions: Array  # and where the factor stores each one's weight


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
    apart: Apart


class Conditional(NamedTuple):
    """The field is L⁻ᵀ S (shift + ξ), plus any `centre`. ξ is standard Normal, and S multiplies by
    `scales` along `normals`: by 0 for a constraint, and by much for a trade."""

    factor: Array
    shift: Array
    normals: Array
    scales: Array
    work: Array
    covariance: Array
    centre: Array
    root: Array  # Vecchia's factor of a Gaussian process's precision


@inlined
def with_data(system: System, precision: Array, natural_mean: Array) -> System:
    """The same prior under other pseudo-observations. Compiled code has no `_replace`."""
    return System(system.pattern, precision, natural_mean, *system[3:])


@inlined
def mean_weight(system: System, setting: Array) -> float:
    return setting[system.first_hyper - 1]


@inlined
def add_pulls(system: System, setting: Array, sign: float, out: Array) -> None:
    for k in range(len(system.pulls)):
        add_multiple(sign * setting[0] * setting[system.first_hyper + k], system.pulls[k], out)


@compiled
def workspace(system: System) -> Conditional:
    size, count = len(system.data_natural_mean), len(system.constraints) + len(system.apart.trades)
    return Conditional(
        np.empty(len(system.data_precision)),
        np.empty(size),
        np.empty((count, size)),
        np.zeros(count),
        np.zeros(size),
        np.empty(system.distances.shape),
        np.empty(size if len(system.apart.centres) else 0),
        np.empty(system.pattern.starts[len(system.apart.members)]),
    )


@compiled
def condition(system: System, setting: Array, out: Conditional) -> float:
    """Fill `out`. Returns the part of the log integral over the field that needs a factor."""
    pull = mean_weight(system, setting)
    for i in range(len(out.factor)):
        out.factor[i] = setting[0] * system.data_precision[i]
    for i in range(len(out.shift)):
        out.shift[i] = pull * system.data_natural_mean[i] + system.prior_natural_mean[i]
    add_pulls(system, setting, 1.0, out.shift)
    log_mass = add_prior(system, setting, out.factor, out.covariance)
    if len(out.centre):
        log_mass += _centre(system, setting, out) + factorise_conditional(system, out)
        log_mass += _free_trades(system, setting, out)
    else:
        log_mass += factorise_conditional(system, out)
        log_mass += 0.5 * dot(out.shift, out.shift)
    return log_mass if math.isfinite(log_mass) else -np.inf


@compiled
def _centre(system: System, setting: Array, out: Conditional) -> float:
    """Fill the centre and the root, and add the prior's pull there to the natural mean.
    Returns the root's log determinant."""
    own, log_determinant = system.apart, 0.0
    out.centre.fill(0.0)
    add_multiple(mean_weight(system, setting) / setting[0], own.centres[0], out.centre)
    for k in range(1, len(own.centres)):
        add_multiple(setting[system.first_hyper + k - 1], own.centres[k], out.centre)
    if len(out.root):
        at, none = system.first_hyper + system.process_sd, np.zeros(len(own.members))
        rows, variance = np.empty(own.positions.shape), setting[at] ** 2
        fill_regressions(
            system.kernel, own.distances, setting[at + 1], variance, own.members, none, none, rows
        )
        out.root.fill(0.0)
        for i in range(len(rows)):
            log_determinant += math.log(rows[i, -1])
            for k in range(rows.shape[1]):
                out.root[own.positions[i, k]] += rows[i, k]
    add_multiple(-1.0, prior_times(system, setting, out, out.centre), out.shift)
    return log_determinant


@compiled
def _free_trades(system: System, setting: Array, out: Conditional) -> float:
    """Give each trade the width that the prior alone allows it. Returns the log of the gain."""
    lines, gain = system.apart.trades.copy(), 0.0
    for k in range(len(lines)):
        line, normal = lines[k], transposed_times(system.pattern, out.factor, lines[k])
        for j in range(k):
            along = dot(out.normals[j], normal)
            add_multiple(-along, out.normals[j], normal)
            add_multiple(-along, lines[j], line)
        length = math.sqrt(dot(normal, normal))
        for i in range(len(line)):
            out.normals[k, i], line[i] = normal[i] / length, line[i] / length
        out.scales[k] = dot(line, prior_times(system, setting, out, line)) ** -0.5
        gain += math.log(out.scales[k])
    stretch(out.normals, out.scales, out.shift)
    return gain


@compiled
def prior_times(system: System, setting: Array, given: Conditional, x: Array) -> Array:
    """The prior's precision times x, in a field in parts."""
    out, ends = square_times(system.pattern, given.root, x), system.apart.ends
    for k in range(len(system.entries)):
        a, b, entry = ends[0, k], ends[1, k], setting[system.parts[k]] * system.entries[k]
        out[a] += entry * x[b]
        if a != b:
            out[b] += entry * x[a]
    return out


@compiled
def add_prior(system: System, setting: Array, values: Array, covariance: Array) -> float:
    """Add the prior's precision to `values`. Returns half the log determinant of any Gaussian
    process's, which is worked out in `covariance`."""
    for k in range(len(system.entries)):
        values[system.positions[k]] += setting[system.parts[k]] * system.entries[k]
    return _add_process(system, setting, values, covariance) if len(covariance) else 0.0


@compiled
def factorise_conditional(system: System, out: Conditional) -> float:
    """Finish `out`, which holds a precision and a natural mean. Returns their log integral,
    less half the squared shift."""
    factor, shift, normals = out.factor, out.shift, out.normals[: len(system.constraints)]
    log_mass = -factorise(system.pattern, factor, out.root, out.work)
    solve_forward(system.pattern, factor, shift)
    for k in range(len(normals)):
        normal = normals[k]
        for i in range(len(normal)):
            normal[i] = system.constraints[k, i]
        solve_forward(system.pattern, factor, normal)
        stretch(normals[:k], out.scales, normal)
        length = math.sqrt(dot(normal, normal))
        for i in range(len(normal)):
            normal[i] /= length
        log_mass -= math.log(length)
    stretch(normals, out.scales, shift)
    return log_mass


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
def stretch(normals: Array, scales: Array, vector: Array) -> None:
    for k in range(len(normals)):
        add_multiple((scales[k] - 1) * dot(normals[k], vector), normals[k], vector)


@compiled
def colour(pattern: Pattern, given: Conditional, xi: Array, x: Array, lowest: int) -> None:
    """The field at ξ, from its last variable down to `lowest`."""
    for i in range(len(x)):
        x[i] = given.shift[i] + xi[i]
    stretch(given.normals, given.scales, x)
    solve_back(pattern, given.factor, x, lowest)
    add_multiple(1.0, given.centre, x)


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
