"""`(1 + x | g)`: coefficients that vary between groups."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.formula.algebra import Bar
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.matrix import ModelMatrix
from naismith.data.formula.tree import Node, names_in
from naismith.data.levels import recognised
from naismith.data.structures import Groups, Placement
from naismith.data.terms.base import Locator, WrittenTerm, as_typed
from naismith.errors import InputError


class Grouping:
    """The combinations of some factors' levels that have rows, in the order of their first."""

    def __init__(self, nodes: Sequence[Node], scope: Scope) -> None:
        factors = [scope.complete(node, as_typed) for node in nodes]
        factors = [factor.with_levels(factor.present) for factor in factors]
        self._nodes, self._known = nodes, [factor.levels for factor in factors]
        self._seen = pd.MultiIndex.from_arrays([factor.codes for factor in factors]).unique()
        cells = (zip(self._known, cell, strict=True) for cell in self._seen)
        self.levels = np.array([":".join(own[k] for own, k in cell) for cell in cells], object)

    def codes(self, rows: Scope) -> Array:
        """Each row's combination, or NEW."""
        each = [
            recognised(str(node), rows.complete(node, as_typed), levels, rows.columns.rows)
            for node, levels in zip(self._nodes, self._known, strict=True)
        ]
        return self._seen.get_indexer(pd.MultiIndex.from_arrays(each))


class GroupTerm(WrittenTerm):
    def __init__(self, bar: Bar) -> None:
        slopes, self._bar = bar.slopes, bar
        if slopes.latent or slopes.offsets:
            raise InputError(f"{bar.written}: only ordinary predictors can stand before the bar")
        if not (slopes.has_intercept or slopes.fixed):
            raise InputError(f"{bar.written} has nothing before the bar to vary")
        self.readings = [(node, as_typed) for node in bar.grouping]
        self.readings += [(node, Expression.term) for term in slopes.fixed for node in term]

    @property
    def identity(self) -> Hashable:
        bar = self._bar
        return (
            frozenset(bar.grouping),
            bar.slopes.has_intercept,
            bar.slopes.fixed,
            bar.is_correlated,
        )

    def build(self, scope: Scope, neighbors: str | None) -> tuple[Groups, Locator]:
        grouping, matrix = Grouping(self._bar.grouping, scope), ModelMatrix(self._bar.slopes, scope)
        columns = tuple(names_in(*self._bar.grouping))
        name = ":".join(columns)
        if len(grouping.levels) < 2:
            raise InputError(f"the grouping {name!r} has only one level; remove it")
        groups = Groups(name, columns, grouping.levels, matrix.names, self._bar.is_correlated)
        return groups, lambda rows: Placement(grouping.codes(rows), matrix.encode(rows))
