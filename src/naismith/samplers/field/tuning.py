"""Fit the sites and the hyperparameters' proposal on a pilot chain, before any draw is kept."""

from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array
from naismith.model.target import Target
from naismith.samplers.field.dynamics import STEP
from naismith.samplers.field.field import Field
from naismith.samplers.field.hamiltonian import Approximation, Hamiltonian
from naismith.samplers.field.sites import sites_at_mode, sites_from_draws
from naismith.samplers.field.starts import starting_states
from naismith.samplers.mixture import Component, Mixture
from naismith.samplers.newton import Mode, climb

_MOST_CLIMBS, _SHORT_RUN = 10, 60
_REFITS = 1, 1, 2  # the most components after each full run
_PILOT_WORK = 5e9
_KEPT_NUMBERS = 5_000_000


@dataclass(frozen=True)
class Tuned:
    approximation: Approximation
    mixture: Mixture  # close to the hyperparameters' posterior
    step: float

    def sampler(self, most_kept: int = 0) -> Hamiltonian:
        return Hamiltonian(self.approximation, self.mixture.defended(), most_kept, self.step)

    @property
    def centre(self) -> Mode:
        points = self.mixture.draw(1000, np.random.default_rng(0))
        low, centre, high = np.quantile(points, [0.16, 0.5, 0.84], axis=0)
        height = self.approximation.log_density(centre[None])[0]
        return Mode(centre, np.diag(high - low) / 2, float(height))


def tune(field: Field, rng: np.random.Generator) -> Tuned:
    """First the sites and the hyperparameters chase each other; then full runs refine both."""
    model, most = field.model, max(20, _KEPT_NUMBERS // field.model.width)
    start = starting_states(model)[0]
    own = Approximation(field, sites_at_mode(field, start))
    mode = Mode(own.points(start[None])[0], 0.3 * np.eye(len(own.free)), 0)
    xi, step = np.zeros(field.pattern.size), 0.7

    def pilot(
        tuned: Tuned, point: Array, count: int, jumps: bool
    ) -> tuple[Approximation, Array, float]:
        sampler = tuned.sampler()
        chain = sampler.placed(point, xi)
        sampler.run(chain, count // 4, rng, adapt=True, jumps=jumps)
        states, draws, _ = sampler.run(chain, count, rng, min(count, most), adapt=True, jumps=jumps)
        sites = sites_from_draws(model, draws, field.offset)
        return Approximation(field, sites), states, chain.scalars[STEP]

    for round_ in range(_MOST_CLIMBS):
        previous, mode = mode, climb(own, mode.point, mode.factor)
        mixture = Mixture([Component(mode.point, mode.factor, own.tail_weight)], np.ones(1))
        if round_ >= 2 and mode.distance(previous.point) < 0.5:
            break
        own, _, step = pilot(Tuned(own, mixture, step), mode.point, _SHORT_RUN, jumps=False)

    count, point = int(np.clip(_PILOT_WORK / own.work, 150, 1000)), mode.point
    for components in _REFITS:
        own, states, step = pilot(Tuned(own, mixture, step), point, count, jumps=True)
        mixture, point = (
            fitted_mixture(mixture, own, own.points(states, rng), components),
            own.points(states[-1:])[0],
        )
    return Tuned(own, mixture, step)


def fitted_mixture(mixture: Mixture, target: Target, points: Array, most: int) -> Mixture:
    """A repeated point counts once, with more weight, so a sticky chain is trusted less."""
    if not points.shape[1]:
        return mixture
    distinct, counts = np.unique(points, axis=0, return_counts=True)
    return mixture.improved(distinct, counts.astype(float), target.bounded, most)
