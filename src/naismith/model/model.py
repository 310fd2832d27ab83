"""The model contract: log prior, log-likelihood and gradient, on batches of parameters.

Coefficients are held in the basis where their priors are independent: β = base + mapping · w.
That one map absorbs fixed coefficients, the centred default intercept and a joint Normal prior.
A *state* is w followed by the family's hyperparameters. A *point* is the free coordinates.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from naismith.arrays import Array, blocks
from naismith.data.design import Design, Predictors
from naismith.model.compiled import compiled
from naismith.model.densities import place_all
from naismith.model.families import Family
from naismith.model.parameters import Parameter

_TILE = 256  # rows by states: the linear predictors of one tile stay in cache


@dataclass(frozen=True, eq=False)
class Model:
    design: Design
    family: Family
    coefficients: tuple[Parameter, ...]  # the free ones, as w
    hyperparameters: tuple[Parameter, ...]
    fixed_coefficients: tuple[Parameter, ...]
    base: Array
    mapping: Array
    spread: float  # the response's scale, which sets the default priors

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """One for each column of a state."""
        return self.coefficients + self.hyperparameters

    @cached_property
    def free(self) -> Array:
        """The columns of a state that have a coordinate."""
        return np.flatnonzero([not parameter.is_fixed for parameter in self.parameters])

    @cached_property
    def table(self) -> Array:
        return np.array([p.prior.row(p.power) for p in self.parameters]).reshape(-1, 8)

    @cached_property
    def is_direct(self) -> bool:
        """Whether w is β itself."""
        return not self.base.any() and np.array_equal(self.mapping, np.eye(len(self.base)))

    @cached_property
    def x(self) -> Array:
        return self.design.x if self.is_direct else self.design.x @ self.mapping

    @cached_property
    def offset(self) -> Array:
        return self.design.offset + self.design.x @ self.base

    def on_rows(self, keep: Array) -> Self:
        """The same model, with the same priors, on some of its rows."""
        return replace(self, design=self.design.take(keep))

    def place(self, points: Array, smooth: bool = False) -> tuple[Array, Array]:
        """The states at some points, and each coordinate's log prior."""
        states, terms = np.empty((len(points), len(self.table))), np.empty(points.shape)
        place_all(self.table, np.ascontiguousarray(points), smooth, states, terms)
        return states, terms

    def points(self, states: Array, rng: np.random.Generator | None = None) -> Array:
        """The inverse of `place`. With `rng`, a discrete value is spread over its interval."""
        points = np.empty((len(states), len(self.free)))
        for column, j in enumerate(self.free):
            parameter = self.parameters[j]
            value = parameter.value(states[:, j])
            if rng and parameter.prior.is_discrete:
                value = value + rng.uniform(-0.5, 0.5, len(value))
            points[:, column] = parameter.coordinate(value)
        return points

    def log_prior(self, states: Array) -> Array:
        """The density of the quantities that the priors name."""
        total = np.zeros(len(states))
        for j in self.free:
            total += self.parameters[j].prior.log_density(self.parameters[j].value(states[:, j]))
        return total

    def prior_draws(self, count: int, rng: np.random.Generator) -> Array:
        states = np.empty((count, len(self.parameters)))
        for j, parameter in enumerate(self.parameters):
            states[:, j] = parameter.state(parameter.prior.quantile(rng.random(count)))
        return states

    def log_likelihood(self, states: Array) -> Array:
        totals = np.zeros(len(states))
        data = self.x, self.design.y, self.offset
        _add_log_likelihoods(
            self.family.compiled_total, *data, np.ascontiguousarray(states), totals
        )
        return totals

    def pointwise(self, states: Array) -> Array:
        """The log-likelihood, states by rows."""
        return self.family.log_likelihood(self.design.y, self.eta(states), *self.hyper(states))

    def evaluate(self, points: Array, smooth: bool = False) -> tuple[Array, Array]:
        """The states at some points, and the log of prior times likelihood there."""
        states, terms = self.place(points, smooth)
        with np.errstate(invalid="ignore"):
            density = terms @ np.ones(terms.shape[1]) + self.log_likelihood(states)
        density[~np.isfinite(density)] = -np.inf
        return states, density

    def log_density(self, points: Array, smooth: bool = False) -> Array:
        return self.evaluate(points, smooth)[1]

    def eta(self, states: Array, rows: Any = slice(None)) -> Array:
        """The linear predictor, states by rows."""
        return states[:, : len(self.coefficients)] @ self.x[rows].T + self.offset[rows]

    def new_eta(self, states: Array, new: Predictors, rows: slice) -> Array:
        x = new.x[rows]
        w = states[:, : len(self.coefficients)]
        return w @ (x @ self.mapping).T + x @ self.base + new.offset[rows]

    def hyper(self, states: Array) -> list[Array]:
        """The family's hyperparameters, each as a column."""
        return [states[:, j, None] for j in range(len(self.coefficients), states.shape[1])]

    def gradient(self, points: Array, steps: Array) -> Array:
        """Of the smooth log density. The family's score gives the coefficients' likelihood term;
        the cheap remainder is differenced, by `steps` in each coordinate."""
        p = len(self.coefficients)
        states, _ = self.place(points, smooth=True)
        high, low = points + steps, points - steps
        (above, prior_above), (below, prior_below) = self.place(high, True), self.place(low, True)
        change = prior_above - prior_below
        for rows in blocks(len(self.x), 16 * len(points)):
            score = self.family.score(
                self.design.y[rows], self.eta(states, rows), *self.hyper(states)
            )
            change[:, :p] += (score @ self.x[rows]) * (above - below)[:, :p]
        for column in range(p, len(self.free)):
            moved = np.arange(states.shape[1]) == self.free[column]
            up, down = (self.log_likelihood(np.where(moved, s, states)) for s in (above, below))
            change[:, column] += up - down
        return change / (high - low)

    def named(self, states: Array) -> dict[str, Array]:
        """The quantities that users see, from states of any leading shape."""
        w = states[..., : len(self.coefficients)]
        betas = w if self.is_direct else self.base + w @ self.mapping.T
        named = {name: betas[..., j] for j, name in enumerate(self.design.names)}
        for j, parameter in enumerate(self.hyperparameters, start=w.shape[-1]):
            if parameter.key:
                named[parameter.name] = states[..., j]
        for parameter in self.fixed_coefficients + self.parameters:
            if parameter.power != 1:
                named[parameter.key] = parameter.value(named[parameter.name])
        for name, contrast in self.design.contrasts.items():
            named[name] = betas @ contrast.weights + contrast.constant
        return named

    def states(self, named: Mapping[str, Array], shape: tuple[int, ...]) -> Array:
        """The inverse of `named`."""
        states = np.empty((*shape, len(self.parameters)))
        for j, parameter in enumerate(self.parameters):
            states[..., j] = (
                named[parameter.name] if parameter.key else parameter.prior.spec.values[0]
            )
        if not self.is_direct and (p := len(self.coefficients)):
            free = [self.design.names.index(parameter.name) for parameter in self.coefficients]
            states[..., :p] = (states[..., :p] - self.base[free]) @ np.linalg.inv(
                self.mapping[free]
            ).T
        return states

    @property
    def free_names(self) -> list[str]:
        return [self.parameters[j].name for j in self.free]


@compiled
def _add_log_likelihoods(
    total: Any, x: Array, y: Array, offset: Array, states: Array, totals: Array
) -> None:
    n, p = x.shape
    w, eta = np.empty((_TILE, p)), np.zeros(_TILE * _TILE)
    for first in range(0, len(states), _TILE):
        count = min(_TILE, len(states) - first)
        for i in range(count):
            for j in range(p):
                w[i, j] = states[first + i, j]
        for start in range(0, n, _TILE):
            stop = min(start + _TILE, n)
            tile = eta[: count * (stop - start)].reshape(count, stop - start)
            np.dot(w[:count], x[start:stop].T, tile)
            responses, offsets = y[start:stop], offset[start:stop]
            for i in range(count):
                row = tile[i]
                for k in range(len(row)):
                    row[k] = offsets[k] + (row[k] if p else 0.0)
                totals[first + i] += total(responses, row, states[first + i, p:])
