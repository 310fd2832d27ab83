"""Parameters: as a family or a term declares them, and as a model holds them, with a prior."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.model.densities import LOGARITHM
from naismith.model.links import Link
from naismith.model.priors import Prior


@dataclass(frozen=True, eq=False)
class Hyperparameter:
    """What a family or a latent term declares of one of its parameters."""

    name: str
    # Each key that can hold its prior, with the power that turns that quantity into this one.
    # With no key, its default fixes it and users never see it.
    keys: Mapping[str, float]
    default: Callable[[float], PriorSpec]  # given the response's spread
    default_floor: float = 0.0
    limits: tuple[float, float] = (0.0, math.inf)
    start: float | None = None  # where searches begin; None for a share of the spread
    unit: float = 1.0  # of such a scale, in units of the spread
    is_range: bool = False  # whether searches should also begin at multiples of that
    link: Link | None = None  # for a formula of its own
    rank: int = 0  # from 1, among consecutive parameters that are independent draws, sorted
    lkj_dimension: int = 0  # of a partial correlation: the variables not yet conditioned on


@dataclass(frozen=True)
class Parameter:
    """Its prior is on its *value*, the likelihood takes its *state*, and samplers move its
    *coordinate*, which ranges over the real line."""

    name: str  # of the state: a coefficient's name, sigma, nu
    key: str  # of its prior in the config: slopes, omega, nu
    prior: Prior
    power: float = 1.0  # state = value ** power, or log(value)
    is_default: bool = False
    rank: int = 0  # as in Hyperparameter

    @property
    def is_fixed(self) -> bool:
        return self.prior.spec.is_fixed

    @property
    def is_slope(self) -> bool:
        return self.key.rpartition(".")[2] == "slopes"

    @property
    def is_gaussian(self) -> bool:
        """Whether the state itself has a Normal or flat prior."""
        return self.prior.is_gaussian and self.power == 1

    def state(self, value: Array) -> Array:
        return np.log(value) if self.power == LOGARITHM else value**self.power

    def value(self, state: Array) -> Array:
        return np.exp(state) if self.power == LOGARITHM else state ** (1 / self.power)

    def coordinate(self, value: Array) -> Array:
        lower, upper = self.prior.lower, self.prior.upper
        if lower == -np.inf:
            return value
        above, below = (np.maximum(gap, 1e-300) for gap in (value - lower, upper - value))
        return np.log(above) if upper == np.inf else np.log(above) - np.log(below)

    def inside(self, states: Array, margin: Array) -> Array:
        """States moved just inside the prior's range, if they were outside."""
        if self.is_fixed:
            return np.full(np.shape(states), self.state(np.array(self.prior.spec.values[0])))
        with np.errstate(all="ignore"):
            low, high = np.sort(self.state(np.array([self.prior.lower, self.prior.upper])))
        margin = np.minimum(margin, (high - low) / 4)
        return np.clip(states, low + margin, high - margin)
