"""A parameter: its name, its prior, and the way between its value, state and coordinate."""

from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array
from naismith.model.densities import LOGARITHM
from naismith.model.priors import Prior


@dataclass(frozen=True)
class Parameter:
    name: str  # of the state: a coefficient's name, sigma, nu
    key: str  # of its prior in the config: slopes, omega, nu
    prior: Prior
    power: float = 1.0  # state = value ** power, or log(value)
    is_default: bool = False

    @property
    def is_fixed(self) -> bool:
        return self.prior.spec.is_fixed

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
