"""Lay a model out as one Gaussian field: sparse terms, dense ones, and then the coefficients."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from naismith.approximation.basis import Basis
from naismith.arrays import Array
from naismith.linalg.sparsity import Columns, analyse, eliminate
from naismith.linalg.vecchia import latest_first
from naismith.model.model import Model
from naismith.model.terms.process import GaussianProcess
from naismith.numerics.elementary import LOG_ROOT_2PI
from naismith.samplers.field.assembly import FieldDesign, Positions, assemble
from naismith.samplers.field.parts import centred, possible_trades
from naismith.samplers.field.system import Apart, System


@dataclass(frozen=True)
class PseudoObservations:
    """Each linear predictor η of each row counts as exp(c (natural_mean η - precision η² / 2)).

    Both are predictors by rows. η is measured from the field's `offsets` plus the model's
    `locations`, and c is 1/σ², or 1 without a σ.
    """

    precision: Array
    natural_mean: Array
    hyper: Array | None = None  # typical hyperparameters, at which a field in parts is centred


class Field:
    """With no basis it leaves out the coefficients and, unless asked, all but the sparse terms."""

    def __init__(self, model: Model, basis: Basis | None, with_dense_terms: bool = False) -> None:
        self.model, self.basis = model, basis
        self.terms = (
            list(range(len(model.terms))) if basis or with_dense_terms else model.sparse_terms
        )
        self.parts = model.parts if basis else []
        # Measuring the coefficients from a rough fit keeps the sums of squares small.
        self.origin = basis.conditional(model.spread)[0] if basis else np.empty(0)
        self.offsets = model.offsets[:1]
        if basis:
            self.offsets = model.predictors((basis.transform @ self.origin)[None])[:, 0]
        self._lay_out()
        self._prior = self._prior_system()

    @property
    def work(self) -> float:
        """The multiplications in one factorisation."""
        process = self._process.work * (3 if self._sites else 1) if self._process else 0
        solves = 10 * self.pattern.length * (1 + len(self._prior.constraints))
        return self.pattern.work + process + solves

    @property
    def iteration_work(self) -> float:
        """Those in one Hamiltonian iteration, at a typical number of steps."""
        model, pattern = self.model, self.pattern
        step = len(model.x) * (4 * len(self.design.dense) + max(40, model.family.row_work))
        step += 10 * pattern.length + 200 * pattern.size
        refactorises = any(not parameter.is_fixed for parameter in model.hyperparameters)
        return self.work * refactorises + 4 * step + 2 * model.work

    def system(self, pseudo: PseudoObservations) -> System:
        """Adds Zᵀ diag(precision) Z to the prior's precision, and Zᵀ natural_mean to its mean."""
        values, mean = np.empty(self.pattern.length), np.empty(self.pattern.size)
        arrays = map(np.ascontiguousarray, (pseudo.precision, pseudo.natural_mean))
        assemble(self.design, self.positions, *arrays, values, mean)
        precision, anchors = np.ascontiguousarray(pseudo.precision), self.model.anchors
        pulls = np.empty((anchors.shape[1], len(mean)))
        for anchor, pull in zip(anchors.T, pulls, strict=True):
            assemble(self.design, self.positions, precision, precision * anchor, values, pull)
        system = self._prior._replace(data_precision=values, data_natural_mean=mean, pulls=pulls)
        if self.parts:
            system = system._replace(apart=system.apart._replace(precision=precision.ravel()))
        if not self.parts or pseudo.hyper is None:
            return system
        return centred(system, self.settings(pseudo.hyper[None])[0][0], self._trades)

    def settings(self, hyper: Array) -> tuple[Array, Array]:
        """Each row of hyperparameters as a setting, and the constant that its log mass lacks."""
        model, constant = self.model, np.zeros(len(hyper))
        if basis := self.basis:
            gap = basis.prior * (basis.centre - self.origin)
            constant += basis.log_determinant + len(gap) * LOG_ROOT_2PI - 0.5 * gap @ gap
        states = np.hstack([np.empty((len(hyper), len(model.coefficients))), hyper])
        with np.errstate(all="ignore"):
            weights = [model.error_scales(hyper) ** -2, np.ones(len(hyper))]
            for k, (term, _, own) in enumerate(model.latent(states)):
                if k in self.terms:
                    more, log_determinant = term.precision(*own)
                    weights, constant = weights + more, constant + 0.5 * log_determinant
        return np.column_stack([*weights, weights[0], hyper]), constant

    def coefficients(self, fields: Array) -> Array:
        """The model's w, from at least the last variables of some fields."""
        assert self.basis
        last = fields[:, fields.shape[1] - len(self.origin) :]
        return (last + self.origin) @ self.basis.transform.T

    def draws(self, fields: Array, hyper: Array) -> Array:
        values = [sum(fields[:, places] for places in self._places[k]) for k in self.terms]
        return np.hstack([self.coefficients(fields), hyper, *values])

    def _lay_out(self) -> None:
        """The parts come first. An exact Gaussian process has a dense precision, so it comes last
        among the sparse terms."""
        model, terms, n = self.model, self.model.terms, len(self.model.x)
        self._blocks = {k: terms[k].blocks for k in self.terms}
        processes = [term for k in self.terms if isinstance(term := terms[k], GaussianProcess)]
        self._process = next(iter(processes), None)
        self._sites = self._process.size if self._process and self._process.is_exact else 0
        part_of = dict.fromkeys(self.terms, len(self.parts))
        part_of |= {k: j for j, part in enumerate(self.parts) for k in part}
        owned = [(k, block) for k in self.terms for block in self._blocks[k]]
        owned.sort(
            key=lambda pair: (part_of[k := pair[0]], terms[k].is_dense, terms[k] is self._process)
        )
        starts = np.cumsum([0, *(terms[k].size for k, _ in owned)])
        variables, loadings, owners, dense, dense_owners = [], [], [], [np.empty((0, n))], []
        links, parts = [np.empty((2, 0), int)], []
        for (k, block), start in zip(owned, starts, strict=False):
            term, codes = terms[k], model.design.placements[k].codes
            if term.is_dense:
                dense += [
                    model.loadings[k].T * (codes == j) for j in range(term.size // term.width)
                ]
                dense_owners += [model.term_owners[k]] * term.size
                continue
            links += [np.array(part.nonzero()) + start for part in block.parts]
            variables += [start + codes * term.width + j for j in range(term.width)]
            loadings += list(model.loadings[k].T)
            owners += [model.term_owners[k]] * term.width
            parts += [part_of[k]] * term.width
        if self.basis:
            dense.append((model.x @ self.basis.transform).T)
            dense_owners += list(model.owners)
        pairs = combinations_with_replacement(range(len(owners)), 2)
        shared = [(a, b) for a, b in pairs if (owners[a], parts[a]) == (owners[b], parts[b])]
        size, sites = starts[-1] + len(self.origin), self._sites
        first = size - len(dense_owners)
        ends = np.hstack([*links, *([variables[a], variables[b]] for a, b in shared if a != b)])
        ends = ends[:, ends.max(axis=0) < first - sites]
        graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (first - sites,) * 2)
        apart, rest = self._sets_apart(graph.tocsr())
        places, self.pattern = analyse(rest, size - graph.shape[0], bool(sites), apart)
        self._places: dict[int, list[Array]] = {k: [] for k in self.terms}
        for (k, _), start in zip(owned, starts, strict=False):
            self._places[k].append(places[start : start + terms[k].size])
        placed = places[np.array(variables, int).reshape(len(owners), n)]
        self.design = FieldDesign(
            *(
                placed.astype(np.uint32),
                np.array(loadings).reshape(len(owners), n),
                np.array(owners, int),
            ),
            *(np.ascontiguousarray(np.vstack(dense)), np.array(dense_owners, int)),
        )
        positions, last = self.pattern.positions, np.arange(first, size)
        self.positions = Positions(
            np.array(shared, int).reshape(-1, 2),
            np.array([positions(placed[a], placed[b]) for a, b in shared], np.uint32).reshape(
                -1, n
            ),
            positions(np.arange(first)[:, None], last).astype(np.uint32),
            positions(last[:, None], last).astype(np.uint32),
            sum(len(own.places) for own in apart),
        )
        lines = [a for a, part in enumerate(parts) if part < len(self.parts)]
        self._trades = possible_trades(self.design, lines, size)

    def _sets_apart(self, graph: sparse.csr_array) -> tuple[list[Columns], sparse.csr_array]:
        """The parts' columns, and the graph of the variables that follow them."""
        found = []
        for part in self.parts:
            size = sum(self.model.terms[k].size for k in part)
            if isinstance(term := self.model.terms[part[0]], GaussianProcess):
                order, near = term.neighbourhoods
                found.append(latest_first(order, near.members))
            else:
                found.append(eliminate(graph[:size, :size]))
            graph = graph[size:, size:]
        return found, graph

    def _apart(self, ends: Array) -> Apart:
        size, count = self.pattern.size, 1 + self.model.anchors.shape[1]
        members = positions = np.empty((0, 0), int)
        distances = np.empty((0, 0, 0))
        if self._process:
            near = self._process.neighbourhoods[1]
            members, distances = near.members, near.distances
            (own,) = self._places[self.parts[0][0]]
            others = np.column_stack([np.where(members < 0, own[:, None], own[members]), own])
            positions = self.pattern.positions(own[:, None], others)
        centres, trades, precision = np.zeros((count, size)), np.empty((0, size)), np.empty(0)
        return Apart(centres, trades, ends, self.design, precision, members, distances, positions)

    def _prior_system(self) -> System:
        model, basis, pattern, process = self.model, self.basis, self.pattern, self._process
        last, mean = (
            np.arange(pattern.size - len(self.origin), pattern.size),
            np.zeros(pattern.size),
        )
        ends, entries = [np.array([last, last])], [np.empty(0)]
        if basis:
            entries, mean[last] = [basis.prior**2], basis.prior**2 * (basis.centre - self.origin)
        constraints = []
        for k in self.terms:
            for block, places in zip(self._blocks[k], self._places[k], strict=True):
                for half in (sparse.tril(part).tocoo() for part in block.parts):
                    ends.append(places[np.array([half.row, half.col])])
                    entries.append(half.data)
                for members in block.zero_sums:
                    counts = np.bincount(places[members], minlength=pattern.size)
                    constraints.append(counts / len(members) ** 0.5)
        names = [parameter.name for parameter in model.hyperparameters]
        return System(
            pattern,
            data_precision=np.empty(0),
            data_natural_mean=np.empty(0),
            prior_natural_mean=mean,
            pulls=np.empty((0, pattern.size)),
            positions=pattern.positions(*np.hstack(ends)).astype(np.uint32),
            entries=np.concatenate(entries),
            parts=np.repeat(np.arange(len(entries), dtype=np.uint32) + 1, [*map(len, entries)]),
            constraints=np.array(constraints).reshape(-1, pattern.size),
            first_hyper=len(entries) + 2,
            distances=process.distances if process and self._sites else np.empty((0, 0)),
            kernel=process.kernel if process else 0,
            process_start=pattern.size - len(self.design.dense) - self._sites,
            process_sd=names.index(process.hyperparameters[0].name) if process else 0,
            apart=self._apart(np.hstack(ends).astype(np.uint32)) if self.parts else None,
        )
