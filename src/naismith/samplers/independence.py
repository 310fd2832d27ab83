"""Independence Metropolis-Hastings from a mixture fitted to the posterior and then frozen.

Proposals do not depend on the chain, so thousands are scored in one matrix product.
"""

from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array
from naismith.model.compiled import compiled
from naismith.model.model import Model
from naismith.samplers.base import Sampler
from naismith.samplers.mixture import Mixture

_BATCH = 4096
_MOST_ROUNDS = 6
_GOOD_ENOUGH = 0.8


@dataclass(frozen=True)
class Pilot:
    """Draws from a proposal, weighted towards the posterior."""

    proposal: Mixture
    points: Array
    log_weights: Array

    @classmethod
    def run(cls, model: Model, proposal: Mixture, count: int, rng: np.random.Generator) -> "Pilot":
        points = proposal.draw(count, rng)
        return cls(proposal, points, model.log_density(points) - proposal.log_density(points))

    @property
    def weights(self) -> Array:
        return np.exp(self.log_weights - self.log_weights.max())

    @property
    def efficiency(self) -> float:
        """The weights' effective number, as a share of their number."""
        return float(self.weights.mean() ** 2 / (self.weights**2).mean())


def fit_proposal(model: Model, mixture: Mixture, rng: np.random.Generator) -> Pilot:
    """Refit a mixture on rounds of its own weighted draws. Returns the last round."""
    count = 4000 if model.x.size < 100_000 else 500 + 10 * len(model.free)
    pilot = Pilot.run(model, mixture.defended(), count, rng)
    for round_ in range(_MOST_ROUNDS):
        if pilot.efficiency > _GOOD_ENOUGH or not np.isfinite(pilot.log_weights.max()):
            break
        # Truncated weights (Ionides 2008) stop one draw from deciding the fit.
        weights = np.minimum(pilot.weights, pilot.weights.mean() * np.sqrt(count))
        mixture = mixture.refitted(pilot.points, weights).refitted(pilot.points, weights)
        previous, pilot = pilot, Pilot.run(model, mixture.defended(), count, rng)
        if round_ and pilot.efficiency < 1.05 * previous.efficiency:
            break
    return pilot


class Independence(Sampler):
    method = "independence"
    default_warmup = 100

    def __init__(self, model: Model, proposal: Mixture) -> None:
        self.model, self.proposal = model, proposal

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Array:
        states, log_weights = self._scored(point[None])
        position = np.append(states[0], log_weights[0])
        self.draw(position, np.empty((warmup, states.shape[1])), rng)
        return position

    def draw(self, position: Array, states: Array, rng: np.random.Generator) -> None:
        for first in range(0, len(states), _BATCH):
            batch = states[first : first + _BATCH]
            proposed, log_weights = self._scored(self.proposal.draw(len(batch), rng))
            walk(proposed, log_weights, rng.permutation(len(batch)), position, batch, rng)

    def _scored(self, points: Array) -> tuple[Array, Array]:
        states, density = self.model.evaluate(points)
        return states, density - self.proposal.log_density(points)


@compiled
def walk(
    proposed: Array,
    log_weights: Array,
    order: Array,
    position: Array,
    states: Array,
    rng: np.random.Generator,
) -> None:
    """The accept pass. `position` is the current state followed by its log weight."""
    for draw, k in enumerate(order):
        if log_weights[k] - position[-1] > -rng.standard_exponential():
            position[-1] = log_weights[k]
            for j in range(states.shape[1]):
                position[j] = proposed[k, j]
        for j in range(states.shape[1]):
            states[draw, j] = position[j]
