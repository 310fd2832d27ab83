"""Independence Metropolis-Hastings that reads the data only when bounds leave a step in doubt.

Every step goes the way that the exact likelihood would send it, so the chain is the same,
up to rounding.
"""

import numpy as np

from naismith.approximation.cubic import Cubic
from naismith.approximation.mixture import Mixture
from naismith.arrays import Array
from naismith.model.model import Model
from naismith.samplers.independence import Independence, walk


class Squeezed(Independence):
    def __init__(self, model: Model, proposal: Mixture, cubic: Cubic) -> None:
        super().__init__(model, proposal)
        self.cubic = cubic

    def _offers(
        self, points: Array, order: Array, margins: Array, position: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        states, log_priors = self.target.constrain(points)
        with np.errstate(all="ignore"):
            estimate, slack = self.cubic.bracket(states)
            log_weights = estimate + log_priors.sum(axis=1) - self.proposal.log_density(points)
            is_wild = ~np.isfinite(log_weights + slack)
        # The chain's present state comes last, at -1. Its weight is exact.
        log_weights = np.append(np.where(is_wild, -np.inf, log_weights), position[-1])
        slack = np.append(np.where(is_wild, np.inf, slack), 0)
        while len(doubtful := _doubtful(log_weights, slack, order, margins)):
            log_weights[doubtful], slack[doubtful] = self._scored(points[doubtful], rng)[1], 0
        return states, log_weights


def _doubtful(log_weights: Array, slack: Array, order: Array, margins: Array) -> Array:
    """The offers to score exactly: the less certain side of each step that could go either way,
    and the offer that the walk ends on, whose weight the next batch takes as exact."""
    # A trial walk over the offers' numbers shows which is held before each step.
    places, visited = np.arange(len(order), dtype=float)[:, None], np.empty((len(order), 1))
    walk(places, log_weights, order, margins, np.array([-1, log_weights[-1]]), visited)
    held = np.append(-1, visited[:-1]).astype(int)
    with np.errstate(invalid="ignore"):
        lead = log_weights[order] + margins - log_weights[held]
        is_close = ~(np.abs(lead) > slack[order] + slack[held])
    vaguer = np.where(slack[order] > slack[held], order, held)
    offers = np.union1d(vaguer[is_close], visited[-1].astype(int))
    return offers[slack[offers] > 0]
