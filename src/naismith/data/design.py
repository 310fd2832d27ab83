"""What a formula makes of a table: the arrays that every later layer works on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from naismith.arrays import Array, triangle
from naismith.data.structures import INTERCEPT as INTERCEPT
from naismith.data.structures import Placement, Structure
from naismith.errors import InputError, listed

# Relative to a column's length. NIST's Filip polynomial, a legitimate design, reaches 5e-8.
COLLINEARITY_TOLERANCE = 1e-11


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
    outcomes: tuple[str, ...] = ()  # the labels that 0 and 1 stand for
    has_se: bool = False  # whether `known` holds each row's error sd

    @cached_property
    def table(self) -> Array:
        """For compiled code: what is known of the rows, a line for each kind of number."""
        return np.array([self.values, self.known], float)

    def take(self, rows: Any) -> Self:
        if isinstance(rows, slice) and rows == slice(None):
            return self
        jacobian = None if self.log_jacobian is None else self.log_jacobian[rows]
        return replace(
            self, values=self.values[rows], known=self.known[rows], log_jacobian=jacobian
        )

    def unobserved(self, known: Array) -> Self:
        """The same response in new rows."""
        return replace(self, values=np.full(len(known), np.nan), known=known, log_jacobian=None)


@dataclass(frozen=True)
class LinearPredictor:
    """One formula's share of a design's columns and latent terms."""

    parameter: str  # that it models; empty for the main one
    columns: range
    terms: range
    offset: Array

    @property
    def prefix(self) -> str:
        """Of the names of its coefficients, its terms' parameters and their priors' keys."""
        return f"{self.parameter}." if self.parameter else ""


@dataclass(frozen=True, kw_only=True)
class Predictors:
    """The columns and terms of the main formula, and then those of each submodel."""

    names: tuple[str, ...]
    x: Array
    offset: Array
    rows: Array  # the user's row numbers
    response: Response
    placements: tuple[Placement, ...]  # one for each latent term; empty, to leave it out
    submodels: tuple[LinearPredictor, ...] = ()

    @property
    def y(self) -> Array:
        return self.response.values

    @property
    def known(self) -> Array:
        return self.response.known

    @property
    def linear_predictors(self) -> list[LinearPredictor]:
        columns = min((own.columns.start for own in self.submodels), default=len(self.names))
        terms = min((own.terms.start for own in self.submodels), default=len(self.placements))
        return [LinearPredictor("", range(columns), range(terms), self.offset), *self.submodels]

    def take(self, rows: Any) -> Self:
        """The same design on some of its rows."""
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in self._per_row},
            response=self.response.take(rows),
            placements=tuple(own.take(rows) for own in self.placements),
            submodels=tuple(replace(own, offset=own.offset[rows]) for own in self.submodels),
        )

    _per_row: ClassVar[tuple[str, ...]] = ("x", "offset", "rows")


@dataclass(frozen=True)
class Sweep:
    """One column run through its range or its levels, with the others at typical values."""

    column: str
    values: Array
    predictors: Predictors


@dataclass(frozen=True)
class Effect:
    """What a coefficient means, where that is simple: a column's slope, or a level's difference."""

    column: str = ""  # empty if its columns also appear in other terms, or are transformed
    level: str = ""
    baseline: str = ""
    submodel: str = ""  # the parameter that it helps to model, if not the main one


@dataclass(frozen=True)
class Contrast:
    weights: Array
    constant: float


@dataclass(frozen=True)
class Moments:
    mean: float
    sd: float
    root_mean_square: float

    @classmethod
    def of(cls, values: Array) -> Self:
        values = np.ascontiguousarray(values)
        sd = float(np.std(values, ddof=1)) if np.ptp(values) else 0.0
        return cls(float(values.mean()), sd, float(np.sqrt(np.mean(values**2))))


@dataclass(frozen=True, kw_only=True)
class Design(Predictors):
    labels: Array
    effects: tuple[Effect, ...]
    structures: tuple[Structure, ...]  # one for each placement
    contrasts: dict[str, Contrast] = field(default_factory=dict)

    _per_row = (*Predictors._per_row, "labels")

    def with_values(self, y: Array) -> Self:
        """With another response in the same rows."""
        return replace(self, response=replace(self.response, values=y))


def dependent_columns(x: Array) -> list[int]:
    """The first column that repeats a combination of earlier ones, after those. Empty if none."""
    upper = triangle(x)
    lengths = np.linalg.norm(upper, axis=0)
    for last in np.flatnonzero(np.abs(np.diag(upper)) <= COLLINEARITY_TOLERANCE * lengths):
        shares = np.linalg.solve(upper[:last, :last], upper[:last, last]) * lengths[:last]
        return [*np.flatnonzero(np.abs(shares) > 1e-7 * lengths[last]).tolist(), int(last)]
    return []


def refuse_collinearity(design: Predictors) -> None:
    for own in design.linear_predictors:
        columns = slice(own.columns.start, own.columns.stop)
        # With fewer rows the columns must repeat, and proper priors still identify the model.
        if len(design.x) >= len(own.columns):
            _refuse_dependent(
                [design.names[own.columns[j]] for j in dependent_columns(design.x[:, columns])]
            )


def _refuse_dependent(columns: list[str]) -> None:
    names = list(map(repr, columns))
    if len(names) == 1:
        raise InputError(f"the predictor {names[0]} is zero in every row; remove it")
    if names:
        raise InputError(
            f"the predictors {listed(names, 10)} are exactly collinear, "
            "so the data cannot tell their effects apart; remove one"
        )
