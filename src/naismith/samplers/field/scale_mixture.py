"""Student-t errors where nearly every row has a latent value, or a coefficient, of its own.

A row can then be fitted by the field or written off as an outlier, and no fixed pseudo-observation
suits both. Given the mixing precisions z the model is exactly Gaussian, so the hyperparameters
move with the field integrated out.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naismith.approximation.mixture import Mixture
from naismith.arrays import Array
from naismith.model.model import Model
from naismith.numerics.compiled import compiled
from naismith.numerics.elementary import LOG_ROOT_2PI
from naismith.samplers.base import Thinning
from naismith.samplers.conditionals import slice_tail
from naismith.samplers.field.correction import odd_log_ratio
from naismith.samplers.field.field import Field
from naismith.samplers.field.hamiltonian import FieldApproximation
from naismith.samplers.field.precisions import Rows, draw_given, iterate
from naismith.samplers.field.tuning import Tuned, fitted_mixture

_PILOT_WORK = 1e10
_RUN_WORK, _LEAST_RUN, _MOST_RUN = 4e6, 4, 20  # a run is long enough to repay its set-up


def is_saturated(model: Model) -> bool:
    """Whether most rows can be fitted exactly, which gives the joint density spikes at σ = 0."""
    (n, p), family = model.x.shape, model.family
    is_wide = 2 * p > n + 1 and bool(family.scale) and model.has_gaussian_priors
    has_many_values = any(term.size > (0.7 if term.is_dense else 0.4) * n for term in model.terms)
    return bool(family.tail) and not model.parts and (is_wide or has_many_values)


@dataclass
class Position:
    point: Array  # of the hyperparameters
    field: Array
    errors: Array  # in units of their scale
    kept: Array  # whole draws, from all of the chain so far


class ScaleMixture(Thinning):
    """Iterations come in compiled runs. Before each, ν is drawn with z integrated out. The run's
    first offer is a local move, and the rest are independent of the chain."""

    method = "scale_mixture"
    default_warmup = 200

    def __init__(self, space: FieldApproximation, mixture: Mixture, most_kept: int = 0) -> None:
        """`space` lends its field and its coordinates; its pseudo-observations are not used."""
        self.space, self.mixture, self.most_kept = space, mixture, most_kept
        self.model, self.proposal = (model := space.model), mixture.defended()
        assert model.family.tail
        self._nu, field = model.position(model.family.tail), space.field
        self.size = field.pattern.size
        self._rows = Rows(
            *(field.design, field.positions, model.design.y - field.offsets[0]),
            *(model.design.known**-2.0, space.system.first_hyper + self._nu),
        )
        self._run = int(np.clip(_RUN_WORK / iteration_work(field), _LEAST_RUN, _MOST_RUN))
        self._centre = np.median(mixture.draw(200, np.random.default_rng(0)), axis=0)

    @classmethod
    def tuned(cls, start: Tuned, rng: np.random.Generator) -> "ScaleMixture":
        sampler, space = cls(start.approximation, start.mixture), start.approximation
        position = sampler.start(start.centre.point, 50, rng)
        count = int(np.clip(_PILOT_WORK / space.work, 150, 1000))
        states, seen = np.empty((count, len(sampler.model.parameters))), []
        for components in (1, 2, 3):
            sampler.draw(position, states, rng)
            seen.append(space.unconstrain(states, rng))
            mixture = fitted_mixture(sampler.mixture, space, np.vstack(seen), components)
            sampler = cls(space, mixture)
        return sampler

    def position_at(self, point: Array, field: Array) -> Position:
        model, hyper = self.model, self.space.constrain(point[None])[0]
        eta = model.eta(self.space.field.draws(field[None], hyper))[0]
        errors = (model.design.y - eta) / (model.error_scales(hyper) * model.design.known)
        return Position(point.copy(), field.copy(), errors, np.empty((0, model.width)))

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Position:
        (field,), _ = self._given(point[None], np.ones((1, len(self.model.x))), rng)
        position = self.position_at(point, field)
        self.draw(position, np.empty((warmup, len(self.model.parameters))), rng)
        return replace(position, kept=position.kept[:0])

    def advance(
        self, position: Position, is_kept: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        draws = self.space.field.draws(*self._iterations(position, len(is_kept), rng))
        return draws[:, : len(self.model.parameters)], draws[is_kept]

    def log_joint(
        self, points: Array, z: Array, rng: np.random.Generator, draws: Array | None = None
    ) -> Array:
        """log p(y, hyperparameters | z) for each row of points and of precisions.

        Priors that are not Gaussian add their remainder, at `draws` or else at fresh ones.
        """
        space, (fields, found) = self.space, self._given(points, z, rng)
        if draws is not None:
            basis = space.field.basis
            assert basis
            fields = draws[:, : len(basis.inverse)] @ basis.inverse.T - space.field.origin
        if not self.model.has_gaussian_priors:
            found += [odd_log_ratio(space.correction.priors, x) for x in fields]
        return np.where(np.isfinite(found), found, -np.inf)

    def _given(self, points: Array, z: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draws of the field, and the log joint densities under the priors' stand-ins."""
        settings, constants = self.space.scored(points)
        fields, found = draw_given(self.space.system, self._rows, settings, z.copy(), rng)
        return fields, found + constants - self.model.log_base_measure - z.shape[1] * LOG_ROOT_2PI

    def _iterations(
        self, position: Position, count: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The field and the hyperparameters at each of `count` iterations."""
        space, first = self.space, self.space.system.first_hyper
        points = rng.permutation(self.proposal.draw(count + 1, rng))
        settings, log_weights = space.scored(points)
        log_weights -= self.proposal.log_density(points)
        fields = np.empty((count, len(position.field)))
        hyper = np.empty((count, settings.shape[1] - first))
        for start in range(0, count, self._run):
            # The current point and the local offer overwrite the run's first two independent ones.
            run, ends = slice(start, start + self._run + 1), slice(start, start + 2)
            self._draw_tail(position, rng)
            local, bias = self._local_offer(position.point, points[start + 1], rng)
            points[ends] = position.point, local
            settings[ends], log_weights[ends] = space.scored(points[ends])
            here, there = log_proposals = self.proposal.log_density(points[ends])
            log_weights[ends] -= log_proposals
            chosen = start + iterate(
                *(space.system, self._rows, space.correction, settings[run], log_weights[run]),
                *(bias + there - here, position.field, position.errors, fields[start:], rng),
            )
            position.point = points[chosen[-1]].copy()
            hyper[start : start + self._run] = settings[chosen, first:]
        return fields, hyper

    def _local_offer(
        self, point: Array, spare: Array, rng: np.random.Generator
    ) -> tuple[Array, float]:
        """A point, and the log of the odds of the way back. `spare` is a draw of the proposal."""
        if rng.random() < 0.5 or not len(point):  # a symmetric step, of the posterior's shape
            return point + rng.uniform(-1, 1) * (spare - self._centre), 0.0
        # σ can have a long tail that pilots miss, so the first coordinate leaps by a Cauchy.
        moved, step = point.copy(), rng.standard_cauchy()
        moved[0] = self._centre[0] + step
        return moved, float(np.log1p(step**2) - np.log1p((point[0] - self._centre[0]) ** 2))

    def _draw_tail(self, position: Position, rng: np.random.Generator) -> None:
        model, errors = self.model, position.errors
        if not model.hyperparameters[self._nu].is_fixed:
            at = int(np.searchsorted(self.space.free, self._nu))
            given = self.space.table, self._nu, errors, np.zeros(len(errors)), 1.0
            position.point[at] = _tail_step(position.point[at], given, rng)


def iteration_work(field: Field) -> float:
    n, dense = len(field.model.x), len(field.design.dense)
    return 1.5 * field.work + 2e4 + n * (2000 + 3 * dense**2)


@compiled
def _tail_step(coordinate: float, given: Any, rng: np.random.Generator) -> float:
    return slice_tail(coordinate, 2.0, given, rng)
