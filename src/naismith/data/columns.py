"""A table's columns. Each is typed once, and each formula says whether it wants it as levels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.cells import Spelling, read_levels, read_numbers, tidied
from naismith.data.dates import read_dates
from naismith.data.levels import (
    BOOLEAN_LEVELS,
    Meanings,
    folded,
    level_name,
    meanings,
    respellings,
)
from naismith.data.values import Factor, Numbers, Vector
from naismith.errors import InputError, listed, unknown

__all__ = ["Column", "Columns", "folded", "level_name"]

_KINDS = {"number": "numbers", "boolean": "true and false", "date": "dates"}


@dataclass(frozen=True)
class Column:
    cells: pd.Series  # indexed by the user's row numbers
    spelling: Spelling
    value_labels: Mapping[float | str, str] = field(default_factory=dict)  # of every value, or none
    order: Sequence[str] = ()  # from the `levels` key
    baseline: str | None = None  # from the `reference` key

    @cached_property
    def numbers(self) -> Numbers | None:
        """None if it holds only levels."""
        return read_numbers(self.cells, self.spelling)

    @property
    def is_factor(self) -> bool:
        """Whether it is one as a term, where it stands alone."""
        if self.value_labels or self.order or self.numbers is None:
            return True
        return self.numbers.kind == "boolean" and self.baseline is not None

    @cached_property
    def factor(self) -> Factor:
        factor = self._labelled[0]
        written = [*self.order, *([] if self.baseline is None else [self.baseline])]
        if not written:
            return factor
        known = respellings(meanings(written), self.meanings)
        if self.baseline is not None:
            factor = replace(factor, baseline=known.get(self.baseline, self.baseline))
        if self.order:
            order = [known.get(level, level) for level in self.order]
            is_complete = set(factor.present) <= set(order)
            ordered = factor.with_levels([*order, *factor.levels])
            factor = replace(ordered, is_ordered=is_complete)
        return factor

    @property
    def unlisted_levels(self) -> set[str]:
        """Those that the `levels` key leaves out."""
        return set(self.factor.levels[len(self.order) :])

    @cached_property
    def meanings(self) -> Meanings:
        """The number that each level stands for: its code, its value, or its day."""
        found = self._labelled[1]
        with suppress(InputError):
            dated = read_dates(pd.Series(list(found), dtype="str"), self.spelling.dates)
            if dated is not None:
                return dict(zip(found, map(Decimal, dated), strict=True))
        return found

    @cached_property
    def _labelled(self) -> tuple[Factor, Meanings]:
        """The levels under their value labels. A label that several codes share gains the code."""
        factor = read_levels(self.cells, self.spelling)
        numbers = meanings(factor.levels, self.spelling.decimal)
        if not self.value_labels:
            return factor, numbers
        labels = {level_name(code): level_name(text) for code, text in self.value_labels.items()}
        uses = Counter(labels[code] for code in factor.levels)
        names = {
            code: label if label and uses[label] == 1 else f"{label} ({code})".strip()
            for code, label in labels.items()
        }
        return factor.renamed(names.__getitem__), {names[code]: numbers[code] for code in numbers}


@dataclass(frozen=True, kw_only=True)
class NewColumn(Column):
    """A column of rows to predict, in the type and the spelling that it had in the fit."""

    fitted: Column

    @property
    def is_factor(self) -> bool:
        return self.fitted.is_factor

    @cached_property
    def numbers(self) -> Numbers | None:
        if (fitted := self.fitted.numbers) is None:
            return None
        found = read_numbers(self.cells, self.spelling)
        if found is None and self.fitted.value_labels:
            codes = [self.fitted.meanings.get(level) for level in self.factor.levels]
            return Numbers(self.factor.per_row(np.array(codes, float), np.nan))
        if found is not None and found.kind != fitted.kind:
            is_binary = "date" not in (found.kind, fitted.kind)
            if (found.gaps | is_binary & np.isin(found.values, (0, 1))).all():
                found = replace(found, kind=fitted.kind)
        if found is None or found.kind != fitted.kind:
            raise InputError(
                f"column {self.cells.name!r} held {_KINDS[fitted.kind]} in the fit, "
                f"but holds {_KINDS[found.kind] if found else 'text'} here"
            )
        return found

    @cached_property
    def factor(self) -> Factor:
        factor, known = self._labelled[0], self.fitted.meanings
        if set(known) == set(BOOLEAN_LEVELS):
            known = {level: Decimal(code) for code, level in enumerate(BOOLEAN_LEVELS)}
        if self.cells.dtype.kind in "iuf" and not self.value_labels:
            self._refuse_lost_spelling(known)
        names = respellings(self.meanings, known)
        factor = factor.renamed(lambda level: names.get(level, level))
        return factor.with_levels([*self.fitted.factor.levels, *factor.levels])

    def _refuse_lost_spelling(self, known: Meanings) -> None:
        counts = Counter(known.values())
        for level, number in self.meanings.items():
            if number is not None and counts[number] > 1:
                same = (repr(name) for name in known if known[name] == number)
                raise InputError(
                    f"column {self.cells.name!r} has the number {level}, which the fit tells "
                    f"apart as {listed(same)}; give the column as text"
                )


@dataclass(frozen=True)
class Columns:
    """Some rows of a table. A column is found and typed when it is first asked for."""

    cells: pd.DataFrame  # indexed by the user's row numbers
    spelling: Spelling = field(default_factory=Spelling)
    value_labels: Mapping[str, Mapping[float | str, str]] = field(default_factory=dict)
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    baselines: Mapping[str, str] = field(default_factory=dict)
    fitted: "Columns | None" = None  # if these are rows to predict
    typed_on: Array | None = None  # the rows that decide each column's type; None for all
    kept: Array | None = None  # of those, the rows that are given out; None for all
    _found: dict[str, Column] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Array:
        rows = self.cells.index.to_numpy()
        for chosen in (self.typed_on, self.kept):
            rows = rows if chosen is None else rows[chosen]
        return rows

    @cached_property
    def headers(self) -> list[str]:
        return [str(header).strip() for header in self.cells.columns]

    def filtered(self, passes: Array) -> Self:
        """Typed afresh, so that a filter can remove a row of totals."""
        return self if passes.all() else replace(self, typed_on=passes, _found={})

    def take(self, keep: Array) -> Self:
        """Some of the rows, with the types that all of them decided."""
        return self if keep.all() else replace(self, kept=keep)

    def numbers(self, name: str) -> Numbers | None:
        return (numbers := self[name].numbers) and self.on_kept_rows(numbers)

    def factor(self, name: str) -> Factor:
        return self.on_kept_rows(self[name].factor)

    def places(self, name: str) -> list[int]:
        """Of the columns of that name or, failing that, of those that differ only in case."""
        return [k for k, header in enumerate(self.headers) if header == name] or [
            k for k, header in enumerate(self.headers) if folded(header) == folded(name)
        ]

    def raw(self, name: str) -> pd.Series:
        """The one column of that name, under the file's own header."""
        if not (places := self.places(name)):
            message = unknown("column", name, filter(None, self.headers))
            needs_quoting = re.search(r"did you mean '.*[^\w.].*'", message)
            raise InputError(
                message + " In a formula, put it in `backticks`." * bool(needs_quoting)
            )
        if len(places) > 1:
            raise InputError(f"{len(places)} columns are named {name!r}; rename all but one")
        return self.cells.iloc[:, places[0]]

    def __getitem__(self, name: str) -> Column:
        if name not in self._found:
            self._found[name] = self._column(name)
        return self._found[name]

    def on_kept_rows[T: Vector](self, vector: T) -> T:
        return vector if self.kept is None else vector.take(self.kept)  # type: ignore[return-value]

    def _column(self, name: str) -> Column:
        raw = self.raw(name)
        cells = tidied(raw.rename(name), self.spelling)
        if labels := self.value_labels.get(str(raw.name), {}):
            missing = self.spelling.gaps(set()) - {""}
            cells = cells.mask(cells.isin([c for c in labels if labels[c].lower() in missing]))
            if not set(read_levels(cells, self.spelling).levels) <= set(map(level_name, labels)):
                labels = {}
        if self.typed_on is not None:
            cells = cells[self.typed_on]
        if self.fitted:
            return NewColumn(cells, self.spelling, labels, fitted=self.fitted[name])
        order = self.orders.get(name, ())
        return Column(cells, self.spelling, labels, order, self.baselines.get(name))
