"""Read which areas touch: from an edge list, a GAL file, or GeoJSON polygons."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.config.source import Source
from naismith.data.files import read_file
from naismith.data.levels import folded, level_name, meanings, respellings
from naismith.errors import InputError, listed, unknown

MAX_AREAS = 50_000
_OUTLINE_DETAIL = 2000  # outlines keep features down to this share of the map's width

type Edges = list[tuple[str, str]]


def read_map(path: str, column: str, wanted: list[str]) -> tuple[Array, Array, list[list[Array]]]:
    """The areas, each edge once as a pair of their positions, and their outlines if known."""
    outlines: list[list[Array]] = []
    try:
        match Path(path).suffix.lower():
            case ".geojson" | ".json":
                names, edges, outlines = _polygons(
                    json.loads(Path(path).read_bytes()), column, wanted
                )
            case ".gal":
                names, edges = _gal(Path(path).read_text("utf-8-sig"))
            case _:
                names, edges = _edge_list(path, wanted)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    except (json.JSONDecodeError, UnicodeError) as error:
        raise InputError(f"cannot be read ({error})") from None
    places = {name: place for place, name in enumerate(names)}
    if len(places) > MAX_AREAS:
        raise InputError(f"has {len(places):,} areas; the limit is {MAX_AREAS:,}")
    for source, used in (("the data", _as_in(names, wanted)), ("an edge", _ends(edges))):
        if missing := [name for name in used if name not in places]:
            more = f" (the map also lacks {listed(map(repr, missing[1:]))})" if missing[1:] else ""
            raise InputError(f"{source} has an {unknown('area', missing[0], names)}{more}")
    pairs = np.array([(places[a], places[b]) for a, b in edges if a != b], dtype=int).reshape(-1, 2)
    if not len(pairs):
        raise InputError("no two areas are neighbours")
    return np.array(names, dtype=object), np.unique(np.sort(pairs, axis=1), axis=0), outlines


def _as_in(names: Iterable[str], wanted: list[str]) -> list[str]:
    """The data's areas as the map spells them, where one has 1.0 and the other 1."""
    spelt = respellings(meanings(wanted), meanings(names))
    return [spelt.get(name, name) for name in wanted]


def _ends(edges: Iterable[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(name for edge in edges for name in edge))


def _edge_list(path: str, wanted: list[str]) -> tuple[list[str], Edges]:
    table = read_file(Source(path=path, decimal="."), wanted=()).cells
    table = table.loc[:, table.notna().any() | (table.columns != "")]
    if table.shape[1] != 2:
        raise InputError(f"an edge list has two columns of area names, not {table.shape[1]}")
    named = table.apply(lambda names: names.map(level_name, na_action="ignore"))
    linked = list(pd.unique(named.stack().dropna()))
    wanted = _as_in(linked, wanted)
    if set(table.columns) <= {*linked, *wanted}:
        raise InputError("its first line is an edge; put a header such as `from,to` above it")
    spellings = {folded(name): name for name in (*linked, *wanted)}
    for name in sorted(set(linked) - set(wanted)):
        if (twin := spellings[folded(name)]) != name and twin in linked:
            raise InputError(
                f"the areas {name!r} and {twin!r} are nearly the same; spell them alike"
            )
    # An area with no edge is an island, unless its name is plainly a slip for one that has edges.
    spare = {_plain(name): name for name in set(linked) - set(wanted)}
    islands = sorted(set(wanted) - set(linked))
    if slips := [name for name in islands if _plain(name) in spare]:
        raise InputError(
            f"the data has the area {slips[0]!r}, which is {spare[_plain(slips[0])]!r} here"
        )
    if len(islands) > len(wanted) / 2:
        raise InputError(f"most of the data's areas are in no edge: {listed(map(repr, islands))}")
    return linked + islands, list(named.dropna().itertuples(index=False, name=None))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold().lstrip("0")


def _gal(text: str) -> tuple[list[str], Edges]:
    """After its header line, each area is its name, a count, and that many neighbours.

    libpysal reads this too, but would bring a whole GIS stack with it.
    """
    words, names, edges = iter(text.partition("\n")[2].split()), [], []
    for name in words:
        try:
            edges += [(name, next(words)) for _ in range(int(next(words)))]
        except (ValueError, StopIteration):
            raise InputError(f"the entry of area {name!r} does not match its count") from None
        names.append(name)
    return names, edges


def _polygons(
    content: Any, column: str, wanted: list[str]
) -> tuple[list[str], Edges, list[list[Array]]]:
    """Areas that share any point are neighbours."""
    import shapely

    try:
        features = content["features"]
        shapes = np.array([shapely.geometry.shape(feature["geometry"]) for feature in features])
        fields = pd.DataFrame(
            [{"id": f.get("id"), **(f.get("properties") or {})} for f in features], dtype=object
        )
    except (KeyError, TypeError, AttributeError, ValueError, shapely.errors.ShapelyError):
        raise InputError("is not a GeoJSON FeatureCollection of polygons") from None
    if not len(shapes) or (shapely.get_dimensions(shapes) != 2).any():
        raise InputError("must hold polygons only")
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise InputError("has a coordinate that is not a finite number")
    names = _naming_field(fields.astype(object).map(level_name), column, wanted)
    touching = shapely.STRtree(shapes).query(shapes, predicate="intersects").T
    left, _, right, _ = shapely.total_bounds(shapes)
    outlines = [
        [shapely.get_coordinates(part.exterior) for part in shapely.get_parts(shape)]
        for shape in shapely.simplify(shapes, (right - left) / _OUTLINE_DETAIL)
    ]
    return names, [(names[a], names[b]) for a, b in touching], outlines


def _naming_field(fields: pd.DataFrame, column: str, wanted: list[str]) -> list[str]:
    """The property named like the data's column or, failing that, the one that holds its values."""
    if named := [key for key in fields if key.casefold() == column.casefold()]:
        best = fields[named[:1]]
    else:
        matches = fields.apply(lambda values: len(set(values) & set(_as_in(values, wanted))))
        best = fields.loc[:, matches == matches.max()].T.drop_duplicates().T
    if best.shape[1] > 1:
        raise InputError(
            f"the property that names the areas is unclear; call the column {column!r} after one "
            f"of {listed(map(repr, best.columns), 10)}"
        )
    names = best.iloc[:, 0]
    if len(twins := names[names.duplicated()]):
        raise InputError(f"two polygons are named {twins.iloc[0]!r}; merge or rename them")
    return list(names)
