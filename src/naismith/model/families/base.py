"""What a family must say about itself. Everything else is written once, against this."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.design import Design, Response
from naismith.errors import InputError, listed
from naismith.model.families.kernels import Kernels
from naismith.model.likelihood import fill_gradients
from naismith.model.links import IDENTITY, LOG, Link
from naismith.model.parameters import Hyperparameter

SIGMA = Hyperparameter(
    "sigma",
    {"sigma": 1.0, "sigma2": 0.5, "omega": -0.5},
    lambda spread: PriorSpec("lognormal", (math.log(spread) - 1, 2.5)),
    link=LOG,
)


class Family(ABC):
    """The distribution of a row's response, given its linear predictor and `parameters`.

    The array methods take the rows' `response`, `eta` as draws by rows, and `theta`, the
    parameters: each a column of draws, or draws by rows if it has a formula of its own.
    """

    title: str
    equation: str  # LaTeX for one row, in terms of y_i and eta_i
    link: Link = IDENTITY
    parameters: tuple[Hyperparameter, ...] = ()
    is_discrete = False
    checks: tuple[str, ...]  # the predictive checks that suit it
    if_overdispersed = ""  # advice
    row_work = 10  # what one row's likelihood costs, in multiplications

    # Structure that an engine can exploit. A family that declares none gets the general engines.
    is_gaussian = False  # Normal errors, whose scale is known or shared by all the rows
    scale: Hyperparameter | None = None  # a shared scale of additive errors
    tail: Hyperparameter | None = None  # ν, where errors are a t: Normal, given their precisions
    augmentation: Literal["precisions", "polya_gamma"] | None = None  # what makes it Normal
    # In a natural exponential family whose fourth cumulant is at most its variance: the third
    # cumulant over the variance, as a function of eta.
    skew: Callable[[Array], Array] | None = None
    # A faster form of `Kernels.log_likelihood`, which numba compiles.
    fused_sum: Callable[[Array, Array, Array], float] | None = None

    def __init__(self, modelled: Sequence[str] = ()) -> None:
        """`modelled` names the parameters that have a formula, which undoes all that structure."""
        allowed = [parameter.name for parameter in self.parameters if parameter.link]
        if stray := set(modelled) - set(allowed):
            choices = f"only {listed(allowed)} can" if allowed else "it has no parameter that can"
            raise InputError(f"{min(stray)} can have no formula under {self.title}; {choices}")
        self.modelled = tuple(p for name in modelled for p in self.parameters if p.name == name)
        self.hyperparameters = tuple(p for p in self.parameters if p.name not in modelled)
        self.heavy_tailed = self.tail is not None
        if modelled:
            self.is_gaussian = False
            self.scale = self.tail = self.augmentation = self.skew = self.fused_sum = None

    @staticmethod
    @abstractmethod
    def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
        """One row's log density, less its base measure. `known` is its trials or its error sd.

        It is written once, `@generic` and in `numerics.elementary`. The values on arrays, the
        compiled sums and every derivative all come from it.
        """

    def log_base_measure(self, response: Response) -> Array:
        """The part of each row's log density that depends on the data alone."""
        return np.zeros(len(response.values))

    @cached_property
    def kernels(self) -> Kernels:
        label = "_".join([type(self).__name__, self.link.name, *(p.name for p in self.modelled)])
        links = [p.link if p in self.modelled else None for p in self.parameters]
        slots = [self.parameters.index(parameter) for parameter in self.modelled]
        return Kernels(label, self.log_kernel, links, slots, self.fused_sum)

    def log_likelihood(self, response: Response, eta: Array, *theta: Array) -> Array:
        with np.errstate(all="ignore"):
            kernel = self.log_kernel(response.values, response.known, eta, theta)
        return kernel + self.log_base_measure(response)

    def gradients(self, response: Response, eta: Array, *theta: Array) -> Array:
        """The log-likelihood's derivative in each linear predictor: draws by predictors by rows."""
        predictors, hyper = np.empty((len(eta), 1 + len(self.modelled), eta.shape[1])), []
        predictors[:, 0] = eta
        for parameter, values in zip(self.parameters, theta, strict=True):
            if parameter.link and parameter in self.modelled:
                predictors[:, 1 + self.modelled.index(parameter)] = parameter.link.apply(values)
            else:
                hyper.append(np.broadcast_to(values, (len(eta), 1)))
        out, shared = np.empty(predictors.shape), np.hstack([np.empty((len(eta), 0)), *hyper])
        fill_gradients(self.kernels.gradient, response.table, predictors, shared, out)
        return out

    def gradient(self, response: Response, eta: Array, *theta: Array) -> Array:
        """In eta alone."""
        return self.gradients(response, eta, *theta)[:, 0]

    @abstractmethod
    def prepared(self, design: Design) -> Design:
        """The design, once its response is known to suit this family."""

    def spread(self, design: Design) -> float | None:
        """The response's scale in the units of eta. None where a link leaves eta no units."""
        return None

    @abstractmethod
    def working_response(self, design: Design) -> Array:
        """The response on the linear predictor's scale, net of the offset."""

    @abstractmethod
    def centre(self, design: Design) -> float:
        """The intercept that fits the response as a whole."""

    @abstractmethod
    def mean(self, response: Response, eta: Array, *theta: Array) -> Array:
        """The expected response. Under heavy tails, its location."""

    @abstractmethod
    def cdf(self, response: Response, eta: Array, *theta: Array) -> Array: ...

    @abstractmethod
    def information(self, response: Response, eta: Array, *theta: Array) -> Array:
        """Each row's weight in reweighted least squares."""

    @abstractmethod
    def noise_variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        """A row's own noise on the linear predictor's scale, to set a group's variance against."""

    @abstractmethod
    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array: ...

    @abstractmethod
    def marginal_predictive(
        self, response: Response, mean: Array, variance: Array, *theta: Array
    ) -> tuple[Array, Array]:
        """The log-likelihood and the CDF, averaged over a Normal distribution of eta."""

    @abstractmethod
    def check_curves(self, response: Response) -> tuple[str, ...]:
        """How replicated data are drawn over the real: quantiles, frequencies or calibration."""

    def error_scale(self, response: Response, *theta: Array) -> Array:
        """The unit in which each row's residual is judged."""
        return np.ones(1)

    def weight(self, response: Response, eta: Array, *theta: Array) -> Array:
        """The expected mixing precision of each row."""
        return np.ones_like(eta)

    def effective_rows(self, design: Design) -> float:
        """Roughly how many Normal observations the data are worth."""
        return len(design.y)

    def open_ends(self, response: Response) -> tuple[Array, Array]:
        """The rows that stay likely as eta falls without limit, and as it rises."""
        return np.zeros(len(response.values), bool), np.zeros(len(response.values), bool)

    def glm(
        self, response: Response, x: Array, offset: Array, fixed: dict[str, float]
    ) -> tuple[Any, dict[str, float]] | None:
        """statsmodels' maximum-likelihood fit, if it has one, and those parameters not `fixed`."""
        return None
