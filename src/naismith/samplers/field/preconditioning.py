"""The compiled steps for a field in parts, whose factor only approximates its precision."""

import math

import numpy as np

from naismith.arrays import Array
from naismith.linalg.cholesky import (
    solve_back,
    solve_forward,
    square_times,
    transposed_times,
)
from naismith.linalg.vecchia import fill_regressions
from naismith.linalg.vectors import add_multiple, dot
from naismith.numerics.compiled import compiled
from naismith.samplers.field.assembly import add_effects, gather
from naismith.samplers.field.system import (
    Conditional,
    System,
    mean_weight,
    stretch,
)


@compiled
def move_centre(system: System, setting: Array, out: Conditional) -> float:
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
def free_trades(system: System, setting: Array, out: Conditional) -> float:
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
def data_times(system: System, x: Array) -> Array:
    """The pseudo-observations' whole precision times x, with what the factor leaves out."""
    own = system.apart
    eta, out = np.zeros(len(own.precision)), np.empty(len(x))
    add_effects(own.design, x, eta)
    for i in range(len(eta)):
        eta[i] *= own.precision[i]
    gather(own.design, eta, out)
    return out


@compiled
def refine(
    system: System, setting: Array, given: Conditional, shift: Array, tolerance: float, steps: int
) -> None:
    """Turn a whitened gradient into the step to the mean, by conjugate gradients."""
    residual, way = shift.copy(), shift.copy()
    squares = dot(residual, residual)
    shift.fill(0.0)
    for _ in range(steps):
        if not squares > tolerance**2:
            return
        x = way.copy()
        stretch(given.normals, given.scales, x)
        solve_back(system.pattern, given.factor, x, 0)
        met = prior_times(system, setting, given, x)
        add_multiple(setting[0], data_times(system, x), met)
        solve_forward(system.pattern, given.factor, met)
        stretch(given.normals, given.scales, met)
        length = squares / dot(way, met)
        add_multiple(length, way, shift)
        add_multiple(-length, met, residual)
        before, squares = squares, dot(residual, residual)
        for i in range(len(way)):
            way[i] = residual[i] + squares / before * way[i]
