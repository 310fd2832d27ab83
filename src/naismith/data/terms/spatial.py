"""`gp(x, y)` and `car(area)`: sites with coordinates, and the areas of a map."""

import re

import numpy as np

from naismith.arrays import Array
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.tree import Call, names_in
from naismith.data.levels import recognised, rows_with
from naismith.data.neighbors import read_map
from naismith.data.structures import NEW, Areas, Placement, Sites
from naismith.data.terms.base import Locator, WrittenTerm, as_typed, choice, options_of
from naismith.errors import InputError, listed, located, rows_listed, unknown

KERNELS = ("exponential", "matern32", "matern52", "gaussian")
AREAL_KINDS = ("bym2", "icar", "proper")
_LONGITUDE, _LATITUDE = (
    re.compile(r"(^|[\W_])(lon|long|lng)($|[\W_])|longitude"),
    re.compile(r"(^|[\W_])lat($|[\W_])|latitude"),
)


class AreaTerm(WrittenTerm):
    def __init__(self, call: Call) -> None:
        self._kind = choice(options_of(call, ["kind"]), "kind", AREAL_KINDS)
        if len(call.arguments) != 1:
            raise InputError("car() takes one column, of area names")
        self.readings = [(call.arguments[0], as_typed)]

    def build(self, scope: Scope, neighbors: str | None) -> tuple[Areas, Locator]:
        if neighbors is None:
            raise InputError("car() needs `neighbors`: an edge list, a GAL file or GeoJSON")
        (node,), columns = self.arguments, tuple(names_in(*self.arguments))
        factor = scope.complete(node, as_typed)
        with located(neighbors):
            levels, edges, outlines = read_map(neighbors, columns[0], factor.by_first_row)

        def locate(rows: Scope) -> Placement:
            given, numbers = rows.complete(node, as_typed), rows.columns.rows
            codes = recognised(str(node), given, list(levels), numbers)
            if (codes == NEW).any():
                area = given.levels[given.codes[(codes == NEW).argmax()]]
                raise InputError(
                    f"{unknown('area', area, levels)} ({rows_with(given, area, numbers)})"
                )
            return Placement(codes, np.empty((len(codes), 0)))

        return Areas(columns, levels, edges, self._kind, outlines), locate


class SiteTerm(WrittenTerm):
    def __init__(self, call: Call) -> None:
        options = options_of(call, ["kernel", "lonlat"])
        self._kernel = choice(options, "kernel", KERNELS)
        self._lonlat = choice(options, "lonlat", (False, True))
        if len(call.arguments) not in ((2,) if self._lonlat else (1, 2, 3)):
            raise InputError("gp() takes one to three coordinates, or two with lonlat=True")
        self.readings = [(node, Expression.numbers) for node in call.arguments]

    def build(self, scope: Scope, neighbors: str | None) -> tuple[Sites, Locator]:
        def coordinates(rows: Scope) -> Array:
            written = np.column_stack([rows.numbers(node) for node in self.arguments])
            if self._lonlat and (far := (np.abs(written) > [360, 90]).any(axis=1)).any():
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

        def locate(rows: Scope) -> Placement:
            if rows.columns is scope.columns:
                return Placement(codes, written)
            return Placement(np.full(len(rows.columns.rows), NEW), coordinates(rows))

        return Sites(names, places, self._kernel, self._lonlat), locate

    def _check_degrees(self, names: list[str], written: Array) -> None:
        if self._lonlat and (_LATITUDE.search(names[0]) or _LONGITUDE.search(names[1])):
            raise InputError("with lonlat=True, gp() takes longitude first, then latitude")
        is_named = all(any(map(word.search, names)) for word in (_LONGITUDE, _LATITUDE))
        if is_named and np.abs(written).max() <= 360 and not self._lonlat:
            raise InputError(
                f"{listed(names_in(*self.arguments))} look like longitude and latitude, whose "
                "degrees are not distances; write gp(longitude, latitude, lonlat=True), "
                "or rename the columns"
            )
