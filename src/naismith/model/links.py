"""Links: how a linear predictor maps to the parameter that it models, and how to speak of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.numerics.compiled import generic, implements
from naismith.numerics.elementary import exp, softplus, where
from naismith.numerics.special import log_complement, normal_tails


@dataclass(frozen=True)
class Link:
    name: str
    apply: Callable[[Any], Array]
    inverse: Callable[[Any], Any]  # in elementary functions, which also gives its derivative
    scale: str = ""  # what the linear predictor is, if not the parameter itself
    ratio: str = ""  # what the exponential of a coefficient multiplies, if anything
    is_multiplicative: bool = False  # the intercept is the log of a rate, and an offset an exposure
    # Where the inverse is the CDF of a latent error: its log tails, and that error's variance.
    log_tails: Any = None
    latent_variance: float = math.nan

    def exposure(self, offset: Array) -> Array:
        return exp(offset * self.is_multiplicative)


@generic
def _same(eta: Any) -> Any:
    return eta


@generic
def _logistic_tails(eta: Any) -> tuple[Any, Any]:
    shared = softplus(where(eta > 0, -eta, eta))
    return where(eta > 0, 0.0, eta) - shared, where(eta > 0, -eta, 0.0) - shared


@generic
def extreme_value_tails(eta: Any) -> tuple[Any, Any]:
    """Of the log of a standard exponential."""
    return where(eta < -40, eta, log_complement(-exp(eta))), -exp(eta)


@generic
def _logistic(eta: Any) -> Any:
    return 1 / (1 + exp(-eta))


def _normal_cdf(eta: Any) -> Any:
    return special.ndtr(eta)


implements(_normal_cdf)(lambda eta: lambda eta: exp(normal_tails(eta)[0]))


@generic
def _extreme_value_cdf(eta: Any) -> Any:
    return exp(extreme_value_tails(eta)[0])


IDENTITY = Link("identity", np.asarray, _same)
LOG = Link("log", np.log, exp, "the log of the rate", "rate", is_multiplicative=True)
LOG_OF_AMOUNT = replace(LOG, scale="the log of the response", ratio="mean")
LOGIT = Link(
    *("logit", special.logit, _logistic, "the log-odds", "odds"),
    log_tails=_logistic_tails,
    latent_variance=math.pi**2 / 3,
)
PROBIT = Link(
    *("probit", special.ndtri, _normal_cdf, "the probit"), log_tails=normal_tails, latent_variance=1
)
CLOGLOG = Link(
    *("cloglog", lambda p: np.log(-np.log1p(-p)), _extreme_value_cdf, "the complementary log-log"),
    log_tails=extreme_value_tails,
    latent_variance=math.pi**2 / 6,
)
PROBABILITY_LINKS = LOGIT, PROBIT, CLOGLOG
