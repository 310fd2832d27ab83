"""What a column or an expression holds in each row: a number, a level, or a row of a basis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.errors import InputError, unknown

type Constant = bool | int | float | str | None
type Kind = Literal["number", "boolean", "date"]


@dataclass(frozen=True)
class Numbers:
    """Floats, with NaN for a gap. Booleans are 0 and 1, and dates are days since 1970-01-01."""

    values: Array  # with no axis, a constant
    kind: Kind = "number"

    @property
    def gaps(self) -> Array:
        return np.isnan(self.values)

    def take(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows])

    def series(self) -> pd.Series:
        numbers = pd.Series(self.values)
        if self.kind != "boolean":
            return numbers
        return numbers.astype("boolean" if self.gaps.any() else bool)


@dataclass(frozen=True)
class Factor:
    codes: Array  # each row's place in `levels`, or -1 for a gap; with no axis, a constant
    levels: tuple[str, ...]
    is_ordered: bool = False
    baseline: str | None = None  # if it is not simply the first level
    contrasts: str = "treatment"

    @property
    def gaps(self) -> Array:
        return self.codes < 0

    def take(self, rows: Array) -> Self:
        return replace(self, codes=self.codes[rows])

    def per_row(self, by_level: Sequence[object] | Array, gap: object) -> Array:
        """Spread one value for each level over the rows."""
        return np.array([*by_level, gap])[self.codes]

    def with_levels(self, levels: Sequence[str]) -> Self:
        """The same rows under another list of levels. A row whose level is not in it is a gap."""
        return self.renamed(lambda level: level, levels)

    def renamed(self, name: Callable[[str], str], order: Sequence[str] | None = None) -> Self:
        """Levels that get the same name merge."""
        names = [name(level) for level in self.levels]
        places = {
            level: k for k, level in enumerate(dict.fromkeys(names if order is None else order))
        }
        return replace(
            self,
            codes=self.per_row([places.get(level, -1) for level in names], -1),
            levels=tuple(places),
            baseline=self.baseline and name(self.baseline),
        )

    @property
    def present(self) -> list[str]:
        """The levels that have rows."""
        counts = np.bincount(np.ravel(self.codes) + 1, minlength=len(self.levels) + 1)[1:]
        return [self.levels[place] for place in np.flatnonzero(counts)]

    @property
    def by_first_row(self) -> list[str]:
        """The levels that have rows, as a reader of the file meets them."""
        return [self.levels[code] for code in pd.unique(self.codes) if code >= 0]

    def as_fitted(self, name: str) -> Self:
        """With only the levels that have rows, the baseline first."""
        levels = self.present
        if self.baseline is not None and self.baseline not in levels:
            raise InputError(f"reference: {unknown(f'level of {name!r}:', self.baseline, levels)}")
        return self.with_levels(sorted(levels, key=lambda level: level != self.baseline))

    def series(self) -> pd.Series:
        levels = sorted(self.present, key=lambda level: level != self.baseline)
        codes = self.with_levels(levels).codes
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str")))


@dataclass(frozen=True)
class Basis:
    """Several columns that enter a model together, such as a spline's."""

    values: Array  # rows by columns
    labels: tuple[str, ...]
    # Such a basis, like a factor, loses its first column beside an intercept.
    sums_to_one: bool = False

    @property
    def gaps(self) -> Array:
        return np.isnan(self.values).any(axis=1)


@dataclass(frozen=True)
class Constants:
    """A list, such as `c(1, 2)`. It has no rows."""

    items: tuple[Constant, ...]


type Vector = Numbers | Factor
type Value = Numbers | Factor | Basis | Constants
