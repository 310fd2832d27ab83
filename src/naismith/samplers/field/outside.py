"""The log ratio and its gradient for NUTS, with bounded coefficients held outside the field."""

from typing import Any, NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.linalg.cholesky import solve_back
from naismith.linalg.vectors import add_multiple, dot
from naismith.numerics.compiled import compiled, inlined
from naismith.samplers.field.conditional import colour, condition
from naismith.samplers.field.correction import Correction, fill_force, log_correction, predict
from naismith.samplers.field.system import (
    System,
    mean_weight,
    stretch,
    with_data,
    workspace,
)


class Outside(NamedTuple):
    """What a unit of each coefficient that is held outside the field adds to the linear
    predictors, and takes from the field's natural mean."""

    effects: Array
    natural_means: Array


@inlined
def _shifted(values: Array, lines: Array, amounts: Array) -> Array:
    found = values.copy()
    for j in range(len(amounts)):
        add_multiple(amounts[j], lines[j], found)
    return found


@inlined
def _system_given(system: System, outside: Outside, changes: Array) -> System:
    mean = _shifted(system.data_natural_mean, outside.natural_means, -changes)
    return with_data(system, system.data_precision, mean)


@compiled
def fields_at(
    system: System, outside: Outside, settings: Array, changes: Array, xis: Array
) -> Array:
    """The field at each row of settings, of changes to the outside coefficients, and of ξ."""
    given, fields = workspace(system), np.empty(xis.shape)
    for k in range(len(settings)):
        condition(_system_given(system, outside, changes[k]), settings[k], given)
        colour(system.pattern, given, xis[k], fields[k], 0)
    return fields


@compiled
def log_ratios_and_gradients(
    log_likelihood: Any,
    gradient: Any,
    system: System,
    rest: Correction,
    outside: Outside,
    settings: Array,
    changes: Array,
    xi: Array,
) -> tuple[Array, Array, Array]:
    """Each setting's log ratio at ξ, with the outside coefficients changed. Then, at the last
    setting, the gradient of that ratio less |ξ|² / 2: in ξ, and in those coefficients."""
    system, offsets = _system_given(system, outside, changes), rest.offsets
    moved = _shifted(offsets, outside.effects, changes)
    natural_mean = rest.natural_mean - rest.precision * (moved - offsets)
    rest = Correction(rest.data, moved, rest.design, rest.precision, natural_mean, rest.priors)
    given, found = workspace(system), np.empty(len(settings))
    x, force, in_changes = np.empty(len(xi)), np.empty(len(xi)), np.empty(len(changes))
    eta, slopes = np.empty(len(offsets)), np.empty(len(offsets))
    for k in range(len(settings)):
        found[k] = condition(system, settings[k], given)
        colour(system.pattern, given, xi, x, 0)
        predict(rest, x, eta)
        found[k] += log_correction(log_likelihood, system, rest, settings[k], given, xi, x, eta)
    fill_force(gradient, system, rest, settings[-1], given, xi, x, eta, slopes, force)
    for i in range(len(xi)):
        x[i] = force[i] = force[i] - xi[i]
    if len(changes):  # a coefficient moves the predictors itself, and through the field's mean
        gradient(rest.data, eta, settings[-1, system.first_hyper :], slopes)
        stretch(given.normals, given.scales, x)
        solve_back(system.pattern, given.factor, x, 0)
        for j in range(len(changes)):
            through = mean_weight(system, settings[-1]) * dot(outside.natural_means[j], x)
            in_changes[j] = dot(outside.effects[j], slopes) - through
    return found, force, in_changes
