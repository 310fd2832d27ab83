"""Successes in known numbers of trials, and single yes-or-no outcomes, under the logit link."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.columns import level_name
from naismith.data.design import Design, Response
from naismith.errors import InputError, rows_listed
from naismith.model.families.discrete import Discrete, refuse_non_counts, statsmodels_glm
from naismith.model.links import LOGIT
from naismith.numerics.compiled import generic
from naismith.numerics.elementary import exp, softplus

_CHUNK = 512  # factors of at most 2, so their product cannot overflow


class Binomial(Discrete):
    title = "a binomial response and the logit link"
    equation = r"y_i \sim \mathrm{Binomial}(n_i, p_i), \quad \log \frac{p_i}{1 - p_i} = \eta_i"
    link = LOGIT
    augmentation = "polya_gamma"
    skew: Any = staticmethod(lambda eta: -np.tanh(eta / 2))
    if_overdispersed = "A random intercept for each row would allow for it."
    row_work = 40
    checks: tuple[str, ...] = ("mean", "zeros", "dispersion", "calibration")

    @staticmethod
    @generic
    def log_kernel(y: Any, known: Any, eta: Any, theta: Any) -> Any:
        return y * eta - known * softplus(eta)

    def log_base_measure(self, response: Response) -> Array:
        y, trials = response.values, response.known
        return -np.log1p(trials) - special.betaln(y + 1, trials - y + 1)

    def prepared(self, design: Design) -> Design:
        if not design.response.has_trials:
            raise InputError(
                "the binomial family needs `prop(successes, trials) ~ ...`; "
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
        trials = design.known.sum()
        share = np.clip(design.y.sum(), 0.5, trials - 0.5) / trials
        return float(self.link.apply(share) - np.average(design.offset, weights=design.known))

    def effective_rows(self, design: Design) -> float:
        return 2 * float(min(design.y.sum(), (design.known - design.y).sum()))

    def mean(self, response: Response, eta: Array, *theta: Array) -> Array:
        return response.known * special.expit(eta)

    def variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        odds = np.exp(-np.abs(eta))
        return response.known * odds / (1 + odds) ** 2

    def information(self, response: Response, eta: Array, *theta: Array) -> Array:
        return self.variance(response, eta)

    def noise_variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        return np.full(eta.shape, math.pi**2 / 3)  # of the logistic distribution

    def cdf(self, response: Response, eta: Array, *theta: Array) -> Array:
        y, failures = response.values, response.known - response.values
        return np.where(
            failures > 0, special.betainc(np.maximum(failures, 1), y + 1, special.expit(-eta)), 1
        )

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        return rng.binomial(response.known.astype(int), special.expit(eta)).astype(float)

    def open_ends(self, response: Response) -> tuple[Array, Array]:
        return response.values == 0, response.values == response.known

    def check_curves(self, response: Response) -> tuple[str, ...]:
        return ("frequencies", "calibration") if response.known.max() > 1 else ("calibration",)

    def glm(
        self, response: Response, x: Array, offset: Array, fixed: dict[str, float]
    ) -> tuple[Any, dict[str, float]]:
        counts = np.column_stack([response.values, response.known - response.values])
        return statsmodels_glm(counts, x, offset, "Binomial").fit(), {}


class Bernoulli(Binomial):
    title = "a binary response and the logit link"
    equation = r"y_i \sim \mathrm{Bernoulli}(p_i), \quad \log \frac{p_i}{1 - p_i} = \eta_i"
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
            raise InputError("prop() needs the binomial family")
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
        return np.where(response.values > 0, 1, special.expit(-eta))

    def simulate(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        return (rng.random(eta.shape) < special.expit(eta)).astype(float)
