"""Independence Metropolis-Hastings from a mixture fitted to the posterior and then frozen.

Proposals do not depend on the chain, so thousands are scored in one matrix product.
"""

from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array, evenly
from naismith.model.compiled import compiled
from naismith.model.target import Target
from naismith.samplers.base import Sampler
from naismith.samplers.mixture import Mixture

_BATCH = 4096
_MOST_ROUNDS, _MOST_COMPONENTS = 7, 4
_PILOT_WORK = 1.5e9
_GOOD_ENOUGH = 0.8


@dataclass(frozen=True)
class Pilot:
    """Draws from a proposal, weighted towards the posterior."""

    proposal: Mixture
    points: Array
    log_weights: Array

    @classmethod
    def run(
        cls, target: Target, proposal: Mixture, count: int, rng: np.random.Generator
    ) -> "Pilot":
        points = proposal.draw(count, rng)
        return cls(proposal, points, target.log_density(points) - proposal.log_density(points))

    @property
    def weights(self) -> Array:
        return np.exp(self.log_weights - self.log_weights.max())

    @property
    def efficiency(self) -> float:
        """The weights' effective number, as a share of their number."""
        return float(self.weights.mean() ** 2 / (self.weights**2).mean())

    @property
    def is_good(self) -> bool:
        """A chain sticks wherever the weight is large, so the largest matters too."""
        return self.efficiency > _GOOD_ENOUGH and float(self.weights.mean()) > 0.4

    def pooled_with(self, other: "Pilot") -> tuple[Array, Array]:
        """Both rounds' points, weighted as draws from both proposals (Cornuet et al. 2012)."""
        rounds = [self] if other is self else [self, other]
        points = np.vstack([own.points for own in rounds])
        density = np.concatenate(
            [own.log_weights + own.proposal.log_density(own.points) for own in rounds]
        )
        log_weights = density - np.logaddexp(
            *(own.proposal.log_density(points) for own in (self, other))
        )
        weights = np.exp(log_weights - log_weights.max())
        # Truncated weights (Ionides 2008) stop one draw from deciding the fit.
        return points, np.minimum(weights, weights.mean() * np.sqrt(len(weights)))


def fit_proposal(target: Target, mixture: Mixture, rng: np.random.Generator) -> Pilot:
    """Refit a mixture on rounds of its own weighted draws. Returns the last round."""
    least = 300 + 10 * len(target.free)
    count = int(np.clip(_PILOT_WORK / target.work, least, max(least, 3000)))
    pilot = previous = Pilot.run(target, mixture.defended(), count, rng)
    # Separate peaks differ in shape, and one warp would distort them all.
    warped = target.bounded if len(mixture.components) == 1 else target.bounded[:0]
    for round_ in range(_MOST_ROUNDS):
        if pilot.is_good or not np.isfinite(pilot.log_weights.max()):
            break
        most = min(round_ + 1, _MOST_COMPONENTS)
        mixture = mixture.improved(*pilot.pooled_with(previous), warped, most)
        previous, pilot = pilot, Pilot.run(target, mixture.defended(), count, rng)
        if round_ > len(mixture.components) and pilot.efficiency < 1.05 * previous.efficiency:
            break
    return pilot


class Independence(Sampler):
    method = "independence"
    default_warmup = 100

    def __init__(self, target: Target, proposal: Mixture) -> None:
        self.target, self.proposal = target, proposal

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Array:
        states, log_weights = self._scored(point[None], rng)
        position = np.append(states[0], log_weights[0])
        self.draw(position, np.empty((warmup, states.shape[1])), rng)
        return position

    def draw(self, position: Array, states: Array, rng: np.random.Generator) -> None:
        for first in range(0, len(states), _BATCH):
            batch = states[first : first + _BATCH]
            points = self.proposal.draw(len(batch), rng)
            order, margins = rng.permutation(len(batch)), rng.standard_exponential(len(batch))
            walk(
                *self._offers(points, order, margins, position, rng),
                order,
                margins,
                position,
                batch,
            )

    def draws(self, position: Array, states: Array, most: int, rng: np.random.Generator) -> Array:
        return self.target.complete(evenly(states, most), rng)

    def _offers(
        self, points: Array, order: Array, margins: Array, position: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Their states, and log weights that are close enough to decide the coming walk."""
        return self._scored(points, rng)

    def _scored(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        states, density = self.target.evaluate(points, rng=rng)
        return states, density - self.proposal.log_density(points)


@compiled
def walk(
    proposed: Array,
    log_weights: Array,
    order: Array,
    margins: Array,
    position: Array,
    states: Array,
) -> None:
    """The accept pass. `position` is the current state followed by its log weight.

    A step's margin, minus the log of a uniform draw, is how far the log weight may fall.
    """
    for draw, k in enumerate(order):
        if log_weights[k] - position[-1] > -margins[draw]:
            position[-1] = log_weights[k]
            for j in range(states.shape[1]):
                position[j] = proposed[k, j]
        for j in range(states.shape[1]):
            states[draw, j] = position[j]
