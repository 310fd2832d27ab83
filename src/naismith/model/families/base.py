"""What a family must say about itself. Everything else is written once, against this."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.design import Design
from naismith.model.compiled import pointer

_VECTOR = "float64[::1]"


@dataclass(frozen=True)
class Hyperparameter:
    """A parameter of a family or of a latent term."""

    name: str
    # Each key that can hold its prior, with the power that turns that quantity into this one.
    # With no key, the family fixes it at its default and users never see it.
    keys: Mapping[str, float]
    default: Callable[[float], PriorSpec]  # given the response's spread
    default_floor: float = 0.0
    start: float | None = None  # where searches begin; None for the residuals' spread
    limits: tuple[float, float] = (0.0, math.inf)


SIGMA = Hyperparameter(
    "sigma",
    {"sigma": 1.0, "sigma2": 0.5, "omega": -0.5},
    lambda spread: PriorSpec("lognormal", (math.log(spread) - 1, 2.5)),
)


class Family(ABC):
    """In the array methods `eta` is draws by rows. `given` is the rows' known values, if the
    family uses any, and then each hyperparameter as a column of draws."""

    title: str
    equation: str  # LaTeX for one row, in terms of y_i and eta_i
    link = "identity"
    hyperparameters: tuple[Hyperparameter, ...] = ()
    uses_known = False
    is_gaussian = False
    is_discrete = False
    heavy_tailed = False  # whether it is a t, with ν as its last hyperparameter
    gibbs: Literal["precisions", "polya_gamma"] | None = None  # what makes it Normal for Gibbs
    classical = ""  # the same family in statsmodels, for a maximum-likelihood table
    if_overdispersed = ""  # advice
    row_work = 10  # what one row's likelihood costs, in multiplications
    checks: tuple[str, ...]  # the predictive checks that suit it

    @property
    def has_scale(self) -> bool:
        return SIGMA in self.hyperparameters

    @staticmethod
    @abstractmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        """The log-likelihood of all rows at one draw, less `constant`. numba compiles it."""

    @staticmethod
    @abstractmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        """The derivative of `total` in each eta. numba compiles it."""

    @cached_property
    def compiled_total(self) -> Any:
        return pointer(self.total, f"float64({', '.join([_VECTOR] * 4)})")

    @cached_property
    def compiled_scores(self) -> Any:
        return pointer(self.scores, f"void({', '.join([_VECTOR] * 5)})")

    def constant(self, y: Array, known: Array) -> float:
        return 0.0

    @abstractmethod
    def prepared(self, design: Design) -> Design:
        """The design, once its response is known to suit this family."""

    @abstractmethod
    def working_response(self, design: Design) -> Array:
        """The response on the linear predictor's scale, net of the offset."""

    @abstractmethod
    def centre(self, design: Design) -> float:
        """The intercept that fits the response as a whole."""

    @abstractmethod
    def expected(self, eta: Array, known: Array) -> Array: ...

    @abstractmethod
    def log_likelihood(self, y: Array, eta: Array, *given: Array) -> Array: ...

    @abstractmethod
    def cdf(self, y: Array, eta: Array, *given: Array) -> Array: ...

    @abstractmethod
    def information(self, y: Array, eta: Array, *given: Array) -> Array:
        """Each row's weight in reweighted least squares."""

    @abstractmethod
    def noise_variance(self, eta: Array, *given: Array) -> Array:
        """A row's own noise on the linear predictor's scale, to set a group's variance against."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, eta: Array, *given: Array) -> Array: ...

    @abstractmethod
    def blurred(self, y: Array, mean: Array, variance: Array, *given: Array) -> tuple[Array, Array]:
        """The log-likelihood and the CDF, averaged over a Normal distribution of eta."""

    def weight(self, y: Array, eta: Array, *given: Array) -> Array:
        """The expected mixing precision of each row."""
        return np.ones_like(eta)

    def effective_rows(self, design: Design) -> float:
        """Roughly how many Normal observations the data are worth."""
        return len(design.y)

    def open_ends(self, design: Design) -> tuple[Array, Array]:
        """The rows that stay likely as eta falls without limit, and as it rises."""
        return np.zeros(len(design.y), bool), np.zeros(len(design.y), bool)
