"""The latent terms of a formula: `(1 | g)`, `gp(x, y)` and `car(area)`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.formula.algebra import Bar, Terms
from naismith.data.formula.expression import CONSTANTS, Expression, Reading, Scope
from naismith.data.formula.tree import Call, Literal, Name, Node, names_in
from naismith.data.levels import NEW, recognised, rows_with
from naismith.data.neighbors import read_map
from naismith.data.structures import Areas, Groups, Sites, Structure
from naismith.data.values import Factor
from naismith.errors import InputError, listed, located, rows_listed, unknown

KERNELS = ("exponential", "matern32", "matern52", "gaussian")
AREAL_KINDS = ("bym2", "icar", "proper")
_OPTIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    "gp": {"kernel": KERNELS, "lonlat": (False, True)},
    "car": {"kind": AREAL_KINDS},
}
_LONGITUDE, _LATITUDE = (
    re.compile(r"(^|[\W_])(lon|long|lng)($|[\W_])|longitude"),
    re.compile(r"(^|[\W_])lat($|[\W_])|latitude"),
)


@dataclass(frozen=True)
class Locator:
    """Places rows in a term's structure."""

    arguments: tuple[Node, ...]
    # Returns their codes and, for sites, their coordinates.
    locate: Callable[[Scope], tuple[Array, Array | None]]


def latent_terms(terms: Terms) -> list["LatentTerm"]:
    found = [LatentTerm.parse(term) for term in terms.latent]
    for function in _OPTIONS:
        if sum(term.function == function for term in found) > 1:
            raise InputError(f"a formula may have only one {function}() term")
    return list({(term.function, frozenset(term.arguments)): term for term in found}.values())


@dataclass(frozen=True)
class LatentTerm:
    """A latent term as written."""

    function: str
    arguments: tuple[Node, ...]
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, term: Bar | Call) -> Self:
        if isinstance(term, Bar):
            return cls("group", term.grouping)
        choices = _OPTIONS[term.name]
        options = {name: own[0] for name, own in choices.items()}
        for key, node in term.options:
            if key not in options:
                takes = listed(options)
                raise InputError(f"{term.name}() does not support {key!r}; it takes {takes}")
            value = node.value if isinstance(node, Literal) else CONSTANTS.get(str(node))
            if value not in choices[key]:
                raise InputError(unknown(key, value or str(node), choices[key]))
            options[key] = value
        count = len(term.arguments)
        if not all(map(names_in, term.arguments)):
            raise InputError(f"{term.name}() takes columns, not constants")
        if term.name == "car" and count != 1:
            raise InputError("car() takes one column, of area names")
        if term.name == "gp" and count not in ((2,) if options["lonlat"] else (1, 2, 3)):
            raise InputError("gp() takes one to three coordinates, or two with lonlat=True")
        return cls(term.name, term.arguments, options)

    @property
    def reading(self) -> Reading:
        return Expression.numbers if self.function == "gp" else _as_typed

    def build(self, scope: Scope, neighbors: str | None) -> tuple[Structure, Locator]:
        """The structure, and a way to place rows in it."""
        if self.function == "gp":
            return self._sites(scope)
        return self._areas(scope, neighbors) if self.function == "car" else self._groups(scope)

    def _groups(self, scope: Scope) -> tuple[Groups, Locator]:
        """The levels come in the order of their first rows."""
        factors = [scope.complete(node, _as_typed) for node in self.arguments]
        factors = [factor.with_levels(factor.present) for factor in factors]
        known = [factor.levels for factor in factors]
        seen = pd.MultiIndex.from_arrays([factor.codes for factor in factors]).unique()
        names = [":".join(own[k] for own, k in zip(known, cell, strict=True)) for cell in seen]
        columns = tuple(names_in(*self.arguments))
        groups = Groups(":".join(columns), columns, np.array(names, dtype=object))
        if len(names) < 2:
            raise InputError(f"the grouping {groups.name!r} has only one level; remove it")

        def locate(rows: Scope) -> tuple[Array, None]:
            codes = [
                recognised(str(node), rows.complete(node, _as_typed), levels, rows.columns.rows)
                for node, levels in zip(self.arguments, known, strict=True)
            ]
            return seen.get_indexer(pd.MultiIndex.from_arrays(codes)), None

        return groups, Locator(self.arguments, locate)

    def _areas(self, scope: Scope, neighbors: str | None) -> tuple[Areas, Locator]:
        if neighbors is None:
            raise InputError("car() needs `neighbors`: an edge list, a GAL file or GeoJSON")
        (node,), columns = self.arguments, tuple(names_in(*self.arguments))
        factor = scope.complete(node, _as_typed)
        with located(neighbors):
            levels, edges, outlines = read_map(neighbors, columns[0], factor.by_first_row)

        def locate(rows: Scope) -> tuple[Array, None]:
            given, numbers = rows.complete(node, _as_typed), rows.columns.rows
            codes = recognised(str(node), given, list(levels), numbers)
            if (codes == NEW).any():
                area = given.levels[given.codes[(codes == NEW).argmax()]]
                raise InputError(
                    f"{unknown('area', area, levels)} ({rows_with(given, area, numbers)})"
                )
            return codes, None

        areas = Areas(columns, levels, edges, self.options["kind"], outlines)
        return areas, Locator(self.arguments, locate)

    def _sites(self, scope: Scope) -> tuple[Sites, Locator]:
        def coordinates(rows: Scope) -> Array:
            written = np.column_stack([rows.numbers(node) for node in self.arguments])
            if self.options["lonlat"] and (far := (np.abs(written) > [360, 90]).any(axis=1)).any():
                raise InputError(
                    "with lonlat=True, gp() takes longitude then latitude, in degrees; "
                    f"that is out of range in {rows_listed(rows.columns.rows[far])}"
                )
            return written

        written, names = coordinates(scope), tuple(map(str, self.arguments))
        self._check_degrees([name.lower() for name in names], written)
        places, codes = np.unique(written, axis=0, return_inverse=True)
        if len(places) < 3:
            raise InputError("gp() needs at least three different sites")

        def locate(rows: Scope) -> tuple[Array, Array | None]:
            if rows.columns is scope.columns:
                return codes, None
            return np.full(len(rows.columns.rows), NEW), coordinates(rows)

        sites = Sites(names, places, self.options["kernel"], self.options["lonlat"])
        return sites, Locator(self.arguments, locate)

    def _check_degrees(self, names: list[str], written: Array) -> None:
        if self.options["lonlat"] and (_LATITUDE.search(names[0]) or _LONGITUDE.search(names[1])):
            raise InputError("with lonlat=True, gp() takes longitude first, then latitude")
        is_named = all(any(map(word.search, names)) for word in (_LONGITUDE, _LATITUDE))
        if is_named and np.abs(written).max() <= 360 and not self.options["lonlat"]:
            raise InputError(
                f"{listed(names_in(*self.arguments))} look like longitude and latitude, whose "
                "degrees are not distances; write gp(longitude, latitude, lonlat=True), "
                "or rename the columns"
            )


def _as_typed(grouping: Expression) -> Factor:
    """Groups name no coefficient, so even C(id) keeps their spelling."""
    match grouping.node:
        case Call("C" | "factor" | "as.factor", (Name() as column,), ()):
            return grouping.scope(column).factor()
    if not np.ndim((factor := grouping.levels()).codes):
        raise InputError(f"the grouping {str(grouping.node)!r} has only one level; remove it")
    return factor
