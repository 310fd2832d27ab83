"""Hamiltonian Monte Carlo in the whitened field, with independence moves of the hyperparameters.

Holding ξ still while the hyperparameters jump carries the field along with them, which mixes
well whether the data say much or little about it (Christensen, Roberts and Sköld 2006).
"""

from dataclasses import dataclass, field

import numpy as np

from naismith.arrays import Array, evenly
from naismith.model import densities
from naismith.samplers.base import Sampler
from naismith.samplers.basis import gaussian_stand_ins
from naismith.samplers.field.dynamics import Chain, Remainder, log_ratios, sweeps
from naismith.samplers.field.field import Field, Sites
from naismith.samplers.field.marginal import MOST_SQUARES, Marginal
from naismith.samplers.mixture import Mixture


class Approximation(Marginal):
    """A field under fixed sites. As a density it only guides the proposal: it is a lower bound
    on the hyperparameters' posterior, estimated at a few fixed values of ξ."""

    def __init__(self, field: Field, sites: Sites) -> None:
        super().__init__(model := field.model)
        assert field.basis
        self.field, self.sites, self.system = field, sites, field.system(sites)
        odd = np.array([not p.prior.is_gaussian or p.power != 1 for p in model.coefficients], bool)
        table, transform = model.table[: len(odd)], field.basis.transform
        self.constant = model.log_constant + table[~odd, densities.CONSTANT].sum()
        self.remainder = Remainder(
            *(model.design.y, model.design.known, field.offset, field.zt),
            *(field.variables.astype(np.uint32), sites.weights, sites.pulls),
            2 + sum(len(block.parts) for term in model.terms for block in term.blocks),
            *(table[odd], transform[odd], (transform @ field.origin)[odd]),
            *(part[odd] for part in gaussian_stand_ins(model)),
        )

    @property
    def work(self) -> float:
        return self.field.sweep_work

    def integrated(self, hyper: Array, rng: np.random.Generator | None) -> tuple[Array, Array]:
        probes = np.random.default_rng(0).standard_normal((2, self.field.pattern.size))
        rest = self.remainder._replace(table=self.remainder.table[:0])  # a bound would give -inf
        settings, constant = self._settings(hyper)
        total = self.model.family.compiled_total
        found = log_ratios(total, self.system, rest, settings, np.vstack([probes, -probes]))
        return np.zeros((len(hyper), len(self.model.coefficients))), found + constant

    def scored(self, points: Array, proposal: Mixture) -> tuple[Array, Array]:
        """The settings at some points, and the part of the log ratio that needs no field."""
        hyper, terms = self.place(points)
        settings, constant = self._settings(hyper)
        with np.errstate(invalid="ignore"):
            return settings, terms.sum(axis=1) + constant + self.constant - proposal.log_density(
                points
            )

    def _settings(self, hyper: Array) -> tuple[Array, Array]:
        settings, constant = self.field.settings(hyper)
        if self.model.family.has_scale:
            squares = settings[:, 0] * (self.sites.pulls**2 / self.sites.weights).sum()
            constant[~(squares < MOST_SQUARES)] = -np.inf
        return settings, constant


@dataclass
class Position:
    chain: Chain
    kept: list[Array] = field(default_factory=list)  # whole draws, from each stretch of the chain


class Hamiltonian(Sampler):
    method = "hamiltonian"
    default_warmup = 200

    def __init__(
        self, approximation: Approximation, proposal: Mixture, most_kept: int = 0, step: float = 0.7
    ) -> None:
        self.approximation, self.proposal = approximation, proposal
        self.most_kept, self.step = most_kept, step

    def placed(self, point: Array, xi: Array) -> Chain:
        """Only the end of `point`, which holds the hyperparameters, is used."""
        free = len(self.approximation.free)
        settings, bases = self.approximation.scored(point[None, len(point) - free :], self.proposal)
        return Chain(settings[0], xi, np.array([bases[0], self.step]))

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Position:
        size = self.approximation.field.pattern.size
        chain = self.placed(point, rng.standard_normal(size) * (1 + 1 / np.sqrt(size + 1)))
        self.run(chain, warmup, rng, adapt=True)
        return Position(chain)

    def draw(self, position: Position, states: Array, rng: np.random.Generator) -> None:
        keep = min(self.most_kept, len(states))
        states[:], kept, _ = self.run(position.chain, len(states), rng, keep)
        position.kept = [evenly(np.vstack([*position.kept, kept]), self.most_kept)]

    def draws(
        self, position: Position, states: Array, most: int, rng: np.random.Generator
    ) -> Array:
        return evenly(position.kept[0], most)

    def run(
        self,
        chain: Chain,
        count: int,
        rng: np.random.Generator,
        keep: int = 0,
        adapt: bool = False,
        temper: float = 1.0,
        jumps: bool = True,
    ) -> tuple[Array, Array, Array]:
        """The states, `keep` whole draws, and the log ratios of the posterior to the proposal."""
        own, model = self.approximation, self.approximation.model
        p, size, width = len(model.coefficients), len(chain.xi), len(chain.setting)
        proposals, bases = np.empty((0, width)), np.empty(0)
        if jumps and len(own.free):
            proposals, bases = own.scored(
                rng.permutation(self.proposal.draw(count, rng)), self.proposal
            )
        trace, kept = np.empty((count, p + width + 1)), np.empty((keep, size + width))
        family = model.family.compiled_total, model.family.compiled_scores
        sweeps(
            *family,
            own.system,
            own.remainder,
            chain,
            proposals,
            bases,
            temper,
            adapt,
            trace,
            kept,
            rng,
        )
        hyper = own.remainder.first_hyper
        states = np.hstack([own.field.coefficients(trace[:, :p]), trace[:, p + hyper : -1]])
        return states, own.field.draws(kept[:, :size], kept[:, size + hyper :]), trace[:, -1]
