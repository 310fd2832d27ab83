"""`ar1(t)`: one latent series, or one for each level of a grouping."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.tree import Call, Operation, joined_by, names_in
from naismith.data.structures import Placement, Series
from naismith.data.terms.base import Locator, WrittenTerm, as_typed, options_of
from naismith.data.terms.groups import Grouping
from naismith.errors import InputError, rows_listed

_MONTHS = {12: "year", 3: "quarter", 1: "month"}
_DAYS = {7: "week", 1: "day"}


@dataclass(frozen=True)
class Calendar:
    """Counts times in whole steps."""

    step: str  # its name; empty for plain numbers
    count: Callable[[Array], Array]  # a time between two steps gives a fraction

    @classmethod
    def of_dates(cls, days: Array) -> Self:
        """The longest step that every date is on."""
        dates = _dates(days)
        is_month_end = dates.is_month_end.all()
        day = dates.day.max()  # in a shorter month, its last day stands for this one

        def months(days: Array) -> Array:
            own = _dates(days)
            due = own.days_in_month if is_month_end else np.minimum(day, own.days_in_month)
            return (12 * own.year + own.month + (own.day - due) / 64).to_numpy()

        count, names = (months, _MONTHS) if not (months(days) % 1).any() else (np.asarray, _DAYS)
        origin = count(days).min()
        whole = (size for size in names if not ((count(days) - origin).round(6) % size).any())
        size = next(whole, 1)
        return cls(names[size], lambda days: ((count(days) - origin) / size).round(6))


class SeriesTerm(WrittenTerm):
    def __init__(self, call: Call) -> None:
        by = options_of(call, ["by"]).get("by")
        first = call.arguments[0] if len(call.arguments) == 1 else None
        if first is None or (isinstance(first, Operation) and first.operator == "|"):
            raise InputError(f"{call}: write ar1(time), or ar1(time, by=group) for several series")
        self._call, self._time, self._by = call, first, joined_by(":", by) if by else []
        self.readings = [(first, Expression.numbers), *((node, as_typed) for node in self._by)]

    def build(self, scope: Scope, neighbors: str | None) -> tuple[Series, Locator]:
        written, calendar = scope.numbers(self._time), Calendar("", np.asarray)
        if is_date := scope(self._time).numbers().kind == "date":
            calendar = Calendar.of_dates(written)
        grouping = Grouping(self._by, scope) if self._by else None

        def covariates(rows: Scope) -> Array:
            times = calendar.count(rows.numbers(self._time))
            if (uneven := (times % 1 > 0) | (np.abs(times) > 2**53)).any():
                step = f"a whole number of {calendar.step}s apart" if is_date else "whole numbers"
                raise InputError(
                    f"{self._call} needs times that are {step}, but {str(self._time)!r} is uneven "
                    f"in {rows_listed(rows.columns.rows[uneven])}; count the steps in a column "
                    f"of their own, or write gp({self._time}) for times that fall anywhere"
                )
            return np.column_stack([grouping.codes(rows) if grouping else 0 * times, times])

        cells, firsts = np.unique(covariates(scope), axis=0, return_index=True)
        series, times = cells.astype(int).T
        labels = _dates(written[firsts]).strftime("%Y-%m-%d") if is_date else times.astype(str)
        if grouping:
            labels = [
                f"{name}: {t}" for name, t in zip(grouping.levels[series], labels, strict=True)
            ]
        seen = pd.MultiIndex.from_arrays(cells.T)

        def locate(rows: Scope) -> Placement:
            found = covariates(rows)
            return Placement(seen.get_indexer(pd.MultiIndex.from_arrays(found.T)), found)

        columns, levels = tuple(names_in(*self.arguments)), np.array(labels, object)
        return Series(columns, levels, series, times, written[firsts], calendar.step), locate


def _dates(days: Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.floor(days).astype(int).astype("datetime64[D]"))
