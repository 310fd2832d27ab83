"""The exact posterior of the field, as its Gaussian approximation times a correction.

The correction is the true likelihood and prior over their Gaussian stand-ins. In the whitened
field ξ, the approximation is a standard Normal.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.linalg.cholesky import solve_forward
from naismith.model import densities
from naismith.numerics.compiled import compiled, inlined
from naismith.samplers.field.conditional import (
    Conditional,
    FieldDesign,
    System,
    colour,
    condition,
    dot,
    project,
    workspace,
)


class OddPriors(NamedTuple):
    """The coefficients whose priors are not Gaussian."""

    table: Array
    loadings: Array  # their values, as linear functions of the field's last variables
    origins: Array
    means: Array  # of their Gaussian stand-ins
    inverse_sds: Array


class Correction(NamedTuple):
    """Each array over rows has those of every linear predictor, one after another."""

    data: Array
    offsets: Array
    design: FieldDesign
    precision: Array  # of the pseudo-observations
    natural_mean: Array
    priors: OddPriors


@compiled
def predict(rest: Correction, x: Array, eta: Array) -> None:
    """Fill the linear predictors at the field x."""
    z, n = rest.design, rest.data.shape[1]
    for i in range(len(eta)):
        eta[i] = rest.offsets[i]
    for a in range(len(z.owners)):
        start = np.uint64(z.owners[a] * n)
        for i in range(np.uint64(n)):
            eta[start + i] += z.loadings[a, i] * x[z.variables[a, i]]
    for j in range(len(z.dense)):
        start, value = np.uint64(z.dense_owners[j] * n), x[len(x) - len(z.dense) + j]
        for i in range(np.uint64(n)):
            eta[start + i] += value * z.dense[j, i]


@inlined
def _odd_coefficient(priors: OddPriors, j: int, x: Array) -> float:
    return priors.origins[j] + dot(priors.loadings[j], x[len(x) - priors.loadings.shape[1] :])


@compiled
def log_correction(
    log_likelihood: Any, system: System, rest: Correction, setting: Array, x: Array, eta: Array
) -> float:
    pseudo, priors = 0.0, rest.priors
    for i in range(len(eta)):
        change = eta[i] - rest.offsets[i]
        pseudo += change * (rest.natural_mean[i] - 0.5 * rest.precision[i] * change)
    found = log_likelihood(rest.data, eta, setting[system.first_hyper :]) - setting[0] * pseudo
    for j in range(len(priors.table)):
        w = _odd_coefficient(priors, j, x)
        is_rate = priors.table[j, densities.POWER] == densities.LOGARITHM
        found += densities.log_prior(priors.table, j, math.exp(w) if is_rate else w) + is_rate * w
        found += 0.5 * ((w - priors.means[j]) * priors.inverse_sds[j]) ** 2
    return found if math.isfinite(found) else -np.inf


@compiled
def fill_force(
    gradient: Any,
    system: System,
    rest: Correction,
    setting: Array,
    given: Conditional,
    x: Array,
    eta: Array,
    slopes: Array,
    force: Array,
) -> None:
    """The log correction's gradient: `slopes` in the linear predictors, and `force` in ξ."""
    z, priors, n = rest.design, rest.priors, rest.data.shape[1]
    gradient(rest.data, eta, setting[system.first_hyper :], slopes)
    unit = setting[0]
    for i in range(len(eta)):
        slopes[i] -= unit * (rest.natural_mean[i] - rest.precision[i] * (eta[i] - rest.offsets[i]))
    force.fill(0.0)
    for a in range(len(z.owners)):
        start = np.uint64(z.owners[a] * n)
        for i in range(np.uint64(n)):
            force[z.variables[a, i]] += z.loadings[a, i] * slopes[start + i]
    for j in range(len(z.dense)):
        force[len(x) - len(z.dense) + j] = dot(z.dense[j], slopes[z.dense_owners[j] * n :])
    for j in range(len(priors.table)):
        w, count = _odd_coefficient(priors, j, x), priors.loadings.shape[1]
        if priors.table[j, densities.POWER] == densities.LOGARITHM:
            slope = 1 + math.exp(w) * densities.log_prior_derivative(priors.table, j, math.exp(w))
        else:
            slope = densities.log_prior_derivative(priors.table, j, w)
        slope += (w - priors.means[j]) * priors.inverse_sds[j] ** 2
        for k in range(count if math.isfinite(slope) else 0):
            force[len(x) - count + k] += slope * priors.loadings[j, k]
    solve_forward(system.pattern, given.factor, force)
    project(given.normals, force)


@compiled
def log_ratios(
    log_likelihood: Any, system: System, rest: Correction, settings: Array, xis: Array
) -> Array:
    """Each setting's log mass plus its log correction, averaged over some values of ξ."""
    given, x, eta = workspace(system), np.empty(xis.shape[1]), np.empty(len(rest.offsets))
    found = np.empty(len(settings))
    for k in range(len(settings)):
        found[k] = condition(system, settings[k], given)
        for xi in xis:
            colour(system.pattern, given, xi, x, 0)
            predict(rest, x, eta)
            found[k] += log_correction(log_likelihood, system, rest, settings[k], x, eta) / len(xis)
    return found


@compiled
def log_ratios_and_force(
    log_likelihood: Any,
    gradient: Any,
    system: System,
    rest: Correction,
    settings: Array,
    xi: Array,
) -> tuple[Array, Array, Array, Array]:
    """Each setting's log ratio at ξ. Then, at the last one: the field, the log correction's
    gradient in ξ, and the log-likelihood's in the linear predictors."""
    given, found = workspace(system), np.empty(len(settings))
    x, force = np.empty(len(xi)), np.empty(len(xi))
    eta, slopes = np.empty(len(rest.offsets)), np.empty(len(rest.offsets))
    for k in range(len(settings)):
        found[k] = condition(system, settings[k], given)
        colour(system.pattern, given, xi, x, 0)
        predict(rest, x, eta)
        found[k] += log_correction(log_likelihood, system, rest, settings[k], x, eta)
    fill_force(gradient, system, rest, settings[-1], given, x, eta, slopes, force)
    gradient(rest.data, eta, settings[-1, system.first_hyper :], slopes)
    return found, x, force, slopes
