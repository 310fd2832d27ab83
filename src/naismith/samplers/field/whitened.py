"""The joint posterior of a model with latent terms, in coordinates that leave it no funnels.

The field is whitened anew at each value of the hyperparameters, so it is as easy to move when a
latent sd is near zero as when the data pin every value. Coefficients whose priors are not Gaussian
stay outside the field, where their bounds can be transformed away.
"""

from dataclasses import replace

import numpy as np

from naismith.approximation.basis import Basis
from naismith.arrays import Array
from naismith.model.densities import constrain_all, pull_back
from naismith.samplers.field.correction import log_ratios_and_force
from naismith.samplers.field.field import Field, PseudoObservations
from naismith.samplers.field.hamiltonian import FieldApproximation
from naismith.samplers.field.tuning import Tuned
from naismith.samplers.nuts import Density

_STEP = 1e-4  # in posterior sds


class WhitenedField(Density):
    """A position is the hyperparameters, the coefficients outside the field, and ξ.

    The gradient is exact in the last two. A hyperparameter also moves the whitening, through a
    Cholesky factor, so its derivative is a central difference.
    """

    def __init__(self, tuned: Tuned, pilot: Array) -> None:
        """`pilot` holds some states from near the posterior."""
        whole, self.centre = tuned.approximation, tuned.centre
        self.model = model = whole.model
        self._is_outside = outside = np.array([not p.is_gaussian for p in model.coefficients], bool)
        self._held = np.median(pilot[:, : len(outside)], axis=0)[outside]
        self._table, self._x = model.table[: len(outside)][outside], model.x[:, outside]
        points = model.unconstrain(pilot)[:, : len(outside)][:, outside]
        self._middle, self._sds = np.median(points, axis=0), points.std(axis=0) + 1e-12
        self.approximation = self._holding_outside(whole) if outside.any() else whole
        self._ends = np.cumsum([len(self.centre.point), outside.sum()])
        self.size = int(self._ends[1] + self.approximation.field.pattern.size)
        moves = _STEP * np.eye(self._ends[0])
        self._moves = np.vstack([moves, -moves, np.zeros(self._ends[0])])

    def value_and_gradient(self, position: Array) -> tuple[float, Array]:
        hyper, outside, xi = np.split(position, self._ends)
        settings, values = self.approximation.scored(self._points(hyper + self._moves))
        w, point, log_prior = self._outside(outside)
        ratios, _, force, slopes = self._evaluated(settings, w, xi)
        values += ratios
        above, below = np.split(values[:-1], 2)
        owners = self.model.owners[self._is_outside]
        in_w = (slopes.reshape(-1, len(self._x))[owners] * self._x.T).sum(axis=1)
        in_outside = pull_back(self._table, np.arange(len(w)), point, in_w[None])[0] * self._sds
        gradient = np.concatenate([(above - below) / (2 * _STEP), in_outside, force - xi])
        return values[-1] + log_prior - 0.5 * xi @ xi, gradient

    def position_of(self, point: Array, rng: np.random.Generator) -> Array:
        hyper = point[len(point) - self._ends[0] :] - self.centre.point
        rest = rng.standard_normal(self.size - len(hyper))
        return np.append(np.linalg.solve(self.centre.factor, hyper), rest)

    def draws(
        self, positions: Array, whole: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        own, p = self.approximation, len(self._is_outside)
        hyper, outside, xis = np.split(positions, self._ends, axis=1)
        settings, _ = own.scored(self._points(hyper))
        w = np.array([self._outside(each)[0] for each in outside])
        fields = [self._evaluated(*each)[1] for each in zip(settings[:, None], w, xis, strict=True)]
        inside = own.field.draws(np.array(fields), settings[:, own.system.first_hyper :])
        draws = np.empty((len(positions), self.model.width))
        is_outside = np.append(self._is_outside, np.zeros(self.model.width - p, bool))
        draws[:, is_outside], draws[:, ~is_outside] = w, inside
        return draws[:, : len(self.model.parameters)], draws[whole]

    def _points(self, hyper: Array) -> Array:
        return self.centre.point + hyper @ self.centre.factor.T

    def _outside(self, position: Array) -> tuple[Array, Array, float]:
        """The values of the coefficients outside the field, their point, and its log prior."""
        point = (self._middle + self._sds * position)[None]
        w, log_priors = np.empty((2, *point.shape))
        constrain_all(self._table, point, False, w, log_priors)
        return w[0], point, float(log_priors.sum())

    def _evaluated(self, settings: Array, w: Array, xi: Array) -> tuple[Array, ...]:
        own, kernels, rest = (
            self.approximation,
            self.model.family.kernels,
            self.approximation.correction,
        )
        if len(w):
            offsets = own.field.offsets.copy()
            np.add.at(offsets, self.model.owners[self._is_outside], (self._x * (w - self._held)).T)
            rest = rest._replace(offsets=offsets.ravel())
        return log_ratios_and_force(
            kernels.log_likelihood, kernels.gradient, own.system, rest, settings, xi.copy()
        )

    def _holding_outside(self, whole: FieldApproximation) -> FieldApproximation:
        model, outside = self.model, self._is_outside
        held = replace(
            model,
            coefficients=tuple(p for p in model.coefficients if p.is_gaussian),
            base=model.base + model.mapping[:, outside] @ self._held,
            mapping=np.ascontiguousarray(model.mapping[:, ~outside]),
        )
        field, pseudo = Field(held, Basis.of(held)), whole.pseudo
        moved = pseudo.natural_mean - pseudo.precision * (field.offsets - whole.field.offsets)
        return FieldApproximation(field, PseudoObservations(pseudo.precision, moved))
