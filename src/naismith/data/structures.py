"""What a latent term needs from the data: its groups, sites, map, curve or series."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from naismith.arrays import Array

EARTH_RADIUS_KM = 6371.0088
INTERCEPT = "Intercept"
NEW = -1  # the code of a level that the fit never saw


@dataclass(frozen=True)
class Placement:
    """Where some rows stand in one latent term. Each structure says what its covariates are."""

    codes: Array  # each row's level
    covariates: Array  # rows by numbers

    def take(self, rows: Any) -> Self:
        return type(self)(self.codes[rows], self.covariates[rows])


@dataclass(frozen=True)
class Groups:
    """The covariates are the columns whose coefficients vary between the levels."""

    name: str
    columns: tuple[str, ...]
    levels: Array
    varying: tuple[str, ...] = (INTERCEPT,)  # those columns' names, any intercept first
    is_correlated: bool = True


@dataclass(frozen=True)
class Sites:
    """The distinct places. `written`, like the covariates, holds coordinates as they were given."""

    columns: tuple[str, ...]
    written: Array
    kernel: str
    lonlat: bool
    name: str = "gp"

    @property
    def levels(self) -> Array:
        return np.arange(1, len(self.written) + 1).astype(str)

    def in_space(self, written: Array) -> Array:
        """Points whose Euclidean distances are the kernel's: on the globe, chords in km."""
        if not self.lonlat:
            return written
        lon, lat = np.radians(written.T)
        axes = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
        return EARTH_RADIUS_KM * np.column_stack(axes)


@dataclass(frozen=True)
class Areas:
    """Every area of the map, with or without data. Each edge appears once."""

    columns: tuple[str, ...]
    levels: Array
    edges: Array
    kind: str
    outlines: list[list[Array]] = field(default_factory=list)  # each area's rings, if known
    name: str = "car"


@dataclass(frozen=True)
class Curve:
    """A smooth of the one covariate, for each level. Its straight part is among the predictors."""

    name: str
    columns: tuple[str, ...]
    levels: Array  # one empty name, where there is a single curve
    knots: int | None = None
    period: float | None = None


@dataclass(frozen=True)
class Series:
    """A level for each time of each series that has rows, in order of series and then time.

    The covariates are a row's series, which can be NEW, and its time.
    """

    columns: tuple[str, ...]
    levels: Array
    series: Array  # of each level, counted from 0
    times: Array  # of each level, in whole steps
    written: Array  # of each level, as the data give it; a date is in days
    step: str  # day, week, month, quarter or year; empty if the times are plain numbers
    name: str = "ar1"


type Structure = Groups | Sites | Areas | Curve | Series
