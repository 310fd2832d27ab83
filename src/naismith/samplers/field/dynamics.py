"""Moves in the whitened field ξ, where the posterior is a standard Normal times a *remainder*.

The remainder is the true likelihood and prior over their Gaussian stand-ins. The Normal part of
the dynamics is an exact rotation (Shahbaba et al. 2014), so only the remainder limits the step.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.model import densities
from naismith.model.cholesky import solve_forward
from naismith.model.compiled import compiled, inlined
from naismith.samplers.field.conditional import (
    Conditional,
    System,
    colour,
    condition,
    dot,
    project,
    workspace,
)

TARGET_ACCEPTANCE = 0.8
_LEAST_STEP, _MOST_STEP = 0.01, 1.0


class Remainder(NamedTuple):
    y: Array
    known: Array
    offset: Array
    zt: Array
    variables: Array  # blocks by rows: the variable that each row loads on
    weights: Array
    pulls: Array
    first_hyper: int  # in a setting
    # The coefficients whose priors are not Gaussian: their priors, their values as linear
    # functions of the field's last variables, and the means and inverse sds of their stand-ins.
    table: Array
    loadings: Array
    origins: Array
    means: Array
    roots: Array


class Chain(NamedTuple):
    setting: Array
    xi: Array
    scalars: Array


# In `Chain.scalars`: the part of the log ratio that depends only on the setting, and the step.
BASE, STEP = range(2)


@compiled
def _predict(rest: Remainder, x: Array, eta: Array) -> None:
    first = len(x) - len(rest.zt)
    for i in range(len(eta)):
        eta[i] = rest.offset[i]
    for block in range(len(rest.variables)):
        for i in range(len(eta)):
            eta[i] += x[rest.variables[block, i]]
    for j in range(len(rest.zt)):
        value = x[first + j]
        for i in range(len(eta)):
            eta[i] += value * rest.zt[j, i]


@inlined
def _prior_remainder(rest: Remainder, j: int, w: float) -> float:
    is_rate = rest.table[j, densities.POWER] == densities.LOGARITHM
    prior = densities.log_prior(rest.table, j, math.exp(w) if is_rate else w) + is_rate * w
    return prior + 0.5 * ((w - rest.means[j]) * rest.roots[j]) ** 2


@compiled
def _log_remainder(total: Any, rest: Remainder, setting: Array, x: Array, eta: Array) -> float:
    sites = 0.0
    for i in range(len(eta)):
        change = eta[i] - rest.offset[i]
        sites += change * (rest.pulls[i] - 0.5 * rest.weights[i] * change)
    found = total(rest.y, rest.known, eta, setting[rest.first_hyper :]) - setting[0] * sites
    for j in range(len(rest.table)):
        w = rest.origins[j] + dot(rest.loadings[j], x[len(x) - len(rest.zt) :])
        found += _prior_remainder(rest, j, w)
    return found if math.isfinite(found) else -np.inf


@compiled
def _force(
    scores: Any,
    system: System,
    rest: Remainder,
    setting: Array,
    given: Conditional,
    x: Array,
    eta: Array,
    slopes: Array,
    force: Array,
) -> None:
    """The remainder's gradient in ξ."""
    first = len(x) - len(rest.zt)
    scores(rest.y, rest.known, eta, setting[rest.first_hyper :], slopes)
    for i in range(len(eta)):
        slopes[i] -= setting[0] * (rest.pulls[i] - rest.weights[i] * (eta[i] - rest.offset[i]))
    force.fill(0.0)
    for block in range(len(rest.variables)):
        for i in range(len(eta)):
            force[rest.variables[block, i]] += slopes[i]
    for j in range(len(rest.zt)):
        force[first + j] = dot(rest.zt[j], slopes)
    for j in range(len(rest.table)):
        w = rest.origins[j] + dot(rest.loadings[j], x[first:])
        nudge = 1e-7 * (abs(w) + 1 / (rest.roots[j] or 1.0))
        slope = (_prior_remainder(rest, j, w + nudge) - _prior_remainder(rest, j, w - nudge)) / (
            2 * nudge
        )
        for k in range(len(rest.zt) if math.isfinite(slope) else 0):
            force[first + k] += slope * rest.loadings[j, k]
    solve_forward(system.pattern, given.factor, force)
    project(given.normals, force)


