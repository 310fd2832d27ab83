"""Gibbs sampling for the logit link, through Pólya-Gamma precisions (Polson et al. 2013)."""

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval
from polyagamma import random_polyagamma
from scipy import special

from naismith.approximation.basis import Basis
from naismith.arrays import Array, blocks
from naismith.model.model import Model
from naismith.numerics.compiled import compiled
from naismith.samplers.base import Sampler
from naismith.samplers.conditionals import slice_coefficients
from naismith.samplers.gaussian import draw_weighted
from naismith.samplers.gibbs import slice_directions

# The library's draws go wrong for large |η|. There the law is inverse Gaussian to all digits.
_LARGE = 40.0
_MANY_TRIALS = _TERMS = 200
# For the series' tail: Σ (k - ½)^-2j over k past `_TERMS`, for j from 1.
_TAIL_SUMS = special.zeta(np.arange(2, 16, 2), _TERMS + 0.5)


def draw_precisions(trials: Array, eta: Array, rng: np.random.Generator) -> Array:
    """PG(trials, eta) for each row.

    Devroye's is the library's one exact method, and its cost grows with the trials.
    """
    size = np.abs(eta)
    if size.max() >= _LARGE:
        far = rng.wald(trials / (2 * np.maximum(size, _LARGE)), trials**2 / 4)
        return np.where(size < _LARGE, draw_precisions(trials, size * (size < _LARGE), rng), far)
    is_many = trials > _MANY_TRIALS
    few = np.where(is_many, 1, trials)
    found = random_polyagamma(few, size, method="devroye", disable_checks=True, random_state=rng)
    if is_many.any():
        found[is_many] = _by_series(trials[is_many], size[is_many], rng)
    return found


def _by_series(trials: Array, size: Array, rng: np.random.Generator) -> Array:
    """The defining sum of Gamma variables. One more, of the same mean and variance, stands for
    the terms past `_TERMS`, which hold under 1e-7 of the third cumulant."""
    shift = (size / (2 * np.pi)) ** 2
    total = np.zeros(len(size))
    for terms in blocks(_TERMS, len(size)):
        divisors = (np.arange(_TERMS)[terms, None] + 0.5) ** 2 + shift
        total += (rng.standard_gamma(trials, divisors.shape) / divisors).sum(axis=0)
    mean = polyval(-shift, _TAIL_SUMS)
    variance = polyval(-shift, polyder(_TAIL_SUMS))
    return (total + rng.gamma(trials * mean**2 / variance, variance / mean)) / (2 * np.pi**2)


class PolyaGamma(Sampler):
    method = "polya_gamma"
    default_warmup = 1000

    def __init__(self, model: Model, basis: Basis) -> None:
        self.model, self.basis, self.terms = model, basis, basis.terms
        self.zt = np.ascontiguousarray((model.x @ basis.transform).T)
        self.directions = slice_directions(model, basis)
        self.effects = np.ascontiguousarray(self.directions[:, :-1] @ model.x.T)

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Array:
        w = self.model.constrain(point[None])[0][0]
        self.draw(w, np.empty((warmup, len(w))), rng)
        return w

    def draw(self, position: Array, states: Array, rng: np.random.Generator) -> None:
        model, trials = self.model, self.model.design.known
        excess = model.design.y - trials / 2
        for state in states:
            eta = model.x @ position
            precisions = draw_precisions(trials, eta + model.offset, rng)
            working = excess / precisions - model.offset
            if len(self.directions):
                slice_coefficients(
                    model.table,
                    self.directions,
                    self.effects,
                    working,
                    precisions,
                    position,
                    eta,
                    rng,
                )
            else:
                noise = rng.standard_normal(len(position))
                position[:] = self.basis.transform @ _weighted(
                    self.zt, working, precisions, self.terms, noise
                )
            state[:] = position


@compiled
def _weighted(zt: Array, y: Array, weights: Array, terms: Array, noise: Array) -> Array:
    u = np.empty(len(zt))
    draw_weighted(zt, y, weights, terms, u, np.empty((len(u), len(u))), noise)
    return u
