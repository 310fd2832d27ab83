"""The latent terms of a formula: `(1 | g)`, `gp(x, y)` and `car(area)`."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.columns import folded, level_name, refuse_case_twins
from naismith.data.expressions import alias, columns_in, without_aliases
from naismith.data.matrices import numbers
from naismith.data.neighbors import read_map
from naismith.data.structures import Areas, Groups, Sites, Structure
from naismith.errors import InputError, listed, located, rows_listed, unknown

KERNELS = ("exponential", "matern32", "matern52", "gaussian")
AREAL_KINDS = ("bym2", "icar", "proper")
NEW = -1  # the code of a group or site that the fit never saw
_OPTIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    "_group": {},
    "gp": {"kernel": KERNELS, "lonlat": (False, True)},
    "car": {"kind": AREAL_KINDS},
}
_BAR = re.compile(r"(?<![\w)])\(((?:[^()|]|\([^()]*\))*)\|((?:[^()|]|\(\w+\))*)\)")
_FACTOR = r"(\w+|(C|factor|lower)\(\w+\))"
_LONGITUDE, _LATITUDE = (
    re.compile(r"(^|[\W_])(lon|long|lng)($|[\W_])|longitude"),
    re.compile(r"(^|[\W_])lat($|[\W_])|latitude"),
)

# Given new rows, returns their codes and, for sites, their coordinates.
type Locator = Callable[[pd.DataFrame], tuple[Array, Array | None]]


def groups_as_calls(aliased: str) -> str:
    """formulaic has no bar notation, so `(1 | a/b)` becomes `_group(a) + _group(a, b)`."""

    def calls(found: re.Match[str]) -> str:
        if re.search(r"[<>=&]", found[0]):
            return found[0]  # a logical or
        written, factors = without_aliases(found[0]), found[2].replace(" ", "")
        if found[1].strip() != "1":
            raise InputError(
                f"{written} asks for random slopes, which are not supported; "
                f"write (1 |{without_aliases(found[2])}) for random intercepts"
            )
        if not re.fullmatch(rf"{_FACTOR}([:/]{_FACTOR})*", factors):
            raise InputError(f"{written}: after the bar write a column, a:b or a/b")
        nested = factors.replace(":", ", ").split("/")
        return " + ".join(f"_group({', '.join(nested[: k + 1])})" for k in range(len(nested)))

    return _BAR.sub(calls, aliased.replace("||", "|"))


def is_latent(term: object) -> bool:
    return bool(re.search(r"(?<![\w.])(_group|gp|car)\(", str(term)))


@dataclass(frozen=True)
class Term:
    """A latent term as written. Its arguments are aliased."""

    function: str
    arguments: tuple[str, ...]
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Term":
        try:
            call = ast.parse(text, mode="eval").body
        except SyntaxError:
            call = None
        if not (isinstance(call, ast.Call) and getattr(call.func, "id", "") in _OPTIONS):
            raise InputError("a group, gp() or car() term must stand by itself, joined by +")
        function = ast.unparse(call.func)
        options = {name: choices[0] for name, choices in _OPTIONS[function].items()}
        for keyword in call.keywords:
            if keyword.arg not in options:
                raise InputError(unknown(f"option of {function}():", keyword.arg, options))
            value = getattr(keyword.value, "value", without_aliases(ast.unparse(keyword.value)))
            if value not in (choices := _OPTIONS[function][keyword.arg]):
                raise InputError(unknown(keyword.arg, value, choices))
            options[keyword.arg] = value
        term = cls(function, tuple(map(ast.unparse, call.args)), options)
        term._check_arguments()
        return term

    @property
    def columns(self) -> list[str]:
        return columns_in(" ".join(self.arguments))

    @property
    def level_columns(self) -> list[str]:
        return [] if self.function == "gp" else self.columns

    def build(
        self, aliased: pd.DataFrame, neighbors: str | None
    ) -> tuple[Structure, Array, Locator]:
        """The structure, each row's code in it, and a way to place new rows."""
        if self.function == "gp":
            return self._sites(aliased)
        for column in filter(str.isidentifier, self.arguments):
            name = without_aliases(column)
            advice = f"write lower({name}) to merge them, or C({name}) to keep them apart"
            refuse_case_twins(name, _names(aliased, (column,)).unique(), advice)
        names, columns = _names(aliased, self.arguments), tuple(self.columns)
        structure: Groups | Areas
        if self.function == "car":
            if neighbors is None:
                raise InputError("car() needs `neighbors`: an edge list, a GAL file or GeoJSON")
            with located(neighbors):
                levels, edges, outlines = read_map(neighbors, columns[0], list(names.unique()))
            structure = Areas(columns, levels, edges, self.options["kind"], outlines)
        else:
            structure = Groups(":".join(columns), columns, names.unique().to_numpy(object))
            if len(structure.levels) < 2:
                raise InputError(f"the grouping {structure.name!r} has only one level; remove it")
        index = pd.Index(structure.levels)

        def locate(new: pd.DataFrame) -> tuple[Array, None]:
            codes = index.get_indexer(given := _names(new, self.arguments))
            if self.function == "car" and len(missing := given[codes == NEW]):
                raise InputError(
                    f"{unknown('area', missing.iloc[0], index)} ({rows_listed(missing.index)})"
                )
            return codes, None

        return structure, locate(aliased)[0], locate

    def _sites(self, aliased: pd.DataFrame) -> tuple[Sites, Array, Locator]:
        specs = [numbers(argument, aliased)[1] for argument in self.arguments]

        def locate(new: pd.DataFrame) -> tuple[Array, Array]:
            written = np.column_stack([numbers(spec, new)[0] for spec in specs])
            if self.options["lonlat"] and (far := (np.abs(written) > [360, 90]).any(axis=1)).any():
                raise InputError(
                    "with lonlat=True, gp() takes longitude then latitude, in degrees; "
                    f"that is out of range in {rows_listed(new.index[far])}"
                )
            return np.full(len(new), NEW), written

        written, names = locate(aliased)[1], tuple(map(without_aliases, self.arguments))
        self._check_degrees([name.lower() for name in names], written)
        places, codes = np.unique(written, axis=0, return_inverse=True)
        if len(places) < 3:
            raise InputError("gp() needs at least three different sites")
        return Sites(names, places, self.options["kernel"], self.options["lonlat"]), codes, locate

    def _check_degrees(self, names: list[str], written: Array) -> None:
        if self.options["lonlat"] and (_LATITUDE.search(names[0]) or _LONGITUDE.search(names[1])):
            raise InputError("with lonlat=True, gp() takes longitude first, then latitude")
        is_named = all(any(map(word.search, names)) for word in (_LONGITUDE, _LATITUDE))
        if is_named and np.abs(written).max() <= 360 and not self.options["lonlat"]:
            raise InputError(
                f"{listed(self.columns)} look like longitude and latitude, whose degrees are not "
                "distances; write gp(longitude, latitude, lonlat=True), or rename the columns"
            )

    def _check_arguments(self) -> None:
        if not all(map(columns_in, self.arguments)):
            raise InputError("a group, gp() or car() term takes columns, not constants")
        if self.function == "gp":
            counts = (2,) if self.options["lonlat"] else (1, 2, 3)
            if len(self.arguments) not in counts:
                raise InputError("gp() takes one to three coordinates, or two with lonlat=True")
        elif self.function == "car" and not re.fullmatch(_FACTOR, " ".join(self.arguments)):
            raise InputError("car() takes one column, of area names")


def _names(aliased: pd.DataFrame, factors: tuple[str, ...]) -> pd.Series:
    each = []
    for factor in factors:
        (column,) = columns_in(factor)
        names = aliased[alias(column)].astype("category").map(level_name).astype("str")
        each.append(names.map(folded) if factor.startswith("lower(") else names)
    return each[0].str.cat(each[1:], sep=":") if each[1:] else each[0]
