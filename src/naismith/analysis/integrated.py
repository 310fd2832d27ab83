"""The likelihood of the parameters alone, with the latent values integrated out."""

import numpy as np

from naismith.arrays import Array
from naismith.model.model import Model
from naismith.model.target import Target
from naismith.samplers.field.conditional import integrate
from naismith.samplers.field.field import Field, PseudoObservations
from naismith.samplers.field.kriging import Kriging


def integrated_log_likelihood(model: Model, target: Target | None, states: Array) -> Array:
    """log p(y | coefficients, hyperparameters) under Normal errors, up to a constant."""
    hyper = states[:, len(model.coefficients) :]
    variances = model.error_scales(hyper) ** 2
    if isinstance(target, Kriging):
        found = _of_process(target, states, variances)
    else:
        found = _of_field(model, states, variances)
    return found - 0.5 * len(model.x) * np.log(variances)


def _of_process(target: Kriging, states: Array, variances: Array) -> Array:
    """The sites' means are jointly Normal, and the rows scatter independently about them."""
    found = np.empty(len(states))
    for k, (state, variance) in enumerate(zip(states, variances, strict=True)):
        means, noise = target.observations(state[None])
        factor = target.process.factor(state[-2], state[-1], noise[0])
        slopes = np.append(target.origin - target.basis.inverse @ state[: len(target.origin)], 1)
        squares = (factor.whiten(means.T) ** 2).sum() + slopes @ target.within @ slopes / variance
        found[k] = -0.5 * (squares + factor.log_determinant - np.log(noise).sum())
    return found


def _of_field(model: Model, states: Array, variances: Array) -> Array:
    field, weights = Field(model, None, with_dense_terms=True), model.design.known**-2
    settings, found = field.settings(states[:, len(model.coefficients) :])
    mass, unused, rng = np.empty(1), np.empty((1, 0)), np.random.default_rng(0)
    for k, variance in enumerate(variances):
        residuals = model.design.y - model.eta(states[[k]])[0]
        system = field.system(PseudoObservations(weights[None], (weights * residuals)[None]))
        integrate(system, settings[[k]], 0.0, mass, unused, rng)
        found[k] += mass[0] - 0.5 * weights @ residuals**2 / variance
    return found
