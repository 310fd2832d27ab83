"""More zeros than a family allows: added to its own, or behind a hurdle that replaces them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.design import Design, Response
from naismith.errors import InputError
from naismith.model.families.base import Family
from naismith.model.families.wrapper import Wrapper
from naismith.model.links import LOGIT
from naismith.model.parameters import Hyperparameter
from naismith.numerics.compiled import generic
from naismith.numerics.elementary import log, log1p, where
from naismith.numerics.special import log_complement, log_sum

_ZERO = Hyperparameter(
    "zero", {"zero": 1.0}, lambda _: PriorSpec("beta", (1, 1)), limits=(0, 1), start=0.3, link=LOGIT
)
_NEARLY_ONE = 1 - 1e-16  # a large logit rounds to 1


@generic
def _all_kept(known: Any, eta: Any, theta: Any) -> Any:
    return 0.0


class ZeroInflated(Wrapper):
    """A row is a structural zero with probability `zero`, or else follows the inner family."""

    zero_part = "inflated"
    checks: tuple[str, ...] = ("mean", "max", "zeros", "dispersion", "calibration")

    def __init__(self, inner: Family, modelled: Sequence[str]) -> None:
        self.title, self.equation = self._wording(inner)
        super().__init__(inner, modelled, (_ZERO,))

    @cached_property
    def log_kernel(self) -> Any:
        inner = self.inner.log_kernel

        def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            rest = log1p(-_NEARLY_ONE * theta[-1]) + inner(y, known, eta, theta[:-1])
            return where(y > 0, rest, log_sum(log(theta[-1]), rest))

        return self.specialised(log_kernel)

    @cached_property
    def log_tails(self) -> Any:
        inner, log_kept = self.inner.log_tails, self._log_kept

        def log_tails(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            above = inner(y, known, eta, theta[:-1])[1] - log_kept(known, eta, theta[:-1])
            above = log1p(-_NEARLY_ONE * theta[-1]) + above
            return where(y < 0, -np.inf, log_complement(above)), where(y < 0, 0.0, above)

        return self.specialised(log_tails)

    @cached_property
    def _log_kept(self) -> Any:
        """The log of the share of the inner family's mass that is used."""
        return _all_kept

    def mean(self, response: Response, eta: Array, *theta: Array) -> Array:
        return self._factor(response, eta, *theta) * self.inner.mean(response, eta, *theta[:-1])

    def variance(self, response: Response, eta: Array, *theta: Array) -> Array | None:
        if (variance := self.inner.variance(response, eta, *theta[:-1])) is None:
            return None
        factor, mean = (
            self._factor(response, eta, *theta),
            self.inner.mean(response, eta, *theta[:-1]),
        )
        return factor * (variance + (1 - factor) * mean**2)

    def cdf(self, response: Response, eta: Array, *theta: Array) -> Array:
        above = 1 - self.inner.cdf(response, eta, *theta[:-1])
        return np.clip(1 - self._factor(response, eta, *theta) * above, theta[-1], 1)

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        others = self._simulate_others(rng, response, eta, *theta[:-1])
        return others * (rng.random(eta.shape) >= theta[-1])

    def _simulate_others(self, rng: np.random.Generator, response: Response, *at: Array) -> Array:
        return self.inner.simulate(rng, response, *at)

    def _factor(self, response: Response, eta: Array, *theta: Array) -> Array:
        """What multiplies the inner family's mass at each value above zero."""
        with np.errstate(all="ignore"):
            return (1 - theta[-1]) * np.exp(-self._log_kept(response.known, eta, theta[:-1]))

    def _wording(self, inner: Family) -> tuple[str, str]:
        law = rf"y_i = 0 \text{{ with probability }} \pi, \text{{ or else }} {inner.equation}"
        return f"{inner.title}, with extra zeros", law


class Hurdle(ZeroInflated):
    """Every zero is structural. The other rows follow the inner family, without its zeros."""

    zero_part = "hurdle"

    def __init__(self, inner: Family, modelled: Sequence[str]) -> None:
        super().__init__(inner, modelled)
        if not inner.is_discrete:
            self.checks = ("mean", "median", "max", "zeros")

    @cached_property
    def log_kernel(self) -> Any:
        inner, log_kept = self.inner.log_kernel, self._log_kept

        def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            own = inner(y, known, eta, theta[:-1]) - log_kept(known, eta, theta[:-1])
            return where(y > 0, log1p(-_NEARLY_ONE * theta[-1]) + own, log(theta[-1]))

        return self.specialised(log_kernel)

    @cached_property
    def _log_kept(self) -> Any:
        inner = self.inner.log_kernel

        def above_zero(known: Any, eta: Any, theta: Any) -> Any:
            return log_complement(inner(0.0, known, eta, theta))

        return self.specialised(above_zero) if self.is_discrete else _all_kept

    def prepared(self, design: Design) -> Design:
        design = design.as_numbers()
        if not (design.y != 0).any():
            raise InputError(f"{design.response.name!r} is 0 in every row")
        self.inner.prepared(self._above_zero(design))
        return design

    def spread(self, design: Design) -> float | None:
        return self.inner.spread(self._above_zero(design))

    def centre(self, design: Design) -> float:
        return self.inner.centre(self._above_zero(design))

    def working_response(self, design: Design) -> Array:
        """A zero says nothing of the linear predictor."""
        if not design.y.any():
            return np.zeros(len(design.y))
        return np.where(design.y > 0, self.inner.working_response(design), self.centre(design))

    def has_mass(self, response: Response) -> Array:
        return self.inner.has_mass(response) | (response.values == 0)

    def open_ends(self, response: Response) -> tuple[Array, Array]:
        return response.values == 0, response.values < 0

    def quantile(self, level: Any, response: Response, eta: Array, *theta: Array) -> Array:
        within = np.maximum(level - theta[-1], 1e-300) / (1 - _NEARLY_ONE * theta[-1])
        return self.inner.quantile(within, response, eta, *theta[:-1]) * (level > theta[-1])

    def _simulate_others(self, rng: np.random.Generator, response: Response, *at: Array) -> Array:
        zeros = np.zeros(len(response.values))
        return self.simulate_between(rng, zeros, zeros + np.inf, response, *at)

    def _above_zero(self, design: Design) -> Design:
        return (
            design.take(design.y != 0)
            if design.y.any()
            else replace(design, response=replace(design.response, values=design.y + 1))
        )

    def _wording(self, inner: Family) -> tuple[str, str]:
        law = super()._wording(inner)[1] + r", \quad y_i > 0"
        return f"a hurdle at zero, and above it {inner.title}", law
