"""Links: how a linear predictor maps to the parameter that it models, and how to speak of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.numerics.compiled import generic
from naismith.numerics.elementary import exp, softplus


@dataclass(frozen=True)
class Link:
    name: str
    apply: Callable[[Any], Array]
    inverse: Callable[[Any], Any]  # in elementary functions, which also gives its derivative
    scale: str = ""  # what the linear predictor is, if not the parameter itself
    ratio: str = ""  # what the exponential of a coefficient multiplies, if anything
    is_multiplicative: bool = False  # the intercept is the log of a rate, and an offset an exposure

    def exposure(self, offset: Array) -> Array:
        return exp(offset * self.is_multiplicative)


@generic
def _same(eta: Any) -> Any:
    return eta


@generic
def _logistic(eta: Any) -> Any:
    return exp(-softplus(-eta))


IDENTITY = Link("identity", np.asarray, _same)
LOG = Link("log", np.log, exp, "the log of the rate", "rate", is_multiplicative=True)
LOGIT = Link("logit", special.logit, _logistic, "the log-odds", "odds")
