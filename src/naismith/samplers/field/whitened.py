"""The joint posterior of a model with latent terms, in coordinates that leave it no funnels.

The field is whitened anew at each value of the hyperparameters, so it is as easy to move when a
latent sd is near zero as when the data pin every value. Coefficients with bounds stay outside the
field, where the bounds can be transformed away, and the whitening is conditional on them.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from naismith.approximation.basis import Basis
from naismith.approximation.chart import Chart
from naismith.arrays import Array
from naismith.model.densities import constrain_all, pull_back
from naismith.samplers.field.field import Field, PseudoObservations
from naismith.samplers.field.hamiltonian import FieldApproximation
from naismith.samplers.field.outside import Outside, fields_at, log_ratios_and_gradients
from naismith.samplers.nuts import Density

_STEP = 1e-3  # in posterior sds


class WhitenedField(Density):
    """A position is the coefficients outside the field, the hyperparameters, and ξ.

    The gradient is exact in ξ, and in those coefficients unless a process is in parts.
    A hyperparameter also moves the whitening, so its derivative is a central difference. Such
    errors cannot bias the draws: a trajectory's points are weighed by the exact density.
    """

    def __init__(self, whole: FieldApproximation, pilot: Array) -> None:
        """`pilot` holds some states from near the posterior."""
        self.model = model = whole.model
        p = len(model.coefficients)
        self._is_outside = outside = np.isin(np.arange(p), model.bounded)
        self._held = np.median(pilot[:, :p], axis=0)[outside]
        self._table, self._columns = model.table[:p][outside], np.arange(outside.sum())
        self._charted = np.append(np.flatnonzero(outside), np.arange(p, len(model.free)))
        points = model.unconstrain(pilot)[:, self._charted]
        self.chart = Chart.fitted(points, np.ones(len(points)))
        self.approximation = self._holding_outside(whole) if outside.any() else whole
        self._outside = self._coupling()
        self.size = len(self._charted) + self.approximation.field.pattern.size
        self._steps = _STEP * self.chart.sds[len(self._held) :]
        moves = np.diag(self._steps)
        self._moves = np.vstack([moves, -moves, np.zeros(len(moves))])

    def value_and_gradient(self, position: Array) -> tuple[float, Array]:
        own, kernels, count = self.approximation, self.model.family.kernels, len(self._steps)
        charted, xi = position[: len(self._charted)], position[len(self._charted) :]
        outside, hyper, w, log_priors = self._split(charted[None])
        settings, values = own.scored(hyper + self._moves)
        ratios, in_xi, in_w = log_ratios_and_gradients(
            *(kernels.log_likelihood, kernels.gradient, own.system, own.correction),
            *(self._outside, settings, w[0] - self._held, xi),
        )
        values += ratios
        in_outside = pull_back(self._table, self._columns, outside, in_w[None])[0]
        in_hyper = (values[:count] - values[count:-1]) / (2 * self._steps)
        value = values[-1] + log_priors.sum() - 0.5 * xi @ xi
        value, gradient = self.chart.pull_back(charted, value, np.append(in_outside, in_hyper))
        return value, np.concatenate([gradient, in_xi])

    def position_of(self, point: Array, rng: np.random.Generator) -> Array:
        start = self.chart.points(rng.standard_normal(len(self._charted)))
        start[len(self._held) :] = point[len(point) - len(self._steps) :]
        return np.append(self.chart.position(start), rng.standard_normal(self.size - len(start)))

    def draws(
        self, positions: Array, whole: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        own, p = self.approximation, len(self._is_outside)
        _, hyper, w, _ = self._split(positions[:, : len(self._charted)])
        settings, xis = own.scored(hyper)[0], positions[:, len(self._charted) :].copy()
        fields = fields_at(own.system, self._outside, settings, w - self._held, xis)
        inside = own.field.draws(fields, settings[:, own.system.first_hyper :])
        draws = np.empty((len(positions), self.model.width))
        is_outside = np.append(self._is_outside, np.zeros(self.model.width - p, bool))
        draws[:, is_outside], draws[:, ~is_outside] = w, inside
        return draws[:, : len(self.model.parameters)], draws[whole]

    def _split(self, charted: Array) -> tuple[Array, Array, Array, Array]:
        """The points of the outside coefficients and of the hyperparameters, and then the values
        and log priors of those coefficients. Each has a row for each position."""
        points = self.chart.points(charted)
        outside = points[:, : len(self._held)].copy()
        w, log_priors = np.empty(outside.shape), np.empty(outside.shape)
        constrain_all(self._table, outside, False, w, log_priors)
        return outside, points[:, len(self._held) :], w, log_priors

    def _coupling(self) -> Outside:
        model, field = self.model, self.approximation.field
        precision, columns = self.approximation.pseudo.precision, np.flatnonzero(self._is_outside)
        effects = np.zeros((len(columns), *precision.shape))
        effects[self._columns, model.owners[columns]] = model.x[:, columns].T
        systems = (field.system(PseudoObservations(precision, precision * x)) for x in effects)
        natural_means = np.array([system.data_natural_mean for system in systems])
        return Outside(
            effects.reshape(-1, precision.size), natural_means.reshape(-1, field.pattern.size)
        )

    def _holding_outside(self, whole: FieldApproximation) -> FieldApproximation:
        model, outside = self.model, self._is_outside
        held = replace(
            model,
            coefficients=tuple(compress(model.coefficients, ~outside)),
            base=model.base + model.mapping[:, outside] @ self._held,
            mapping=np.ascontiguousarray(model.mapping[:, ~outside]),
        )
        field, pseudo = Field(held, Basis.of(held)), whole.pseudo
        moved = pseudo.natural_mean - pseudo.precision * (field.offsets - whole.field.offsets)
        return FieldApproximation(field, replace(pseudo, natural_mean=moved))
