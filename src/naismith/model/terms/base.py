"""What a latent term must say about itself: a sparse design Z, and the precision of its values.

A term adds Z u to a linear predictor, where u is Normal with mean zero. Each level owns `width`
values of u, side by side, and a row loads only on those of its own level.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
from scipy import sparse

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.structures import NEW, Placement
from naismith.model.parameters import Hyperparameter

# The least share of a value's variance that its neighbours may leave unexplained. Below it,
# rounding decides the density, and a chain that strays there can stay. Its prior mass is tiny.
LEAST_INNOVATION = 1e-12


@dataclass(frozen=True)
class Block:
    """A term is the sum of independent blocks. A block's precision is a weighted sum of `parts`."""

    parts: Sequence[sparse.sparray]
    zero_sums: Sequence[Array] = ()  # sets of values that add up to zero


class LatentTerm(ABC):
    """`values` is draws by `size`, and each of `hyper` is a vector of draws. The first is an sd."""

    kind: str  # what the report calls such terms
    title: str
    equation: str  # LaTeX, with U for the term's symbol and TAU for its sd
    width = 1
    is_dense = False  # whether its values are few and shared by most rows, like coefficients

    def __init__(self, structure: Any, fitted: Placement, prefix: str = "") -> None:
        """`prefix` names the parameter that the term helps to model, if not the main one."""
        self.structure, self.prefix, self.name = structure, prefix, prefix + structure.name

    @property
    def size(self) -> int:
        return len(self.structure.levels) * self.width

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

    def loadings(self, placement: Placement) -> Array:
        """The nonzeros of Z: rows by `width`."""
        return np.ones((len(placement.codes), 1))

    def effect(self, values: Array, codes: Array, loadings: Array) -> Array:
        """Z u, draws by rows."""
        each = values.reshape(len(values), -1, self.width)
        if each.shape[1] == 1:
            return each[:, 0] @ loadings.T
        return reduce(np.add, (each[:, codes, j] * loadings[:, j] for j in range(self.width)))

    def at_new(self, values: Array, new: Placement, *hyper: Array) -> tuple[Array, Array]:
        """The term's mean and variance at new rows, draws by rows, given its fitted values."""
        is_new, loadings = new.codes == NEW, self.loadings(new)
        known = self.effect(values, new.codes, loadings)
        return known * ~is_new, self.variance(loadings, *hyper) * is_new

    def variance(self, loadings: Array, *hyper: Array) -> Array:
        """Of a row's effect under the prior, draws by rows."""
        return np.outer(hyper[0] ** 2, np.ones(len(loadings)))

    def new_groupings(self, new: Placement) -> dict[str, Array]:
        """By the name of each grouping, which rows have a level of it that the fit never saw."""
        return {}

    def full_conditional(self, values: Array, *hyper: Array) -> tuple[Array, Array] | None:
        """The prior mean and variance of each level's first value, given all the other values.

        Both are draws by levels. None where they are not simple.
        """
        return None

    def with_stated(self, keys: Collection[str]) -> Self:
        """The term to use where priors are stated under these keys."""
        return self

    def when_sampled(self) -> Self:
        """The term to use where its values cannot be integrated out."""
        return self

    def reported_parameters(self, *hyper: Array) -> list[Array]:
        """The hyperparameters as users see them."""
        return list(hyper)

    def from_reported_parameters(self, *reported: Array) -> list[Array]:
        return list(reported)

    @property
    def labels(self) -> list[str]:
        """The name of each kind of value that users see."""
        return [self.name]

    @property
    def level_names(self) -> Array:
        return self.structure.levels

    @property
    def coordinates(self) -> Array:
        """Where each level lies, for plots: levels by axes."""
        return np.empty((len(self.structure.levels), 0))

    def reported_values(self, values: Array) -> dict[str, Array]:
        """Draws by levels, for each label."""
        return {self.name: values}

    def from_reported_values(self, reported: Mapping[str, Array]) -> Array:
        return reported[self.name]

    def details(self) -> dict[str, Any]:
        """What the report needs to know of this kind of term, in plain data.

        `summand` is its LaTeX in a linear predictor, where that is not one value of U.
        """
        return {}

    def _scale(self, name: str, unit: float = 1.0) -> Hyperparameter:
        """An sd, whose default prior is as wide as `unit` times the response's spread."""
        name = self.prefix + name
        return Hyperparameter(
            name,
            {name: 1.0},
            lambda spread: PriorSpec("half_student_t", (4, unit * spread)),
            unit=unit,
        )

    def _bounded(self, name: str, least: float, default: PriorSpec, start: float) -> Hyperparameter:
        """A share or a correlation, which lies between `least` and 1."""
        name = self.prefix + name
        return Hyperparameter(name, {name: 1.0}, lambda _: default, least, (least, 1), start)
