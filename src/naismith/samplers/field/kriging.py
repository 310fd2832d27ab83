"""Normal errors with one Gaussian process: work with the covariance of the sites' means.

That needs one factorisation where the general field needs three, and admits Vecchia's factor.
"""

import numpy as np

from naismith.approximation.basis import Basis
from naismith.arrays import Array
from naismith.model.model import Model
from naismith.model.terms.process import GaussianProcess
from naismith.numerics.elementary import LOG_ROOT_2PI
from naismith.samplers.field.marginal import Marginal, is_collapsible

_EMPTY = 1e-7  # the relative weight of a site whose rows have been left out


def is_kriging(model: Model) -> bool:
    is_process = [isinstance(term, GaussianProcess) for term in model.terms]
    return is_process == [True] and is_collapsible(model)


class Kriging(Marginal):
    def __init__(self, model: Model, basis: Basis) -> None:
        super().__init__(model)
        (process,) = model.terms
        assert isinstance(process, GaussianProcess)
        self.process, self.basis = process, basis
        self.origin = basis.conditional(model.spread)[0]
        z = model.x @ basis.transform
        columns = np.column_stack([z, model.design.y - model.offset - z @ self.origin])
        codes, weights = model.design.placements[0].codes, model.design.known**-2
        self.weights = np.bincount(codes, weights, process.size)
        self.weights[self.weights == 0] = _EMPTY * weights.min()
        sums = [np.bincount(codes, weights * column, process.size) for column in columns.T]
        self.means = np.column_stack(sums) / self.weights[:, None]
        within = columns - self.means[codes]
        self.within = (within.T * weights) @ within

    @property
    def work(self) -> float:
        return self.process.work + 50 * self.means.size

    def integrated(self, hyper: Array, rng: np.random.Generator | None) -> tuple[Array, Array]:
        basis, p, variances = self.basis, len(self.origin), self._noise_variances(hyper)
        grams, log_determinants = self.within / variances[:, None, None], np.empty(len(hyper))
        for k, (sd, range_) in enumerate(hyper[:, -2:]):
            factor = self.process.factor(sd, range_, variances[k] / self.weights)
            white = factor.whiten(self.means)
            grams[k] += white.T @ white
            log_determinants[k] = factor.log_determinant
        # The prior joins as rows of pseudo-data, and the last pivot is then the misfit.
        prior = np.column_stack([np.diag(basis.prior), basis.prior * (basis.centre - self.origin)])
        grams += prior.T @ prior
        usable = np.isfinite(log_determinants) & np.isfinite(grams).all(axis=(1, 2))
        grams[~usable] = np.eye(p + 1)
        sizes, axes = np.linalg.eigh(grams[:, :p, :p])
        shift = np.einsum("kij,ki->kj", axes, grams[:, :p, p]) / np.sqrt(sizes)
        misfit = grams[:, p, p] - (shift**2).sum(axis=1) + np.log(sizes).sum(axis=1)
        noise = self.process.size * np.log(variances) - np.log(self.weights).sum()
        constant = self.gaussian_constant(hyper, 0) + basis.log_determinant + p * LOG_ROOT_2PI
        log_likelihood = constant - 0.5 * (misfit + log_determinants - noise)
        shift += rng.standard_normal(shift.shape) if rng else 0
        u = self.origin + np.einsum("kij,kj->ki", axes, shift / np.sqrt(sizes))
        return u @ basis.transform.T, np.where(usable, log_likelihood, -np.inf)

    def observations(self, states: Array) -> tuple[Array, Array]:
        """Each site's mean residual from the fixed part, and its noise variance, draws by sites."""
        p = len(self.origin)
        u = states[:, :p] @ self.basis.inverse.T - self.origin
        variances = self._noise_variances(states[:, p:])
        return self.means[:, p] - u @ self.means[:, :p].T, variances[:, None] / self.weights

    def moments(self, states: Array) -> tuple[Array, Array]:
        """The mean and variance of the process at each site."""
        mean, variance = self.observations(states)
        last = len(self.model.parameters)
        for k, (sd, range_) in enumerate(states[:, last - 2 : last]):
            noise = variance[k].copy()
            factor = self.process.factor(sd, range_, noise)
            mean[k] -= noise * factor.solve(mean[k])
            variance[k] = noise * np.maximum(1 - noise * factor.precisions(), 1e-15)
        return mean, variance

    def complete(self, states: Array, rng: np.random.Generator) -> Array:
        """Matheron's rule: a draw from the prior, plus the kriged gap between it and the data."""
        fields, noises = self.observations(states)
        for field, noise, (sd, range_) in zip(fields, noises, states[:, -2:], strict=True):
            (prior,) = self.process.prior_draws(rng, np.array([sd]), np.array([range_]))
            field -= np.sqrt(noise) * rng.standard_normal(len(noise))
            field -= noise * self.process.factor(sd, range_, noise).solve(field - prior)
        return np.hstack([states, fields])

    def _noise_variances(self, hyper: Array) -> Array:
        return self.model.error_scales(hyper) ** 2
