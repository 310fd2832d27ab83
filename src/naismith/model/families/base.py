"""What a family must say about itself. Everything else is written once, against this."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.design import Design
from naismith.model.compiled import pointer


@dataclass(frozen=True)
class Hyperparameter:
    """A positive parameter of a family."""

    name: str
    # Each key that can hold its prior, with the power that turns that quantity into this one.
    # With no key, the family fixes it at its default and users never see it.
    keys: Mapping[str, float]
    default: Callable[[float], PriorSpec]  # given the response's spread
    default_floor: float = 0.0
    start: float | None = None  # where searches begin; None for the residuals' spread


SIGMA = Hyperparameter(
    "sigma",
    {"sigma": 1.0, "sigma2": 0.5, "omega": -0.5},
    lambda spread: PriorSpec("lognormal", (math.log(spread) - 1, 2.5)),
)


class Family(ABC):
    """In the array methods `eta` is draws by rows, and each hyperparameter is a column of draws."""

    title: str
    equation: str  # LaTeX for one row, in terms of y_i and eta_i
    hyperparameters: tuple[Hyperparameter, ...] = ()
    heavy_tailed = False

    @staticmethod
    @abstractmethod
    def total(y: Array, eta: Array, hyper: Array) -> float:
        """The log-likelihood summed over rows at one draw. numba compiles it."""

    @cached_property
    def compiled_total(self) -> Any:
        return pointer(self.total, "float64(float64[::1], float64[::1], float64[::1])")

    @abstractmethod
    def log_likelihood(self, y: Array, eta: Array, *hyper: Array) -> Array: ...

    @abstractmethod
    def score(self, y: Array, eta: Array, *hyper: Array) -> Array:
        """The derivative of the log-likelihood in eta."""

    @abstractmethod
    def cdf(self, y: Array, eta: Array, *hyper: Array) -> Array: ...

    @abstractmethod
    def quantile(self, level: Array, eta: Array, *hyper: Array) -> Array: ...

    @abstractmethod
    def simulate(self, rng: np.random.Generator, eta: Array, *hyper: Array) -> Array: ...

    def expected(self, eta: Array) -> Array:
        return eta

    def weight(self, y: Array, eta: Array, *hyper: Array) -> Array:
        """The expected mixing precision of each row."""
        return np.ones_like(eta)

    def working_response(self, design: Design) -> Array:
        """The response on the linear predictor's scale, net of the offset."""
        return design.y - design.offset
