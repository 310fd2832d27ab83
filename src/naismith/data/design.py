"""What a formula makes of a table: the arrays that every later layer works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from naismith.arrays import Array, triangle
from naismith.data.response import Response as Response
from naismith.data.structures import INTERCEPT as INTERCEPT
from naismith.data.structures import Placement, Structure
from naismith.errors import InputError, listed

# Relative to a column's length. NIST's Filip polynomial, a legitimate design, reaches 5e-8.
COLLINEARITY_TOLERANCE = 1e-11


@dataclass(frozen=True)
class LinearPredictor:
    """One formula's share of a design's columns and latent terms."""

    parameter: str  # that it models; empty for the main one
    columns: range
    terms: range
    offset: Array
    is_category: bool = False  # if so `parameter` is its name, and its priors' keys have no prefix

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
    category: str = ""  # that the main predictor is for, where each has one
    has_thresholds: bool = False  # which have taken the intercept's place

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
        return [
            LinearPredictor(
                self.category, range(columns), range(terms), self.offset, bool(self.category)
            ),
            *self.submodels,
        ]

    def take(self, rows: Any) -> Self:
        """The same design on some of its rows."""
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in self._per_row},
            response=self.response.take(rows),
            placements=tuple(own.take(rows) for own in self.placements),
            submodels=tuple(replace(own, offset=own.offset[rows]) for own in self.submodels),
        )

    def without_intercept(self) -> Self:
        """For a family whose thresholds stand in for it. It is the first column."""
        return replace(self, names=self.names[1:], x=self.x[:, 1:].copy(), has_thresholds=True)

    def for_each_of(self, categories: Sequence[str]) -> Self:
        """With a linear predictor of the same columns and terms for each category."""
        p, q, count = len(self.names), len(self.placements), len(categories)
        submodels = (
            LinearPredictor(
                name, range(k * p, k * p + p), range(k * q, k * q + q), self.offset, True
            )
            for k, name in enumerate(categories)
        )
        return replace(
            self,
            names=tuple(f"{category}.{name}" for category in categories for name in self.names),
            x=np.tile(self.x, count),
            placements=self.placements * count,
            category=categories[0],
            submodels=tuple(submodels)[1:],
        )

    _per_row: ClassVar[tuple[str, ...]] = ("x", "offset", "rows")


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
    def of(cls, values: Array, cases: Array) -> Self:
        mean, total = float(np.average(values, weights=cases)), cases.sum()
        sd = np.sqrt((values - mean) ** 2 @ cases / (total - 1)) if np.ptp(values) else 0.0
        return cls(mean, float(sd), float(np.sqrt(values**2 @ cases / total)))


@dataclass(frozen=True, kw_only=True)
class Design(Predictors):
    labels: Array
    effects: tuple[Effect, ...]
    structures: tuple[Structure, ...]  # one for each placement
    contrasts: dict[str, Contrast] = field(default_factory=dict)

    _per_row = (*Predictors._per_row, "labels")

    def with_values(self, y: Array) -> Self:
        """With other true values in the same rows, observed in the same way."""
        return replace(self, response=self.response.observing(y))

    def as_numbers(self) -> Self:
        return replace(self, response=self.response.as_numbers())

    def without_intercept(self) -> Self:
        if named := [name for name, own in self.contrasts.items() if own.weights[0]]:
            raise InputError(f"contrasts.{named[0]}: this model has thresholds, and no intercept")
        contrasts = {k: replace(own, weights=own.weights[1:]) for k, own in self.contrasts.items()}
        return replace(super().without_intercept(), effects=self.effects[1:], contrasts=contrasts)

    def for_each_of(self, categories: Sequence[str]) -> Self:
        units = dict(zip(categories, np.eye(len(categories)), strict=True))
        return replace(
            super().for_each_of(categories),
            effects=tuple(replace(e, submodel=name) for name in categories for e in self.effects),
            structures=self.structures * len(categories),
            contrasts={
                f"{category}.{name}": replace(own, weights=np.kron(unit, own.weights))
                for category, unit in units.items()
                for name, own in self.contrasts.items()
            },
        )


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