@compiled
def log_ratios(total: Any, system: System, rest: Remainder, settings: Array, xis: Array) -> Array:
    """Each setting's log mass plus its remainder, averaged over some values of ξ."""
    given, x, eta = workspace(system), np.empty(xis.shape[1]), np.empty(len(rest.y))
    found = np.empty(len(settings))
    for k in range(len(settings)):
        found[k] = condition(system, settings[k], given)
        for xi in xis:
            colour(system.pattern, given, xi, x, 0)
            _predict(rest, x, eta)
            found[k] += _log_remainder(total, rest, settings[k], x, eta) / len(xis)
    return found


@compiled
def sweeps(
    total: Any,
    scores: Any,
    system: System,
    rest: Remainder,
    chain: Chain,
    proposals: Array,
    bases: Array,
    temper: float,
    adapt: bool,
    trace: Array,
    kept: Array,
    rng: np.random.Generator,
) -> None:
    """Each sweep offers a new setting at the same ξ, if there are proposals, and then moves ξ.

    The target is the proposal's density times the log ratio's exponential to the power `temper`.
    A row of `trace` is the coefficients' variables, the setting and the log ratio.
    `kept` gets the whole field and the setting, at evenly spaced sweeps.
    """
    setting, xi, scalars = chain
    size, p = len(xi), len(rest.zt)
    given, offered = workspace(system), workspace(system)
    x, new_x, new_xi = np.empty(size), np.empty(size), np.empty(size)
    velocity, force = np.empty(size), np.empty(size)
    eta, new_eta, slopes = np.empty(len(rest.y)), np.empty(len(rest.y)), np.empty(len(rest.y))
    mass = condition(system, setting, given)
    colour(system.pattern, given, xi, x, 0)
    _predict(rest, x, eta)
    remainder, stored = _log_remainder(total, rest, setting, x, eta), 0

    for draw in range(len(trace)):
        if len(proposals):
            new_mass = condition(system, proposals[draw], offered)
            colour(system.pattern, offered, xi, new_x, 0)
            _predict(rest, new_x, new_eta)
            new = _log_remainder(total, rest, proposals[draw], new_x, new_eta)
            gain = bases[draw] + new_mass + new - (scalars[BASE] + mass + remainder)
            if temper * gain > -rng.standard_exponential():
                given, offered, x, new_x, eta, new_eta = offered, given, new_x, x, new_eta, eta
                mass, remainder, scalars[BASE] = new_mass, new, bases[draw]
                for j in range(len(setting)):
                    setting[j] = proposals[draw, j]

        # A quarter turn would give an independent draw from the Normal part.
        angle = 0.5 * math.pi * (0.7 + 0.5 * rng.random())
        # Now and then a much shorter step gets through the stiff parts of the tails.
        steps = math.ceil(
            angle / (scalars[STEP] * min(0.1 + 2.5 * rng.random(), 0.8 + 0.5 * rng.random()))
        )
        cos, sin, kick = math.cos(angle / steps), math.sin(angle / steps), temper * angle / steps
        for i in range(size):
            velocity[i], new_xi[i] = rng.standard_normal(), xi[i]
        energy = 0.5 * (dot(velocity, velocity) + dot(xi, xi)) - temper * remainder
        _force(scores, system, rest, setting, given, x, eta, slopes, force)
        for _ in range(steps):
            for i in range(size):
                pushed = velocity[i] + 0.5 * kick * force[i]
                new_xi[i], velocity[i] = (
                    cos * new_xi[i] + sin * pushed,
                    cos * pushed - sin * new_xi[i],
                )
            colour(system.pattern, given, new_xi, new_x, 0)
            _predict(rest, new_x, new_eta)
            _force(scores, system, rest, setting, given, new_x, new_eta, slopes, force)
            for i in range(size):
                velocity[i] += 0.5 * kick * force[i]
        new = _log_remainder(total, rest, setting, new_x, new_eta)
        gain = energy - 0.5 * (dot(velocity, velocity) + dot(new_xi, new_xi)) + temper * new
        accepted = gain > -rng.standard_exponential()
        if accepted:
            x, new_x, eta, new_eta, remainder = new_x, x, new_eta, eta, new
            for i in range(size):
                xi[i] = new_xi[i]
        if adapt:
            change = math.exp((accepted - TARGET_ACCEPTANCE) / (1 + draw / 10) ** 0.6)
            scalars[STEP] = min(max(scalars[STEP] * change, _LEAST_STEP), _MOST_STEP)

        for j in range(p + len(setting)):
            trace[draw, j] = x[size - p + j] if j < p else setting[j - p]
        trace[draw, -1] = scalars[BASE] + mass + remainder
        if (draw + 1) * len(kept) >= (stored + 1) * len(trace):
            for j in range(kept.shape[1]):
                kept[stored, j] = x[j] if j < size else setting[j - size]
            stored += 1
