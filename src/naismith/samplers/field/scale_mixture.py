"""Student-t errors where nearly every row has a latent value, or a coefficient, of its own.

A row can then be fitted by the field or written off as an outlier, and no fixed pseudo-observation
suits both. Given the mixing precisions z the model is exactly Gaussian, so the hyperparameters
move with the field integrated out.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from naismith.approximation.basis import gaussian_priors
from naismith.approximation.mixture import Mixture
from naismith.arrays import Array, evenly
from naismith.model import densities
from naismith.model.model import Model
from naismith.numerics.compiled import compiled
from naismith.numerics.elementary import LOG_ROOT_2PI
from naismith.samplers.base import Sampler
from naismith.samplers.conditionals import slice_tail
from naismith.samplers.field.conditional import integrate
from naismith.samplers.field.field import PseudoObservations
from naismith.samplers.field.hamiltonian import FieldApproximation
from naismith.samplers.field.marginal import MOST_SQUARES
from naismith.samplers.field.tuning import Tuned, fitted_mixture

_PILOT_WORK = 1e10


def is_saturated(model: Model) -> bool:
    """Whether most rows can be fitted exactly, which gives the joint density spikes at σ = 0."""
    (n, p), family = model.x.shape, model.family
    is_wide = 2 * p > n + 1 and bool(family.scale) and model.has_gaussian_priors
    has_many_values = any(term.size > (0.7 if term.is_dense else 0.4) * n for term in model.terms)
    return bool(family.tail) and (is_wide or has_many_values)


@dataclass
class Position:
    point: Array
    z: Array
    draw: Array
    log_weight: float
    kept: Array | None = None


class ScaleMixture(Sampler):
    method = "scale_mixture"
    default_warmup = 200

    def __init__(self, space: FieldApproximation, mixture: Mixture, most_kept: int = 0) -> None:
        """`space` lends its field and its coordinates; its pseudo-observations are not used."""
        self.space, self.mixture, self.most_kept = space, mixture, most_kept
        self.model, self.proposal = space.model, mixture.defended()
        assert self.model.family.tail
        self._nu = self.model.position(self.model.family.tail)
        self._stand_ins = gaussian_priors(self.model)
        self._centre = np.median(mixture.draw(200, np.random.default_rng(0)), axis=0)

    @classmethod
    def tuned(cls, start: Tuned, rng: np.random.Generator) -> "ScaleMixture":
        sampler, space = cls(start.approximation, start.mixture), start.approximation
        position = sampler.start(start.centre.point, 50, rng)
        states = np.empty(
            (int(np.clip(_PILOT_WORK / space.work, 150, 1000)), len(sampler.model.parameters))
        )
        seen = []
        for components in (1, 2, 3):
            sampler.draw(position, states, rng)
            seen.append(space.unconstrain(states, rng))
            sampler = cls(
                space, fitted_mixture(sampler.mixture, space, np.vstack(seen), components)
            )
        return sampler

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Position:
        position = self.weigh(point, np.ones(len(self.model.x)), rng)
        self.draw(position, np.empty((warmup, len(self.model.parameters))), rng)
        return replace(position, kept=None)

    def draw(self, position: Position, states: Array, rng: np.random.Generator) -> None:
        count, now, proposal = len(states), position, self.proposal
        offers = rng.permutation(proposal.draw(3 * count, rng)).reshape(count, 3, len(now.point))
        keep, kept = set(evenly(np.arange(count), self.most_kept)), []
        for k, (jump, one, other) in enumerate(offers):
            now = self._refresh(now, rng)
            here, there = proposal.log_density(np.array([now.point, jump]))
            now = self._move(now, jump, here - there, rng)
            if k % 2:  # the difference of two proposals is symmetric, and has the right shape
                now = self._move(now, now.point + rng.uniform(0.1, 0.7) * (one - other), 0, rng)
            elif len(jump):
                now = self._move(now, *self._leap(now.point, rng), rng)
            states[k] = now.draw[: states.shape[1]]
            kept += [now.draw] * (k in keep)
        earlier = [] if position.kept is None else [*position.kept]
        vars(position).update(vars(now), kept=evenly(np.array(earlier + kept), self.most_kept))

    def draws(
        self, position: Position, states: Array, most: int, rng: np.random.Generator
    ) -> Array:
        return evenly(np.asarray(position.kept), most)

    def weigh(
        self, point: Array, z: Array, rng: np.random.Generator, w: Array | None = None
    ) -> Position:
        """A fresh draw of the field given z, and log p(y, hyperparameters | z).

        Priors that are not Gaussian add their remainder, at that draw or at coefficients `w`.
        """
        model, field = self.model, self.space.field
        hyper, priors = self.space.constrain(point[None])
        settings, constant = field.settings(hyper)
        weights, residuals = z / model.design.known**2, model.design.y - field.offsets[0]
        mass, values = np.empty(1), np.empty((1, field.pattern.size))
        integrate(
            field.system(PseudoObservations(weights[None], (weights * residuals)[None])),
            settings,
            1.0,
            mass,
            values,
            rng,
        )
        with np.errstate(all="ignore"):
            draw, squares = field.draws(values, hyper)[0], settings[0, 0] * weights @ residuals**2
            found = priors.sum() + constant[0] + mass[0] - 0.5 * squares
            found += 0.5 * np.log(settings[0, 0] * weights).sum() - len(z) * LOG_ROOT_2PI
            found += self._log_prior_ratio(draw if w is None else w)
        return Position(
            point, z, draw, found if squares < MOST_SQUARES and np.isfinite(found) else -np.inf
        )

    def _move(self, now: Position, point: Array, bias: float, rng: np.random.Generator) -> Position:
        new = self.weigh(point, self._carried(now, point), rng)
        return new if new.log_weight - now.log_weight + bias > -rng.standard_exponential() else now

    def _leap(self, point: Array, rng: np.random.Generator) -> tuple[Array, float]:
        """Redraw the first coordinate from a Cauchy: σ can have a long tail that pilots miss."""
        moved, step = point.copy(), rng.standard_cauchy()
        moved[0] = self._centre[0] + step
        return moved, float(np.log1p(step**2) - np.log1p((point[0] - self._centre[0]) ** 2))

    def _log_prior_ratio(self, draw: Array) -> float:
        model, (means, inverse_sds) = self.model, self._stand_ins
        w = draw[: len(means)]
        priors = sum(densities.log_prior(model.table, j, value) for j, value in enumerate(w))
        return priors + 0.5 * float((((w - means) * inverse_sds) ** 2).sum())

    def _refresh(self, now: Position, rng: np.random.Generator) -> Position:
        """ν with z integrated out, then z, then the field."""
        model, point, draw = self.model, now.point.copy(), now.draw[None].copy()
        y, scale = model.design.y, model.error_scales(draw[:, len(model.coefficients) :])
        errors = (y - model.eta(draw)[0]) / (scale * model.design.known)
        column = len(model.coefficients) + self._nu
        if not model.parameters[column].is_fixed:
            at = int(np.searchsorted(self.space.free, self._nu))
            point[at] = _tail_step(
                point[at], (model.table, column, errors, np.zeros(len(y)), 1.0), rng
            )
        nu = self.space.constrain(point[None])[0][0, self._nu]
        z = rng.standard_gamma(0.5 * (nu + 1), len(y)) * 2 / (nu + errors**2)
        new, draw[0, column] = self.weigh(point, z, rng), nu
        gain = self._log_prior_ratio(new.draw) - self._log_prior_ratio(draw[0])
        if not gain < -rng.standard_exponential():
            return new
        return replace(self.weigh(point, z, rng, draw[0]), draw=draw[0])

    def _carried(self, now: Position, point: Array) -> Array:
        """The precisions at the same quantiles of their prior, under another point's ν."""
        old, new = self.space.constrain(np.array([now.point, point]))[0][:, self._nu] / 2
        if old == new:
            return now.z
        return special.gammaincinv(new, special.gammainc(old, old * now.z)) / new


@compiled
def _tail_step(coordinate: float, given: Any, rng: np.random.Generator) -> float:
    return slice_tail(coordinate, 2.0, given, rng)
