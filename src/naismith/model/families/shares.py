"""Shares that follow a beta distribution: seen directly, or through successes in trials."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.design import Design, Response
from naismith.errors import InputError, rows_listed
from naismith.model.families.base import Family
from naismith.model.families.binomial import Binomial
from naismith.model.links import LOG, LOGIT, PROBABILITY_LINKS, Link
from naismith.model.parameters import Hyperparameter
from naismith.numerics.compiled import compiled
from naismith.numerics.elementary import LOG_ROOT_2PI, exp, log, log_rising, stirling_error, where
from naismith.numerics.special import beta_tails

_EDGE, _LEAST = 1e-16, 1e-300
_MOST_SUMMED_TRIALS = 1000
_PRECISION = Hyperparameter(
    "precision",
    {"precision": 1.0},
    lambda _: PriorSpec("lognormal", (3, 2.5)),
    start=10.0,
    link=LOG,
)


def _shapes(link: Link, eta: Array, precision: Array) -> tuple[Array, Array]:
    share, rest = (np.maximum(np.exp(tail), _LEAST) for tail in link.log_tails(eta))
    return share * precision, rest * precision


class Beta(Family):
    link, links = LOGIT, PROBABILITY_LINKS
    parameters = (_PRECISION,)
    row_work = 150
    checks = ("median", "iqr", "min", "max", "residual_skew", "spread_trend", "curvature")

    def __init__(self, modelled: Sequence[str] = (), link: str | None = None) -> None:
        name = link or self.link.name
        self.title = f"a beta response and the {name} link"
        self.equation = (
            r"y_i \sim \mathrm{Beta}(\mu_i \phi, (1 - \mu_i) \phi), \quad "
            rf"\mathrm{{{name}}}(\mu_i) = \eta_i"
        )
        super().__init__(modelled, link)

    @cached_property
    def log_kernel(self) -> Any:
        tails = self.link.log_tails

        def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            """In Stirling's form, so that a large precision keeps its digits."""
            (share, rest), (precision,) = tails(eta), theta
            a, b = exp(share) * precision, exp(rest) * precision
            log_y, log_rest = log(y + _LEAST), log(1 - y + _LEAST)
            errors = stirling_error(precision) - stirling_error(a) - stirling_error(b)
            peak = 0.5 * (log(precision) + share + rest) - LOG_ROOT_2PI + errors
            return peak + a * (log_y - share) + b * (log_rest - rest) - log_y - log_rest

        return self.specialised(log_kernel)

    @cached_property
    def log_tails(self) -> Any:
        tails = self.link.log_tails

        def log_tails(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            (share, rest), (precision,) = tails(eta), theta
            below, above = where(y > 0, y, _LEAST), where(y < 1, 1 - y, _LEAST)
            return beta_tails(exp(share) * precision, exp(rest) * precision, below, above)

        return self.specialised(log_tails)

    def size_biased_tails(
        self, y: Array, response: Response, eta: Array, *theta: Array
    ) -> tuple[Array, Array]:
        a, b = _shapes(self.link, eta, *theta)
        return beta_tails(a + 1, b, np.clip(y, _LEAST, 1), np.clip(1 - y, _LEAST, 1))

    def prepared(self, design: Design) -> Design:
        design = design.as_numbers()
        name, y = design.response.name, design.y
        if (wrong := (y < 0) | (y > 1)).any():
            raise InputError(
                f"{name!r} must be a share, but is outside 0 to 1 in "
                f"{rows_listed(design.rows[wrong])}; divide a percentage by 100"
            )
        lower, upper = design.response.interval
        if (wrong := (upper <= 0) | (lower >= 1)).any():
            raise InputError(
                f"a beta response lies strictly between 0 and 1, but {name!r} is exactly "
                f"{y[wrong][0]:g} in {rows_listed(design.rows[y == y[wrong][0]])}; if it counts "
                "successes in trials, write `k | trials(n)` with the beta_binomial family"
            )
        return design

    def working_response(self, design: Design) -> Array:
        return self.link.apply(np.clip(design.y, 1e-4, 1 - 1e-4)) - design.offset

    def centre(self, design: Design) -> float:
        y, offset = np.average([design.y, design.offset], axis=1, weights=design.response.cases)
        return float(self.link.apply(y) - offset)

    def mean(self, response: Response, eta: Array, *theta: Array) -> Array:
        return self.link.inverse(eta)

    def quantile(self, level: Any, response: Response, eta: Array, *theta: Array) -> Array:
        return special.betaincinv(*_shapes(self.link, eta, *theta), level)

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        return np.clip(rng.beta(*_shapes(self.link, eta, *theta)), _LEAST, 1 - _EDGE)

    def noise_variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        """That of the share's logit, in the link's units."""
        logit = np.add(*special.polygamma(1, _shapes(self.link, eta, *theta)))
        return logit * self.link.latent_variance / LOGIT.latent_variance

    def check_curves(self, response: Response) -> tuple[str, ...]:
        return ("quantiles",)


class BetaBinomial(Binomial):
    noun, law = "a beta-binomial", r"\mathrm{BetaBinomial}(n_i, p_i \phi, (1 - p_i) \phi)"
    parameters = (_PRECISION,)
    augmentation = skew = None
    log_tails: Any = None
    if_overdispersed = ""
    row_work = 300

    @cached_property
    def log_kernel(self) -> Any:
        tails = self.link.log_tails

        def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            """The binomial's, and what a finite precision adds to it."""
            (success, failure), (precision,), rest = tails(eta), theta, known - y
            a, b = exp(success) * precision + _LEAST, exp(failure) * precision + _LEAST
            extra = log_rising(y, a) + log_rising(rest, b) - log_rising(known, precision)
            return y * success + rest * failure + extra

        return self.specialised(log_kernel)

    def variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        return super().variance(response, eta) * (response.known + theta[0]) / (1 + theta[0])

    def cdf(self, response: Response, eta: Array, *theta: Array) -> Array:
        """A sum of masses. With many trials, that of the beta with the same two moments."""
        (y, trials), (a, b) = (response.values, response.known), _shapes(self.link, eta, *theta)
        shrunk = (trials - 1 + _EDGE) / (trials + a + b)
        found = special.betainc(a * shrunk, b * shrunk, np.minimum((y + 0.5) / trials, 1))
        if (few := trials <= _MOST_SUMMED_TRIALS).any():
            none = self.log_likelihood(replace(response, values=0 * y), eta, *theta)
            own = np.broadcast_arrays(y, trials, a, b, none)
            found[:, few] = _summed(*(np.ravel(each[:, few]) for each in own)).reshape(len(eta), -1)
        return found

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        chance = rng.beta(*_shapes(self.link, eta, *theta))
        return rng.binomial(response.known.astype(int), chance).astype(float)

    def glm(self, response: Response, x: Array, offset: Array, fixed: dict[str, float]) -> None:
        return None


@compiled
def _summed(y: Array, trials: Array, a: Array, b: Array, log_mass_at_zero: Array) -> Array:
    """Each mass is a simple multiple of the one before."""
    found = np.empty(len(y))
    for i in range(len(y)):
        scale, term, total = log_mass_at_zero[i], 1.0, 1.0
        for k in range(int(y[i])):
            term *= (trials[i] - k) * (k + a[i]) / ((k + 1) * (trials[i] - k - 1 + b[i]))
            total += term
            if total > 1e100:
                scale, term, total = scale + np.log(total), term / total, 1.0
        found[i] = min(np.exp(scale + np.log(total)), 1.0) if y[i] < trials[i] else 1.0
    return found
