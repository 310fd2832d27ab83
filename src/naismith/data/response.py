"""A response: its values, and all that says how they were observed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from naismith.arrays import Array
from naismith.errors import InputError, listed

LEFT, EXACT, RIGHT, INTERVAL = -1, 0, 1, 2
_PER_ROW = "values", "known", "log_jacobian", "weights", "censoring", "upper", "floor", "ceiling"


@dataclass(frozen=True)
class Response:
    """The left side of a formula, on some rows. New rows have NaN for their values."""

    name: str  # as the formula writes it
    columns: tuple[str, ...]
    values: Array
    known: Array  # each row's trials, or its error sd; 1 where there is neither
    # log |d response / d column| for each row, if the response is a smooth function of one column
    log_jacobian: Array | None = None
    has_trials: bool = False
    has_se: bool = False

    outcomes: tuple[str, ...] = ()  # if it has levels: those that 0, 1 and so on stand for
    codes: tuple[float, ...] = ()  # the number behind each of them, if they all have one
    is_ordered: bool = False
    empty_levels: tuple[str, ...] = ()  # of a declared order

    weights: Array | None = None  # the identical cases that each row stands for
    censoring: Array | None = None  # LEFT, EXACT, RIGHT or INTERVAL
    upper: Array | None = None  # of an interval, which starts just above the row's value
    is_survival: bool = False
    floor: Array | None = None  # only values from this to `ceiling` could have been seen
    ceiling: Array | None = None

    @property
    def cases(self) -> Array:
        return np.ones(len(self.values)) if self.weights is None else self.weights

    @property
    def is_censored(self) -> Array:
        return np.zeros(len(self.values), bool) if self.censoring is None else self.censoring != 0

    @property
    def interval(self) -> tuple[Array, Array]:
        """A censored row lies above the first and at most at the second. Others are at both."""
        if (kind := self.censoring) is None:
            return self.values, self.values
        upper = (
            self.values
            if self.upper is None
            else np.where(kind == INTERVAL, self.upper, self.values)
        )
        return np.where(kind == LEFT, -np.inf, self.values), np.where(kind == RIGHT, np.inf, upper)

    @property
    def bounds(self) -> tuple[Array, Array]:
        far = np.full(len(self.values), np.inf)
        floor, ceiling = self.floor, self.ceiling
        return -far if floor is None else floor, far if ceiling is None else ceiling

    @property
    def modifiers(self) -> tuple[str, ...]:
        """Which of `weights`, `floor` and `ceiling` it has, and `right` or any other `interval`."""
        found = [
            name for name in ("weights", "floor", "ceiling") if getattr(self, name) is not None
        ]
        if self.censoring is not None:
            found.append("right" if np.isin(self.censoring, [EXACT, RIGHT]).all() else "interval")
        return tuple(found)

    @cached_property
    def table(self) -> Array:
        """For compiled code: what is known of the rows, a line for each kind of number."""
        more = [self.cases, *self.interval, *self.bounds] if self.modifiers else []
        return np.array([self.values, self.known, *more], float)

    def take(self, rows: Any) -> Self:
        if isinstance(rows, slice) and rows == slice(None):
            return self
        each = {name: getattr(self, name) for name in _PER_ROW}
        return replace(self, **{name: own[rows] for name, own in each.items() if own is not None})

    def sampled_cases(self, most: int, rng: np.random.Generator) -> Array:
        """The row of every case, or of a random `most` of them, in order."""
        ends = self.cases.cumsum()
        chosen = np.sort(rng.choice(int(ends[-1]), int(min(ends[-1], most)), replace=False))
        return np.searchsorted(ends, chosen, side="right")

    def spaced_cases(self, most: int) -> Array:
        """The row of every case, or of `most` that are evenly spaced."""
        ends = self.cases.cumsum()
        chosen = np.linspace(0, ends[-1] - 1, int(min(ends[-1], most))).astype(int)
        return np.searchsorted(ends, chosen, side="right")

    def cases_by(self, codes: Array, levels: int = 0) -> Array:
        """How many cases each level has, given each row's level."""
        return np.bincount(codes, self.cases, levels).astype(int)

    def single(self) -> Self:
        """With one case in each row."""
        return self if self.weights is None else replace(self, weights=np.ones(len(self.values)))

    def unobserved(self, known: Array) -> Self:
        """The same response in new rows. They share a bound that all the fitted rows have."""
        fields: dict[str, Any] = dict.fromkeys(_PER_ROW)
        for name in ("floor", "ceiling"):
            if (own := getattr(self, name)) is not None and (own == own[0]).all():
                fields[name] = np.full(len(known), own[0])
        fields |= {"values": np.full(len(known), np.nan), "known": known}
        return replace(self, **fields)

    def observing(self, y: Array) -> Self:
        """Other true values, censored at the points where the real ones were."""
        if self.censoring is None:
            return replace(self, values=y)
        kind, (lower, upper) = self.censoring, self.interval
        is_inside, is_interval = self.is_censored & (y > lower) & (y <= upper), kind == INTERVAL
        beyond = np.where(is_interval, np.where(y > upper, RIGHT, LEFT), EXACT)
        values = np.where(is_interval, np.where(y > upper, upper, lower), y)
        return replace(
            self,
            values=np.where(is_inside, self.values, values),
            censoring=np.where(is_inside, kind, beyond),
        )

    def as_numbers(self) -> Self:
        if self.has_trials:
            raise InputError(f"the response {self.name!r} needs the binomial family")
        if not self.outcomes:
            return self
        if not self.codes:
            family = "bernoulli" if len(self.outcomes) == 2 else "ordinal or categorical"
            raise InputError(
                f"the response {self.name!r} has the levels {listed(map(repr, self.outcomes))}, "
                f"so it needs the {family} family"
            )
        values = np.array(self.codes)[self.values.astype(int)]
        return replace(self, values=values, outcomes=(), codes=(), empty_levels=())

    def as_categories(self) -> Self:
        """Numbers become levels, in their own order."""
        if self.outcomes:
            return self
        codes, places = np.unique(self.values, return_inverse=True)
        names = tuple(f"{code:.15g}" for code in codes)
        return replace(
            self, values=places * 1.0, outcomes=names, codes=tuple(codes.tolist()), is_ordered=True
        )
