"""Successes in known numbers of trials, and single yes-or-no outcomes, under the logit link."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.columns import level_name
from naismith.data.design import Design
from naismith.errors import InputError, rows_listed
from naismith.model.exponential import exp
from naismith.model.families.discrete import Discrete, refuse_non_counts

_CHUNK = 512  # factors of at most 2, so their product cannot overflow


class Binomial(Discrete):
    title = "a binomial response and the logit link"
    equation = r"y_i \sim \mathrm{Binomial}(n_i, p_i), \quad \log \frac{p_i}{1 - p_i} = \eta_i"
    link = "logit"
    uses_known = True
    gibbs = "polya_gamma"
    classical = "Binomial"
    if_overdispersed = "A random intercept for each row would allow for it."
    row_work = 150
    checks: tuple[str, ...] = ("mean", "zeros", "dispersion", "calibration")

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        total = 0.0
        for i in range(len(y)):
            total += y[i] * eta[i] - known[i] * (max(eta[i], 0) + math.log1p(exp(-abs(eta[i]))))
        return total

    @staticmethod
    def scores(y: Array, known: Array, eta: Array, hyper: Array, out: Array) -> None:
        for i in range(len(y)):
            out[i] = y[i] - known[i] / (1 + exp(-eta[i]))

    def constant(self, y: Array, known: Array) -> float:
        return float(_log_choices(y, known).sum())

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
        return special.logit((design.y + 0.5) / (design.known + 1)) - design.offset

    def centre(self, design: Design) -> float:
        trials = design.known.sum()
        share = np.clip(design.y.sum(), 0.5, trials - 0.5) / trials
        return float(special.logit(share) - np.average(design.offset, weights=design.known))

    def effective_rows(self, design: Design) -> float:
        return 2 * float(min(design.y.sum(), (design.known - design.y).sum()))

    def expected(self, eta: Array, known: Array) -> Array:
        return known * special.expit(eta)

    def variance(self, eta: Array, *given: Array) -> Array:
        odds = np.exp(-np.abs(eta))
        return given[0] * odds / (1 + odds) ** 2

    def information(self, y: Array, eta: Array, *given: Array) -> Array:
        return self.variance(eta, *given)

    def noise_variance(self, eta: Array, *given: Array) -> Array:
        return np.full(eta.shape, math.pi**2 / 3)  # of the logistic distribution

    def log_likelihood(self, y: Array, eta: Array, *given: Array) -> Array:
        softplus = np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))
        return y * eta - given[0] * softplus + _log_choices(y, given[0])

    def cdf(self, y: Array, eta: Array, *given: Array) -> Array:
        failures = given[0] - y
        return np.where(
            failures > 0, special.betainc(np.maximum(failures, 1), y + 1, special.expit(-eta)), 1
        )

    def simulate(self, rng: np.random.Generator, eta: Array, *given: Array) -> Array:
        return rng.binomial(given[0].astype(int), special.expit(eta)).astype(float)

    def _ends(self, y: Array, *given: Array) -> tuple[Array, Array]:
        return y == 0, y == given[0]

    def score(self, y: Array, eta: Array, *given: Array) -> Array:
        return y - self.expected(eta, given[0])


class Bernoulli(Binomial):
    title = "a binary response and the logit link"
    equation = r"y_i \sim \mathrm{Bernoulli}(p_i), \quad \log \frac{p_i}{1 - p_i} = \eta_i"
    row_work = 20
    checks = ("mean", "calibration")

    @staticmethod
    def total(y: Array, known: Array, eta: Array, hyper: Array) -> float:
        """Multiplying a chunk of terms saves all of its logarithms but one."""
        total = 0.0
        for start in range(0, len(y), _CHUNK):
            product = 1.0
            for i in range(np.uint64(start), np.uint64(min(start + _CHUNK, len(y)))):
                total += (y[i] - 0.5) * eta[i] - 0.5 * abs(eta[i])
                product *= 1 + exp(-abs(eta[i]))
            total -= math.log(product)
        return total

    def prepared(self, design: Design) -> Design:
        response, values = design.response, np.unique(design.y)
        if response.has_trials:
            raise InputError("prop() needs the binomial family")
        if len(values) == 2 and not response.outcomes and set(values) != {0, 1}:
            outcomes = replace(response, outcomes=tuple(map(level_name, values)))
            return replace(design, y=(design.y == values[1]).astype(float), response=outcomes)
        if (wrong := ~np.isin(design.y, [0, 1])).any():
            raise InputError(
                f"the bernoulli family needs a response with two values, but {response.name!r} "
                f"is neither 0 nor 1 in {rows_listed(design.rows[wrong])}"
            )
        return design

    def cdf(self, y: Array, eta: Array, *given: Array) -> Array:
        return np.where(y > 0, 1, special.expit(-eta))

    def simulate(self, rng: np.random.Generator, eta: Array, *given: Array) -> Array:
        return (rng.random(eta.shape) < special.expit(eta)).astype(float)


def _log_choices(y: Array, trials: Array) -> Array:
    return -np.log1p(trials) - special.betaln(y + 1, trials - y + 1)
