"""The columns that a formula leaves out, read leniently: one that makes no sense is passed over."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.columns import Columns
from naismith.data.values import Factor, Vector
from naismith.errors import InputError

MOST_COLUMNS = 200


@dataclass(frozen=True)
class Candidate:
    """A column on some rows, as a check of assumptions sees it. Its levels have no names."""

    name: str
    values: Array  # numbers, or a code for each level; NaN in a gap
    kind: str  # number, boolean, date, levels, or codes that only C() would read as levels

    @classmethod
    def of(cls, name: str, vector: Vector) -> "Candidate":
        if isinstance(vector, Factor):
            return cls(name, np.where(vector.gaps, np.nan, vector.codes), "levels")
        return cls(name, np.where(np.isfinite(vector.values), vector.values, np.nan), vector.kind)

    def take(self, rows: Array) -> "Candidate":
        return replace(self, values=self.values[rows])

    @cached_property
    def codes(self) -> Array:
        """From 0, in order of first appearance. Each gap is a level of its own."""
        codes, found = pd.factorize(self.values)
        return np.where(codes < 0, len(found) + np.cumsum(codes < 0) - 1, codes)

    @cached_property
    def distinct(self) -> int:
        return int(pd.Series(self.values).nunique())

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def is_whole(self) -> bool:
        return not (self.values % 1 > 0).any()

    def is_called(self, pattern: str) -> bool:
        return is_called(self.name, pattern)


def is_called(name: str, pattern: str) -> bool:
    """Whether a word of the name fits the pattern. `PatientID2` has the words patient and id."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return any(re.fullmatch(pattern, word.lower()) for word in words)


def unused_columns(columns: Columns, used: Collection[str], rows: Array) -> list[Candidate]:
    """Those that vary and that a formula could name. Only `rows`, of the kept ones, are read."""
    distinct, places = np.unique(columns.rows[rows], return_inverse=True)
    some = replace(columns, cells=columns.cells.loc[distinct], typed_on=None, kept=None, _found={})
    taken = {place for name in used for place in columns.places(name)}
    names = [
        name
        for place, name in enumerate(columns.headers)
        if place not in taken and name and name.isprintable() and "`" not in name
    ]
    found = (_read(some, name) for name in names[:MOST_COLUMNS])
    return [column.take(places) for column in found if column and column.distinct > 1]


def _read(columns: Columns, name: str) -> Candidate | None:
    with suppress(Exception):  # nobody asked for this column, so no fault in it may stop the run
        with suppress(InputError):  # a mixture of numbers and words can still name groups
            numbers = None if columns[name].is_factor else columns.numbers(name)
            column = Candidate.of(name, numbers or columns.factor(name))
            if not (np.abs(column.values) > 2**53).any():  # long identifiers would merge
                return column
        return replace(Candidate.of(name, columns.factor(name)), kind="codes")
    return None
