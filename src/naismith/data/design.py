"""What a formula makes of a table: the arrays that every later layer works on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from naismith.arrays import Array, triangle
from naismith.data.structures import Structure
from naismith.errors import InputError, listed

INTERCEPT = "Intercept"
# Relative to a column's length. NIST's Filip polynomial, a legitimate design, reaches 5e-8.
COLLINEARITY_TOLERANCE = 1e-11


@dataclass(frozen=True)
class Predictors:
    names: tuple[str, ...]
    x: Array
    offset: Array
    rows: Array  # the user's row numbers
    known: Array  # each row's trials, or its error sd; 1 where there is neither
    codes: Array  # rows by latent terms: the group, site or area of each
    sites: Array  # the coordinates of new rows, under gp()


@dataclass(frozen=True)
class Sweep:
    """One column run through its range or its levels, with the others at typical values."""

    column: str
    values: Array
    predictors: Predictors


@dataclass(frozen=True)
class Response:
    name: str  # as the formula writes it
    columns: tuple[str, ...]
    # log |d response / d column| for each row, if the response is a smooth function of one column
    log_jacobian: Array | None
    has_trials: bool = False
    outcomes: tuple[str, ...] = ()  # the labels that 0 and 1 stand for
    has_se: bool = False  # whether `known` holds each row's error sd


@dataclass(frozen=True)
class Effect:
    """What a coefficient means, where that is simple: a column's slope, or a level's difference."""

    column: str = ""  # empty if its columns also appear in other terms, or are transformed
    level: str = ""
    baseline: str = ""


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


@dataclass(frozen=True)
class Design(Predictors):
    y: Array
    labels: Array
    response: Response
    effects: tuple[Effect, ...]
    structures: tuple[Structure, ...]  # one for each column of codes
    contrasts: dict[str, Contrast] = field(default_factory=dict)

    @cached_property
    def moments(self) -> list[Moments]:
        """Of each predictor, and last of the response. Kept, as every varied prior needs them."""
        return [Moments.of(values) for values in (*self.x.T, self.y)]

    def take(self, keep: Array) -> Self:
        """The same design on some of its rows."""
        per_row = ("x", "offset", "rows", "known", "codes", "sites", "y", "labels")
        return replace(self, **{name: getattr(self, name)[keep] for name in per_row})


def dependent_columns(x: Array) -> list[int]:
    """The first column that repeats a combination of earlier ones, after those. Empty if none."""
    upper = triangle(x)
    lengths = np.linalg.norm(upper, axis=0)
    for last in np.flatnonzero(np.abs(np.diag(upper)) <= COLLINEARITY_TOLERANCE * lengths):
        shares = np.linalg.solve(upper[:last, :last], upper[:last, last]) * lengths[:last]
        return [*np.flatnonzero(np.abs(shares) > 1e-7 * lengths[last]).tolist(), int(last)]
    return []


def refuse_collinearity(design: Predictors) -> None:
    rows, columns = design.x.shape
    if rows < columns:
        return  # columns must then repeat, and proper priors still identify the model
    names = [repr(design.names[column]) for column in dependent_columns(design.x)]
    if len(names) == 1:
        raise InputError(f"the predictor {names[0]} is zero in every row; remove it")
    if names:
        raise InputError(
            f"the predictors {listed(names, 10)} are exactly collinear, "
            "so the data cannot tell their effects apart; remove one"
        )
