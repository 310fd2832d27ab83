"""What a latent term must say about itself: a zero-mean Normal vector, one value to a level."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.model.families.base import Hyperparameter


@dataclass(frozen=True)
class Block:
    """A term is the sum of independent blocks. A block's precision is a weighted sum of `parts`."""

    parts: Sequence[sparse.sparray]
    zero_sums: Sequence[Array] = ()  # sets of levels whose values add up to zero


def scale(name: str) -> Hyperparameter:
    return Hyperparameter(
        name, {name: 1.0}, lambda spread: PriorSpec("half_student_t", (4, spread))
    )


class LatentTerm(ABC):
    """Each hyperparameter in `hyper` is a vector of draws. The first is the term's sd."""

    title: str
    equation: str  # LaTeX, with U for the term's symbol and TAU for its sd

    def __init__(self, structure: Any) -> None:
        self.structure, self.size = structure, len(structure.levels)

    @property
    @abstractmethod
    def hyperparameters(self) -> tuple[Hyperparameter, ...]: ...

    @property
    @abstractmethod
    def blocks(self) -> list[Block]: ...

    @abstractmethod
    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        """The weight of each part of each block, and the log determinant of them all."""

    @abstractmethod
    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array: ...

    def at_new(
        self, values: Array, codes: Array, sites: Array, *hyper: Array
    ) -> tuple[Array, Array]:
        """The term's mean and variance at new rows, draws by rows, given its fitted values."""
        is_new = codes < 0
        return np.where(is_new, 0, values[:, codes]), np.where(is_new, hyper[0][:, None] ** 2, 0)
