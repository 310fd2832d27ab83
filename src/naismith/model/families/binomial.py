"""Successes in known numbers of trials, and single yes-or-no outcomes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.columns import level_name
from naismith.data.design import Design, Response
from naismith.errors import InputError, rows_listed
from naismith.model.families.base import Family
from naismith.model.families.discrete import refuse_non_counts, statsmodels_glm
from naismith.model.links import LOGIT, PROBABILITY_LINKS
from naismith.numerics.elementary import exp, where
from naismith.numerics.special import beta_tails

_CHUNK = 512  # factors of at most 2, so their product cannot overflow


class Binomial(Family):
    link, links = LOGIT, PROBABILITY_LINKS
    is_discrete = True
    augmentation: Any = "polya_gamma"
    skew: Any = staticmethod(lambda eta: -np.tanh(eta / 2))
    if_overdispersed = "Use the beta_binomial family."
    row_work = 40
    checks: tuple[str, ...] = ("mean", "zeros", "dispersion", "calibration")
    noun, law = "a binomial", r"\mathrm{Binomial}(n_i, p_i)"

    def __init__(self, modelled: Sequence[str] = (), link: str | None = None) -> None:
        name = link or self.link.name
        self.title = f"{self.noun} response and the {name} link"
        self.equation = rf"y_i \sim {self.law}, \quad \mathrm{{{name}}}(p_i) = \eta_i"
        super().__init__(modelled, link)

    @cached_property
    def log_kernel(self) -> Any:
        tails = self.link.log_tails

        def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            success, failure = tails(eta)
            return y * success + (known - y) * failure

        return self.specialised(log_kernel)

    @cached_property
    def log_tails(self) -> Any:
        tails = self.link.log_tails

        def log_tails(y: Any, known: Any, eta: Any, theta: Any) -> Any:
            (success, failure), is_none, is_all = tails(eta), y < 0, y > known - 1
            inside = where(is_none | is_all, 0.0, y)
            failures = where(known < 1, 1.0, known - inside)
            below, above = beta_tails(failures, inside + 1, exp(failure), exp(success))
            below = where(is_none, -np.inf, where(is_all, 0.0, below))
            return below, where(is_none, 0.0, where(is_all, -np.inf, above))

        return self.specialised(log_tails)

    def size_biased_tails(
        self, y: Array, response: Response, eta: Array, *theta: Array
    ) -> tuple[Array, Array]:
        return self.tails(y - 1, replace(response, known=response.known - 1), eta)

    def chance(self, eta: Array) -> Array:
        """Of a success."""
        return self.link.inverse(eta)

    def log_base_measure(self, response: Response) -> Array:
        y, trials = response.values, response.known
        return -np.log1p(trials) - special.betaln(y + 1, trials - y + 1)

    def prepared(self, design: Design) -> Design:
        if not design.response.has_trials:
            raise InputError(
                "this family needs successes in trials, as in `k | trials(n) ~ x`; "
                "for one trial a row, use bernoulli"
            )
        refuse_non_counts(design.y, repr(design.response.name), design)
        refuse_non_counts(design.known, "the number of trials", design, least=1)
        if (wrong := design.y > design.known).any():
            raise InputError(
                f"there are more successes than trials in {rows_listed(design.rows[wrong])}"
            )
        return design

    def working_response(self, design: Design) -> Array:
        return self.link.apply((design.y + 0.5) / (design.known + 1)) - design.offset

    def centre(self, design: Design) -> float:
        cases = design.response.cases
        trials = design.known @ cases
        share = np.clip(design.y @ cases, 0.5, trials - 0.5) / trials
        offset = np.average(design.offset, weights=design.known * cases)
        return float(self.link.apply(share) - offset)

    def effective_rows(self, design: Design) -> float:
        cases = design.response.cases
        return 2 * float(min(design.y @ cases, (design.known - design.y) @ cases))

    def mean(self, response: Response, eta: Array, *theta: Array) -> Array:
        return response.known * self.chance(eta)

    def variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        return response.known * np.exp(np.add(*self.link.log_tails(eta)))

    def information(self, response: Response, eta: Array, *theta: Array) -> Array:
        if self.link is LOGIT and not theta:  # the canonical link
            odds = np.exp(-np.abs(eta))
            return response.known * odds / (1 + odds) ** 2
        return super().information(response, eta, *theta)

    def noise_variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        return np.full(eta.shape, self.link.latent_variance)

    def cdf(self, response: Response, eta: Array, *theta: Array) -> Array:
        y, failures = response.values, response.known - response.values
        below = special.betainc(np.maximum(failures, 1), y + 1, np.exp(self.link.log_tails(eta)[1]))
        return np.where(failures > 0, below, 1)

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        return rng.binomial(response.known.astype(int), self.chance(eta)).astype(float)

    def open_ends(self, response: Response) -> tuple[Array, Array]:
        return response.values == 0, response.values == response.known

    def check_curves(self, response: Response) -> tuple[str, ...]:
        return ("frequencies", "calibration") if response.known.max() > 1 else ("calibration",)

    def glm(
        self, response: Response, x: Array, offset: Array, fixed: dict[str, float]
    ) -> tuple[Any, dict[str, float]] | None:
        from statsmodels.genmod.families import links

        link = {"logit": links.Logit, "probit": links.Probit, "cloglog": links.CLogLog}
        counts = np.column_stack([response.values, response.known - response.values])
        return statsmodels_glm(counts, x, offset, "Binomial", link=link[self.link.name]()).fit(), {}


class Bernoulli(Binomial):
    noun, law = "a binary", r"\mathrm{Bernoulli}(p_i)"
    log_tails: Any = None  # one trial has nothing to censor or truncate
    row_work = 20
    checks = ("mean", "calibration")

    @staticmethod
    def _fused_sum(data: Array, eta: Array, hyper: Array) -> float:
        """Multiplying a chunk of terms saves all of its logarithms but one."""
        y, total = data[0], 0.0
        for start in range(0, len(y), _CHUNK):
            product = 1.0
            for i in range(np.uint64(start), np.uint64(min(start + _CHUNK, len(y)))):
                total += (y[i] - 0.5) * eta[i] - 0.5 * abs(eta[i])
                product *= 1 + exp(-abs(eta[i]))
            total -= math.log(product)
        return total

    fused_sum: Any = _fused_sum

    def log_base_measure(self, response: Response) -> Array:
        return np.zeros(len(response.values))

    def prepared(self, design: Design) -> Design:
        response, values = design.response, np.unique(design.y)
        if response.has_trials:
            raise InputError("successes in trials need the binomial family")
        if len(response.outcomes) > 2:
            raise InputError(
                f"the bernoulli family needs two labels, but {response.name!r} has "
                f"{len(response.outcomes):,}; use ordinal or categorical"
            )
        if len(values) == 2 and not response.outcomes and set(values) != {0, 1}:
            events, outcomes = (design.y == values[1]).astype(float), map(level_name, values)
            return replace(design, response=replace(response, values=events, outcomes=(*outcomes,)))
        if (wrong := ~np.isin(design.y, [0, 1])).any():
            raise InputError(
                f"the bernoulli family needs a response with two values, but {response.name!r} "
                f"is neither 0 nor 1 in {rows_listed(design.rows[wrong])}"
            )
        return design

    def cdf(self, response: Response, eta: Array, *theta: Array) -> Array:
        return np.where(response.values > 0, 1, 1 - self.chance(eta))

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        return (rng.random(eta.shape) < self.chance(eta)).astype(float)
