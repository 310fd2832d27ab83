"""Lay a model out as one Gaussian field: its latent blocks, then its coefficients."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from naismith.arrays import Array, blocks
from naismith.model.families.normal import LOG_ROOT_2PI
from naismith.model.latent.process import GaussianProcess
from naismith.model.model import Model
from naismith.model.sparsity import analyse
from naismith.samplers.basis import Basis
from naismith.samplers.field.conditional import System


@dataclass(frozen=True)
class Sites:
    """Row i counts as exp(c · (pulls η - weights η² / 2)), where c is 1/σ², or 1 without a σ.

    Here η is measured from the field's `offset`.
    """

    weights: Array
    pulls: Array


class Field:
    """With no basis the coefficients are left out, to be conditioned on."""

    def __init__(self, model: Model, basis: Basis | None) -> None:
        self.model, self.basis = model, basis
        # Measuring the coefficients from a rough fit keeps the sums of squares small.
        self.origin = basis.conditional(model.spread)[0] if basis else np.empty(0)
        self.zt = (
            np.ascontiguousarray((model.x @ basis.transform).T)
            if basis
            else np.empty((0, len(model.x)))
        )
        self.offset = model.offset + self.origin @ self.zt
        self._lay_out()
        self._prior = self._prior_system()

    @property
    def work(self) -> float:
        """Of one factorisation."""
        process = 3 * self._process.work if self._process else 0
        return (
            self.pattern.work
            + process
            + 10 * self.pattern.length * (1 + len(self._prior.constraints))
        )

    @property
    def sweep_work(self) -> float:
        """Of one Hamiltonian sweep, at a typical number of steps."""
        model, pattern = self.model, self.pattern
        step = len(model.x) * (4 * len(self.zt) + 40) + 10 * pattern.length + 200 * pattern.size
        refactorises = any(not parameter.is_fixed for parameter in model.hyperparameters)
        return self.work * refactorises + 4 * step + 2 * model.work

    def system(self, sites: Sites) -> System:
        size, length, p = self.pattern.size, self.pattern.length, len(self.zt)
        values, pull = np.zeros(length), np.zeros(size)
        for positions in self.pair_positions.values():
            values += np.bincount(positions, sites.weights, length)
        for variables in self.variables:
            pull += np.bincount(variables, sites.pulls, size)
            for j, column in enumerate(self.zt):
                values[self._cross[:, j]] += np.bincount(
                    variables, sites.weights * column, size - p
                )
        gram = np.zeros((p, p))
        for rows in blocks(len(self.offset), p):
            gram += (self.zt[:, rows] * sites.weights[rows]) @ self.zt[:, rows].T
        lower = np.tril_indices(p)
        values[self._corner] += gram[lower]
        pull[size - p :] = self.zt @ sites.pulls
        return self._prior._replace(site_values=values, site_pull=pull)

    def settings(self, hyper: Array) -> tuple[Array, Array]:
        """Each row of hyperparameters as a setting, and the constant that its log mass lacks."""
        model, ones = self.model, np.ones(len(hyper))
        constant = np.zeros(len(hyper))
        if basis := self.basis:
            gap = basis.prior * (basis.centre - self.origin)
            constant += basis.log_determinant + len(gap) * LOG_ROOT_2PI - 0.5 * gap @ gap
        states = np.hstack([np.empty((len(hyper), len(model.coefficients))), hyper])
        with np.errstate(all="ignore"):
            weights = [hyper[:, 0] ** -2 if model.family.has_scale else ones, ones]
            for term, _, own in model.latent(states):
                more, log_determinant = term.precision(*own)
                weights, constant = weights + more, constant + 0.5 * log_determinant
        return np.column_stack([*weights, hyper]), constant

    def coefficients(self, fields: Array) -> Array:
        """The model's w, from at least the last variables of some fields."""
        assert self.basis
        return (fields[:, fields.shape[1] - len(self.zt) :] + self.origin) @ self.basis.transform.T

    def draws(self, fields: Array, hyper: Array) -> Array:
        values = [sum(fields[:, places] for places in own) for own in self._places]
        return np.hstack([self.coefficients(fields), hyper, *values])

    def _lay_out(self) -> None:
        """A Gaussian process is dense, so it joins the coefficients at the end of the order."""
        model, p = self.model, len(self.zt)
        self._process = next((t for t in model.terms if isinstance(t, GaussianProcess)), None)
        owned = [(k, block) for k, term in enumerate(model.terms) for block in term.blocks]
        owned.sort(key=lambda pair: model.terms[pair[0]] is self._process)
        starts = np.cumsum([0, *(model.terms[k].size for k, _ in owned)])
        codes = [
            start + model.design.codes[:, k] for (k, _), start in zip(owned, starts, strict=False)
        ]
        dense = self._process.size if self._process else 0
        count, links = starts[-1] - dense, [np.empty((2, 0), int)]
        for a, (_, block) in enumerate(owned[: len(owned) - bool(dense)]):
            links += [np.array(part.nonzero()) + starts[a] for part in block.parts]
            links += [np.array([codes[a], other]) for other in codes[:a]]
        ends = np.hstack(links)
        graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count)).tocsr()
        places, self.pattern = analyse(graph, dense + p, needs_tail=bool(dense))

        self._places: list[list[Array]] = [[] for _ in model.terms]
        for (k, _), start in zip(owned, starts, strict=False):
            self._places[k].append(places[start : start + model.terms[k].size])
        self.variables = places[np.array(codes, int).reshape(len(owned), len(self.offset))]
        self.pair_positions = {
            (a, b): self.pattern.positions(self.variables[a], self.variables[b])
            for a, b in combinations_with_replacement(range(len(owned)), 2)
        }
        last = np.arange(starts[-1], starts[-1] + p)
        self._cross = self.pattern.positions(np.arange(starts[-1])[:, None], last)
        self._corner = self.pattern.positions(*(last[side] for side in np.tril_indices(p)))

    def _prior_system(self) -> System:
        model, basis, pattern = self.model, self.basis, self.pattern
        last, pull = np.arange(pattern.size - len(self.zt), pattern.size), np.zeros(pattern.size)
        positions, entries = (
            [pattern.positions(last, last)],
            [basis.prior**2 if basis else np.empty(0)],
        )
        if basis:
            pull[last] = basis.prior**2 * (basis.centre - self.origin)
        constraints, process_sd, hyper = [], 0, len(model.family.hyperparameters)
        for term, own in zip(model.terms, self._places, strict=True):
            for block, places in zip(term.blocks, own, strict=True):
                for half in (sparse.tril(part).tocoo() for part in block.parts):
                    positions.append(pattern.positions(places[half.row], places[half.col]))
                    entries.append(half.data)
                for members in block.zero_sums:
                    constraints.append(
                        np.bincount(places[members], minlength=pattern.size) / len(members) ** 0.5
                    )
            process_sd = hyper if term is self._process else process_sd
            hyper += len(term.hyperparameters)
        parts = np.repeat(np.arange(1, len(entries) + 1), [*map(len, entries)])
        process = self._process
        return System(
            pattern,
            *(np.empty(0), np.empty(0), pull),
            *(
                np.concatenate(positions).astype(np.uint32),
                np.concatenate(entries),
                parts.astype(np.uint32),
            ),
            np.array(constraints).reshape(-1, pattern.size),
            process.distances if process else np.empty((0, 0)),
            process.kernel if process else 0,
            pattern.size - len(last) - (process.size if process else 0),
            len(entries) + 1 + process_sd,
        )
