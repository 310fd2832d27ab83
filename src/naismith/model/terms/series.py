"""Stationary first-order autoregressions, observed at any whole times.

Across a gap of d steps, the next value is ρᵈ times the last, plus noise of variance
sd² (1 - ρ²ᵈ). So the precision is tridiagonal, and times with no rows need no values.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from naismith.arrays import Array
from naismith.config.priors import PriorSpec
from naismith.data.structures import NEW, Placement, Series
from naismith.errors import InputError
from naismith.model.parameters import Hyperparameter
from naismith.model.terms.base import LEAST_INNOVATION, Block, LatentTerm


class Autoregression(LatentTerm):
    kind = "series"
    title = "a latent first-order autoregression"
    equation = r"\mathrm{Cov}(U_j, U_k) = TAU^2 \rho^{|t_j - t_k|}"

    def __init__(self, structure: Series, fitted: Placement, prefix: str = "") -> None:
        super().__init__(structure, fitted, prefix)
        # The steps since the level before. It is 0 where a series starts.
        self._gaps = np.append(0, np.diff(structure.times) * (np.diff(structure.series) == 0))
        self._lengths, self._counts = np.unique(self._gaps[self._gaps > 0], return_counts=True)
        if self._counts.sum() < 2:
            raise InputError("ar1() needs a series with rows at several different times")

    @cached_property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        """By default the correlation across one of the shorter gaps is uniform.

        LKJ(1) is Uniform(-1, 1) in a form that a sensitivity grid can narrow without cutting it.
        """
        short, usual = np.quantile(self._gaps[self._gaps > 0], [0.1, 0.5], method="lower").tolist()
        default = PriorSpec("lkj", (1,)) if short == 1 else PriorSpec("beta", (short, 1))
        rho = self._bounded("ar1.rho", -1, default, 0.6 ** (1 / usual))
        return self._scale("ar1.sd"), replace(rho, lkj_dimension=2)

    @property
    def blocks(self) -> list[Block]:
        """The identity, and for each length of gap the squares and the products across it."""
        parts = [sparse.eye_array(self.size)]
        for length in self._lengths:
            later = np.flatnonzero(self._gaps == length)
            across = sparse.coo_array((np.ones(len(later)), (later, later - 1)), (self.size,) * 2)
            both = (across + across.T).tocsr()
            parts += [sparse.diags_array(both.sum(axis=0)).tocsr(), both]
        return [Block(parts)]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        sd, rho = hyper
        correlation = rho ** self._lengths[:, None]
        innovation = (1 - correlation) * (1 + correlation)
        weights = (
            np.stack([correlation**2 / innovation, -correlation / innovation], axis=1).reshape(
                -1, len(sd)
            )
            / sd**2
        )
        log_determinant = -2 * self.size * np.log(sd) - self._counts @ np.log(innovation)
        is_regular = innovation.min(axis=0) > LEAST_INNOVATION
        return [sd**-2, *weights], np.where(is_regular, log_determinant, -np.inf)

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        sd, rho = hyper
        values = rng.standard_normal((self.size, len(sd)))
        for j in np.flatnonzero(self._gaps):
            correlation = rho ** self._gaps[j]
            values[j] = correlation * values[j - 1] + np.sqrt(1 - correlation**2) * values[j]
        return (sd * values).T

    def at_new(self, values: Array, new: Placement, *hyper: Array) -> tuple[Array, Array]:
        """Between two fitted times it is a bridge; past the last, a forecast."""
        own, (series, times) = self.structure, new.covariates.T
        after = np.searchsorted(own.series + 1j * own.times, series + 1j * times)
        mean, variance = self._conditional(values, series, times, after - 1, after, *hyper)
        is_new = new.codes == NEW
        return np.where(is_new, mean, values[:, new.codes]), variance * is_new

    def new_groupings(self, new: Placement) -> dict[str, Array]:
        return dict.fromkeys(self.structure.columns[1:], new.covariates[:, 0] == NEW)

    def full_conditional(self, values: Array, *hyper: Array) -> tuple[Array, Array]:
        own, places = self.structure, np.arange(self.size)
        return self._conditional(values, own.series, own.times, places - 1, places + 1, *hyper)

    @property
    def coordinates(self) -> Array:
        return np.column_stack([self.structure.written, self.structure.series])

    def details(self) -> dict[str, Any]:
        return {"series": int((self._gaps == 0).sum()), "step": self.structure.step}

    def _conditional(
        self, values: Array, series: Array, times: Array, before: Array, after: Array, *hyper: Array
    ) -> tuple[Array, Array]:
        """The mean and variance at some times, given the levels on either side, if any."""
        sd, rho = (draws[:, None] for draws in hyper)

        def neighbour(places: Array) -> tuple[Array, Array]:
            level = np.clip(places, 0, self.size - 1)
            exists = (level == places) & (self.structure.series[level] == series)
            return exists * rho ** np.abs(self.structure.times[level] - times), values[:, level]

        (a, earlier), (b, later) = neighbour(before), neighbour(after)
        total = 1 - (a * b) ** 2
        mean = (a * (1 - b**2) * earlier + b * (1 - a**2) * later) / total
        return mean, sd**2 * (1 - a**2) * (1 - b**2) / total
