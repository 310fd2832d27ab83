"""Encode fitted rows again, with some of their columns set to other values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.columns import Columns
from naismith.data.encoder import Encoder
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.tree import Node, names_in
from naismith.data.predictors import SameAs
from naismith.data.structures import Placement
from naismith.data.values import Factor, Numbers, Vector

# For each column that is set: a level, a number, or a number for each fitted row.
type Setting = Mapping[str, SameAs | float | Array]


@dataclass(frozen=True)
class Encoding:
    """The part of a design that some columns feed. Rows that encode alike share a line."""

    lines: Array  # each row's
    x: Array  # lines by `Counterfactuals.columns`
    offsets: dict[int, Array]  # by side, for each line
    placements: dict[int, Placement]  # by latent term: each row's level, and lines' covariates

    @property
    def numbers(self) -> Array:
        """All that it holds, lines by columns."""
        covariates = (placed.covariates for placed in self.placements.values())
        return np.column_stack([self.x, *self.offsets.values(), *covariates])


class Counterfactuals:
    """Some fitted rows, ready to have the columns `names` set.

    Only the terms that those columns feed are encoded, so the cost does not grow with the others.
    A row keeps its own group, site and time, even where a set column also names them.
    """

    def __init__(self, encoder: Encoder, names: Collection[str], rows: Array) -> None:
        self._encoder, self._names, self._rows = encoder, frozenset(names), rows
        sides, kept = encoder.sides, encoder.scope.columns.kept
        self._kept = None if kept is None else np.flatnonzero(kept)
        terms = [term for side in sides for term in side.matrix.terms.values()]
        self.columns = [j for j, term in enumerate(terms) if self._feeds(*term)]
        self._terms = {terms[j] for j in self.columns}
        self._offsets = {
            k: side.written.offsets
            for k, side in enumerate(sides)
            if self._feeds(*side.written.offsets)
        }
        latent = [pair for s in sides for pair in zip(s.written.latent, s.locators, strict=True)]
        self._latent = {
            k: (term, locate)
            for k, (term, locate) in enumerate(latent)
            if self._feeds(
                *(n for n, how in term.readings if term.is_population or how is Expression.term)
            )
        }
        nodes = [node for j in self.columns for node in terms[j]]
        nodes += [node for own in self._offsets.values() for node in own]
        nodes += [node for term, _ in self._latent.values() for node in term.arguments]
        self._others = [name for name in encoder.scope.columns_in(*nodes) if name not in names]

    @property
    def feeds_only_columns(self) -> bool:
        return not (self._offsets or self._latent)

    @cached_property
    def observed(self) -> Encoding:
        return self.encode({})

    def encode(self, setting: Setting) -> Encoding:
        """Raises InputError where the model has no answer, as for a cell that had no rows."""
        if not setting or any(isinstance(value, np.ndarray) for value in setting.values()):
            lines, rows = np.arange(len(self._rows)), self._rows
        else:
            lines, rows = self._alike
        scope, placements = self._scope(rows, setting), {}
        for k, (term, locate) in self._latent.items():
            placed = locate(scope)
            own = placed if term.is_population or not setting else self.observed.placements[k]
            codes = own.codes[lines] if own is placed else own.codes
            placements[k] = Placement(codes, placed.covariates)
        parts = [side.matrix.encode(scope, self._terms) for side in self._encoder.sides]
        offsets = {k: np.sum([*map(scope.numbers, own)], 0) for k, own in self._offsets.items()}
        x = parts[0] if len(parts) == 1 else np.hstack(parts)
        return Encoding(lines, x, offsets, placements)

    def _feeds(self, *nodes: Node) -> bool:
        return not self._names.isdisjoint(names_in(*nodes))

    @cached_property
    def _alike(self) -> tuple[Array, Array]:
        """Each row's combination of the other columns that matter, and a row that has each."""
        lines, columns = np.zeros(len(self._rows), int), self._scope(self._rows, {}).columns
        for name in self._others:
            if isinstance(self._encoder.scope.read[name], Factor):
                codes, found = pd.factorize(columns.factor(name).codes)
            else:
                codes, found = pd.factorize(columns.numbers(name).values)  # type: ignore[union-attr]
            lines = pd.factorize(lines * (len(found) + 1) + codes)[0]
        firsts = np.empty(lines.max() + 1, int)
        firsts[lines] = np.arange(len(lines))
        return lines, self._rows[firsts]

    def _scope(self, rows: Array, setting: Setting) -> Scope:
        fitted = self._encoder.scope.columns
        given = {n: v[rows] if isinstance(v, np.ndarray) else v for n, v in setting.items()}
        shared = {name: getattr(fitted, name) for name in fitted.__dataclass_fields__}
        shared |= {"fitted": fitted, "kept": self._typed(rows)}
        donors = {n: self._typed(v.row) for n, v in given.items() if isinstance(v, SameAs)}
        numbers = {n: v for n, v in given.items() if not isinstance(v, SameAs)}
        return self._encoder.scope.on(_SetColumns(**shared, donors=donors, set_numbers=numbers))

    def _typed(self, rows: Array | int) -> Array:
        """The places of fitted rows among those that decided the columns' types."""
        return np.asarray(rows) if self._kept is None else self._kept[rows]


@dataclass(frozen=True)
class _SetColumns(Columns):
    donors: Mapping[str, Array] = field(default_factory=dict)  # the row whose cell all take
    set_numbers: Mapping[str, float | Array] = field(default_factory=dict)

    def numbers(self, name: str) -> Numbers | None:
        if (own := self[name].numbers) and name in self.set_numbers:
            return replace(own, values=np.full(len(self.rows), self.set_numbers[name]))
        return own and self._taken(name, own)

    def factor(self, name: str) -> Factor:
        return self._taken(name, self[name].factor)

    def _taken[T: Vector](self, name: str, vector: T) -> T:
        if name not in self.donors:
            return self.on_kept_rows(vector)
        return vector.take(np.full(len(self.rows), self.donors[name]))  # type: ignore[return-value]
