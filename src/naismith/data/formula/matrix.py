"""From terms to named numeric columns: settled on the fit's rows, and reused on new ones."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from naismith.arrays import Array, blocks
from naismith.data.design import INTERCEPT
from naismith.data.formula.algebra import Term, Terms, refuse_width
from naismith.data.formula.expression import Scope
from naismith.data.formula.marginality import Block, as_r_codes, without_repeats
from naismith.data.formula.variables import Variable
from naismith.errors import InputError, rows_listed


@dataclass(frozen=True)
class EmptyCells:
    """The combinations of an interaction's levels that have no rows."""

    term: str
    cells: list[str]
    left_out: list[str]  # the coefficients that the other cells cannot tell apart
    factors: list[int]
    codes: Array  # of the cells, flattened


class ModelMatrix:
    """The fixed terms of a formula, of a submodel, or of the left side of a bar.

    `scope` holds the fit's rows. `encode` takes it, or `scope.on(new_rows)`.
    """

    def __init__(self, terms: Terms, scope: Scope) -> None:
        used = {node for term in terms.fixed for node in term}
        nodes = [node for node in terms.variables if node in used]
        self.variables = [Variable.fit(node, scope) for node in nodes]
        places = {node: place for place, node in enumerate(nodes)}
        numbered = [tuple(places[node] for node in term) for term in terms.fixed]
        factors = {k for k, variable in enumerate(self.variables) if variable.spans_intercept}
        coded = as_r_codes(numbered, factors, terms.has_intercept)
        refuse_width(float(sum(map(self._width, coded))), len(scope.columns.rows))
        each = without_repeats(coded, factors, terms.has_intercept)
        self._blocks: dict[Term, list[Block]] = {(): [()]} if terms.has_intercept else {}
        self._blocks |= zip(terms.fixed, each, strict=True)
        self.empty_cells = list(self._find_empty_cells(numbered, terms.fixed, scope))
        left_out = {name for empty in self.empty_cells for name in empty.left_out}
        named = [
            (name, term)
            for term, own in self._blocks.items()
            for block in own
            for name in self._names(block)
        ]
        # Each column's name, with the term that it belongs to.
        self.terms = {name: term for name, term in named if name not in left_out}
        if len(self.terms) < sum(name not in left_out for name, _ in named):
            raise InputError("two coefficients would have the same name; rename a column")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.terms)

    def encode(self, scope: Scope, terms: Container[Term] | None = None) -> Array:
        """Rows by `names`, or by those of them that belong to `terms`."""
        wanted = [term for term in self._blocks if terms is None or term in terms]
        every = [block for term in wanted for block in self._blocks[term]]
        places: Sequence[int] = range(len(self.variables))
        if terms is not None:
            places = sorted({k for block in every for k, _ in block})
        values = {k: self.variables[k].evaluate(scope) for k in places}
        for empty in self.empty_cells:
            if not set(empty.factors) <= set(values):
                continue
            cells = self._cells(empty.factors, values)
            if (wrong := np.isin(cells, empty.codes)).any():
                cell = cells[wrong][0]
                raise InputError(
                    f"the fit had no row with {self._cell_name(empty.factors, cell)}, so it "
                    f"cannot predict {rows_listed(scope.columns.rows[cells == cell])}"
                )
        is_kept = np.array([name in self.terms for own in every for name in self._names(own)], bool)
        x = np.empty((len(scope.columns.rows), is_kept.sum()))
        for rows in blocks(len(x), len(is_kept)) if every else ():
            some = {place: own[rows] for place, own in values.items()}
            columns = [self._columns(block, some, len(x[rows])) for block in every]
            x[rows] = np.hstack(columns)[:, is_kept]
        return x

    def _width(self, block: Block) -> int:
        return math.prod(self.variables[k].width(is_reduced) for k, is_reduced in block)

    def _names(self, block: Block) -> list[str]:
        """As in R, the first variable's columns change fastest."""
        each = [self.variables[k].names(is_reduced) for k, is_reduced in reversed(block)]
        return [":".join(reversed(names)) or INTERCEPT for names in product(*each)]

    def _columns(self, block: Block, values: Mapping[int, Array], rows: int) -> Array:
        found = np.ones((rows, 1))
        for k, is_reduced in block:
            own = self.variables[k].columns(values[k], is_reduced)
            found = (own[:, :, None] * found[:, None, :]).reshape(rows, -1)
        return found

    def _find_empty_cells(
        self, numbered: Sequence[tuple[int, ...]], terms: Sequence[Term], scope: Scope
    ) -> Iterator[EmptyCells]:
        codes: dict[int, Array] = {}
        for places, term in zip(numbered, terms, strict=True):
            if len(factors := [k for k in places if self.variables[k].contrasts]) < 2:
                continue
            codes |= {k: self.variables[k].evaluate(scope) for k in factors if k not in codes}
            size = math.prod(self._shape(factors))
            counts = np.bincount(self._cells(factors, codes), minlength=size)
            if not counts.all() and (left_out := self._aliased(term, places, factors, counts)):
                empty = np.flatnonzero(counts == 0)
                names = [self._cell_name(factors, cell) for cell in empty.tolist()]
                yield EmptyCells(":".join(map(str, term)), names, left_out, factors, empty)

    def _aliased(
        self, term: Term, places: tuple[int, ...], factors: list[int], counts: Array
    ) -> list[str]:
        """The columns that repeat earlier ones on the cells with rows, as R drops them.

        They are the term's own, or those of an interaction within it.
        Only the pattern of cells is looked at, so no other collinearity is ever hidden.
        """
        seen = np.unravel_index(np.flatnonzero(counts), self._shape(factors))
        cells, others = len(seen[0]), set(places) - set(factors)
        values = dict(zip(factors, seen, strict=True))
        span, aliased = np.empty((0, cells)), []
        for owner, own in self._blocks.items():
            for block in own:
                if {k for k, _ in block} - set(factors) != others:
                    continue
                coded = tuple(part for part in block if part.variable in factors)
                names = self._names(block)
                # Each column of the factors stands for its products with every other variable.
                stands_for = np.arange(len(names)).reshape([self._width((p,)) for p in block][::-1])
                axes = [-1 - block.index(part) for part in reversed(coded)]
                stands_for = np.moveaxis(stands_for, axes, range(len(axes)))
                columns = self._columns(coded, values, cells).T
                for column, same in zip(columns, stands_for.reshape(len(columns), -1), strict=True):
                    rest = column - span.T @ (span @ column)
                    if (length := np.linalg.norm(rest)) > 1e-7:
                        span = np.vstack([span, rest / length])
                    elif owner == term or len(coded) > 1:
                        aliased += [names[place] for place in same]
            if owner == term:
                break
        return aliased

    def _shape(self, factors: list[int]) -> list[int]:
        return [len(self.variables[k].labels) for k in factors]

    def _cells(self, factors: list[int], codes: Mapping[int, Array]) -> Array:
        return np.ravel_multi_index([codes[k] for k in factors], self._shape(factors))

    def _cell_name(self, factors: list[int], cell: int) -> str:
        codes = np.unravel_index(cell, self._shape(factors))
        named = ((self.variables[k], code) for k, code in zip(factors, codes, strict=True))
        return " and ".join(f"{own.node} = {own.labels[code]}" for own, code in named)
