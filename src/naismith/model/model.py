"""The model contract: log prior, log-likelihood and gradient, on batches of parameters.

Coefficients are held in the basis where their priors are independent: β = base + mapping · w.
That one map absorbs fixed coefficients, the centred default intercept and a joint Normal prior.
A *state* is w, the family's hyperparameters, and the latent terms' hyperparameters.
A *draw* is a state followed by the values of each latent term. The likelihood takes draws.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from naismith.arrays import BLOCK_CELLS, Array, blocks
from naismith.config.priors import PriorSpec
from naismith.data.design import Design, Predictors
from naismith.model.default_priors import DefaultPrior
from naismith.model.families import Family
from naismith.model.latent import LatentTerm
from naismith.model.likelihood import add_totals, fill_scores
from naismith.model.parameters import Parameter
from naismith.model.target import Target
from naismith.threads import in_parallel

_BLOCK_ROWS = 16_384


@dataclass(frozen=True, eq=False)
class Model(Target):
    design: Design
    family: Family
    terms: tuple[LatentTerm, ...]
    coefficients: tuple[Parameter, ...]  # the free ones, as w
    hyperparameters: tuple[Parameter, ...]
    fixed_coefficients: tuple[Parameter, ...]
    base: Array
    mapping: Array
    defaults: DefaultPrior

    @property
    def spread(self) -> float:
        """The response's scale, which sets the default priors."""
        return self.defaults.spread

    @property
    def coefficient_priors(self) -> list[PriorSpec]:
        """As users read them: a default slope's is its margin of their joint Normal."""
        specs = [parameter.prior.spec for parameter in self.coefficients]
        own = [j for j, p in enumerate(self.coefficients) if p.is_default and p.key == "slopes"]
        rows = [self.design.names.index(self.coefficients[j].name) for j in own]
        means, sds = np.array([specs[j].values for j in own]).reshape(-1, 2).T
        for j, weights in zip(own, self.mapping[np.ix_(rows, own)], strict=True):
            sd = float(np.linalg.norm(weights * sds))
            mean = float(weights @ means)
            specs[j] = PriorSpec("normal", (mean if abs(mean) > 1e-9 * sd else 0.0, sd))
        return specs

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.coefficients + self.hyperparameters

    @property
    def free_names(self) -> list[str]:
        return [self.parameters[j].name for j in self.free]

    @property
    def width(self) -> int:
        """Of a draw."""
        return len(self.parameters) + sum(term.size for term in self.terms)

    @property
    def work(self) -> float:
        n, p = self.x.shape
        return n * (p + self.family.row_work) + 20 * p * p + 1000

    @property
    def tail_weight(self) -> float:
        """Posteriors approach the Normal as rows accumulate."""
        return float(
            np.clip(4 + (self.family.effective_rows(self.design) - len(self.free)) / 10, 4, 200)
        )

    @cached_property
    def is_direct(self) -> bool:
        """Whether w is β itself."""
        return not self.base.any() and np.array_equal(self.mapping, np.eye(len(self.base)))

    @cached_property
    def has_gaussian_priors(self) -> bool:
        return all(p.prior.is_gaussian and p.power == 1 for p in self.coefficients)

    @cached_property
    def x(self) -> Array:
        return self.design.x if self.is_direct else self.design.x @ self.mapping

    @cached_property
    def offset(self) -> Array:
        return self.design.offset + self.design.x @ self.base

    @cached_property
    def log_constant(self) -> float:
        return self.family.constant(self.design.y, self.design.known)

    @cached_property
    def row_blocks(self) -> list[slice]:
        """The rows, split up for threads. The split ignores their number, so sums cannot vary."""
        return list(blocks(len(self.x), BLOCK_CELLS // _BLOCK_ROWS)) or [slice(0, 0)]

    def on_rows(self, keep: Array) -> Self:
        """The same model, with the same priors and levels, on some of its rows."""
        return replace(self, design=self.design.take(keep))

    def latent(self, draws: Array) -> Iterator[tuple[LatentTerm, Array, list[Array]]]:
        """Each term with its values, of which a state has none, and its hyperparameters."""
        hyper, value = (
            len(self.coefficients) + len(self.family.hyperparameters),
            len(self.parameters),
        )
        for term in self.terms:
            count = len(term.hyperparameters)
            yield term, draws[:, value : value + term.size], list(draws[:, hyper : hyper + count].T)
            hyper, value = hyper + count, value + term.size

    def given(self, draws: Array, known: Array) -> list[Array]:
        """What the family's array methods take after eta, for rows with these known values."""
        first = len(self.coefficients)
        hyper = [draws[:, first + j, None] for j in range(len(self.family.hyperparameters))]
        return [known, *hyper] if self.family.uses_known else hyper

    def at(self, draws: Array, rows: Any = slice(None)) -> tuple[Array, ...]:
        """The arguments of the family's array methods: y, eta, and what is given."""
        return (
            self.design.y[rows],
            self.eta(draws, rows),
            *self.given(draws, self.design.known[rows]),
        )

    def eta(self, draws: Array, rows: Any = slice(None)) -> Array:
        """The linear predictor, draws by rows."""
        eta = self.fixed_eta(draws, rows)
        for column, (_, values, _) in enumerate(self.latent(draws)):
            eta += values[:, self.design.codes[rows, column]]
        return eta

    def fixed_eta(self, states: Array, rows: Any = slice(None)) -> Array:
        """Without the latent terms."""
        return states[:, : len(self.coefficients)] @ self.x[rows].T + self.offset[rows]

    def new_eta(self, states: Array, new: Predictors, rows: slice) -> Array:
        """Without the latent terms."""
        x = new.x[rows]
        w = states[:, : len(self.coefficients)]
        return w @ (x @ self.mapping).T + x @ self.base + new.offset[rows]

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
        return np.hstack(
            [states, *(term.prior_draws(rng, *h) for term, _, h in self.latent(states))]
        )

    def log_likelihood(self, draws: Array) -> Array:
        if self.terms:
            parts = blocks(len(self.x), len(draws))
            return np.sum([self.pointwise(draws, rows).sum(axis=1) for rows in parts], axis=0)
        data = self.x, self.design.y, self.design.known, self.offset
        total, draws = self.family.compiled_total, np.ascontiguousarray(draws)

        def of_rows(rows: slice) -> Array:
            add_totals(total, *(part[rows] for part in data), draws, totals := np.zeros(len(draws)))
            return totals

        return self.log_constant + reduce(np.add, in_parallel(of_rows, self.row_blocks))

    def pointwise(self, draws: Array, rows: Any = slice(None)) -> Array:
        """The log-likelihood, draws by rows."""
        return self.family.log_likelihood(*self.at(draws, rows))

    def scores(self, draws: Array, eta: Array, rows: Any = slice(None)) -> Array:
        """The log-likelihood's derivative in eta."""
        out, p = np.empty(eta.shape), len(self.coefficients)
        hyper = np.ascontiguousarray(draws[:, p : len(self.parameters)])
        data = self.design.y[rows], self.design.known[rows], np.ascontiguousarray(eta)
        fill_scores(self.family.compiled_scores, *data, hyper, out)
        return out

    def evaluate(
        self, points: Array, smooth: bool = False, rng: np.random.Generator | None = None
    ) -> tuple[Array, Array]:
        states, terms = self.place(points, smooth)
        with np.errstate(invalid="ignore", over="ignore"):
            density = terms @ np.ones(terms.shape[1]) + self.log_likelihood(states)
        density[~np.isfinite(density)] = -np.inf
        return states, density

    def gradient(self, points: Array, steps: Array) -> Array:
        """The family's score gives the coefficients' likelihood term; the rest is differenced."""
        p = len(self.coefficients)
        states, _ = self.place(points, smooth=True)
        high, low = points + steps, points - steps
        (above, prior_above), (below, prior_below) = self.place(high, True), self.place(low, True)
        change = prior_above - prior_below

        def slopes(rows: slice) -> Array:
            parts = blocks(rows.stop, 16 * len(points), rows.start)
            terms = (self.scores(states, self.eta(states, own), own) @ self.x[own] for own in parts)
            return sum(terms, np.zeros((len(points), p)))

        change[:, :p] += sum(in_parallel(slopes, self.row_blocks)) * (above - below)[:, :p]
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
