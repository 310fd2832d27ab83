"""What every sampler offers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from naismith.arrays import Array, blocks, evenly


class Sampler(ABC):
    """Holds what chains share and is never changed by them, so chains can run on threads."""

    method: str
    default_warmup = 0  # none where draws are independent
    most_draws_for_each = 10**6  # effective draw, before it is given up
    needs_start = True  # False where it has no use for a point near a mode

    @abstractmethod
    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Any:
        """Warm a chain up from a point, and return its position. Any tuning happens here."""

    @abstractmethod
    def draw(self, position: Any, states: Array, rng: np.random.Generator) -> None:
        """Continue a chain, filling `states` and updating `position` in place."""

    def divergences(self, position: Any) -> int:
        """How many of a chain's draws ended a Hamiltonian trajectory that went astray."""
        return 0

    def draws(self, position: Any, states: Array, most: int, rng: np.random.Generator) -> Array:
        """Up to `most` whole draws from a finished chain. Only latent terms make them differ."""
        return evenly(states, most)


class Thinning(Sampler):
    """Its chain moves latent values too. Its position has `kept`, an even sample of draws."""

    most_kept: int
    size: int  # the numbers in one of its draws

    @abstractmethod
    def advance(
        self, position: Any, is_kept: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """A state for each element of `is_kept`, and the whole draws where it is true."""

    def draw(self, position: Any, states: Array, rng: np.random.Generator) -> None:
        is_kept, kept = np.zeros(len(states), bool), [position.kept] * bool(len(position.kept))
        is_kept[evenly(np.arange(len(states)), self.most_kept)] = True
        for part in blocks(len(states), self.size):
            states[part], whole = self.advance(position, is_kept[part], rng)
            kept.append(whole)
        position.kept = evenly(np.vstack(kept), self.most_kept) if kept else position.kept

    def draws(self, position: Any, states: Array, most: int, rng: np.random.Generator) -> Array:
        return evenly(position.kept, most)
