"""What a latent term needs from the data: its groups, its sites, or its map."""

from dataclasses import dataclass, field

import numpy as np

from naismith.arrays import Array

EARTH_RADIUS_KM = 6371.0088


@dataclass(frozen=True)
class Groups:
    name: str
    columns: tuple[str, ...]
    levels: Array


@dataclass(frozen=True)
class Sites:
    """The distinct places. `written` holds their coordinates as the formula gives them."""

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


type Structure = Groups | Sites | Areas
