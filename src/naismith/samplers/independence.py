"""Independence Metropolis-Hastings from a mixture fitted to the posterior and then frozen.

Proposals do not depend on the chain, so thousands are scored in one matrix product.
"""

import numpy as np

from naismith.approximation.mixture import Mixture
from naismith.arrays import Array, evenly
from naismith.model.target import Target
from naismith.numerics.compiled import compiled
from naismith.samplers.base import Sampler

_BATCH = 4096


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
