"""How one variable of a formula becomes named columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from naismith.arrays import Array
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.tree import Name, Node, names_in
from naismith.data.levels import BOOLEAN_LEVELS, NEW, recognised, rows_with
from naismith.data.values import Basis, Factor, Numbers
from naismith.errors import InputError, listed


@dataclass(frozen=True)
class Variable:
    node: Node
    labels: tuple[str, ...] = ()  # a factor's levels, the baseline first, or a basis's columns
    contrasts: str = ""  # only a factor has them
    spans_intercept: bool = False
    is_boolean: bool = False

    @classmethod
    def fit(cls, node: Node, scope: Scope) -> Self:
        name, value = str(node), scope.complete(node, Expression.term)
        if isinstance(value, Basis):
            return cls(node, value.labels, spans_intercept=value.sums_to_one)
        if not np.ndim(value.gaps):
            raise InputError(f"the term {name} is one constant; remove it")
        if isinstance(value, Numbers) and value.kind != "boolean":
            return cls(node)
        levels = _as_factor(value).as_fitted(name).levels
        if len(levels) == 1:
            raise InputError(f"{name!r} has only one level, {levels[0]!r}; remove it")
        if len(levels) > max(10, 0.9 * len(value.gaps)):
            column = names_in(node)[0]
            raise InputError(
                f"column {column!r} has {len(levels):,} different values in "
                f"{len(value.gaps):,} rows, like an ID; it cannot be a factor. "
                f"If it names groups, write (1 | {column})"
            )
        return cls(node, levels, _as_factor(value).contrasts, True, isinstance(value, Numbers))

    def width(self, is_reduced: bool) -> int:
        return max(1, len(self.labels)) - is_reduced

    def names(self, is_reduced: bool) -> list[str]:
        name = str(self.node)
        if not self.labels or (is_reduced and self.is_boolean):
            return [name]
        if is_reduced and self.contrasts:
            return [f"{name}[{label}]" for label in self._contrasts[0]]
        return [f"{name}[{label}]" for label in self.labels[is_reduced:]]

    def evaluate(self, scope: Scope) -> Array:
        """A factor's codes, or else rows by columns of numbers."""
        value, rows = scope.complete(self.node, Expression.term), scope.columns.rows
        if isinstance(value, Basis):
            return value.values
        if isinstance(value, Numbers) and not self.contrasts:
            return value.values[:, None]
        factor = _as_factor(value)
        codes = recognised(str(self.node), factor, self.labels, rows)
        if (codes == NEW).any():
            level = factor.levels[factor.codes[(codes == NEW).argmax()]]
            raise InputError(
                f"{'column ' * isinstance(self.node, Name)}{str(self.node)!r} has the level "
                f"{level!r} ({rows_with(factor, level, rows)}), which the fit never saw; "
                f"it knows {listed(map(repr, self.labels), 10)}"
            )
        return codes

    def columns(self, values: Array, is_reduced: bool) -> Array:
        """From some rows of what `evaluate` returned."""
        if not self.contrasts:
            return values[:, int(is_reduced) :]
        if is_reduced:
            return self._contrasts[1][values]
        return values[:, None] == np.arange(len(self.labels))

    @cached_property
    def _contrasts(self) -> tuple[list[str], Array]:
        """Their labels, and levels by contrasts."""
        if self.contrasts == "treatment":
            return [f"T.{level}" for level in self.labels[1:]], np.eye(len(self.labels))[:, 1:]
        from formulaic.transforms.contrasts import ContrastsRegistry

        coding = getattr(ContrastsRegistry, self.contrasts)().get_coding_matrix(self.labels)
        prefix = {"sum": "S.", "helmert": "H.", "poly": ""}[self.contrasts]
        return [f"{prefix}{label}" for label in coding.columns], coding.to_numpy(float)


def _as_factor(value: Numbers | Factor) -> Factor:
    return value if isinstance(value, Factor) else Factor(value.values.astype(int), BOOLEAN_LEVELS)
