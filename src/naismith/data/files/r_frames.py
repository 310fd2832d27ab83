"""Read the data frames of an R file, giving each column the meaning of its class."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from rdata.parser import RObjectType

from naismith.data.files.dates import DAY, dates_from_seconds
from naismith.data.files.r_objects import RValue, parse_r
from naismith.data.files.raw import ROW_NAMES, RawTable, Request, Tables
from naismith.errors import listed

NA_LEVEL = "(Missing)"  # the level that addNA() makes, as forcats names it
_VECTORS = RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR


def read_r(request: Request) -> Tables:
    root = parse_r(request.content, request.stated_encoding)
    objects = root.pairs() if root.kind is RObjectType.LIST else [("", root)]
    return {name: _table(frame) for item in objects for name, frame in _frames(*item)}


def _frames(name: str, value: RValue) -> Iterator[tuple[str, RValue]]:
    """A data frame, or those in a plain list. A fitted model's copy of its data is left alone."""
    classes = value.texts_of("class")
    if value.kind is RObjectType.VEC and "data.frame" in classes:
        yield name, value
    elif value.kind is RObjectType.VEC and not classes and not name:
        for key, item in zip(value.texts_of("names"), value.items(), strict=False):
            yield from _frames(key, item)


def _table(frame: RValue) -> RawTable:
    table, columns = RawTable(pd.DataFrame()), []
    # The package foreign keeps the variables' labels on the frame.
    titles = frame.texts_of("variable.labels") or frame.texts_of("var.labels")
    table.variable_labels.update(
        (name, title) for name, title in zip(frame.texts_of("names"), titles, strict=False) if title
    )
    for name, value in _members(frame):
        if value.kind not in _VECTORS:
            table.unreadable[name] = "holds lists or other objects, not numbers, text or dates"
            continue
        parts = _matrix_columns(name, value, _column(value))
        columns += parts
        if len(parts) != 1:
            choices = listed(repr(part.name) for part in parts)
            table.unreadable[name] = f"is a matrix; name its columns, {choices}"
        if labels := _value_labels(value):
            table.value_labels[name] = labels
        if any(title := value.texts_of("label")[:1]):
            table.variable_labels[name] = title[0]
    # Rows with no names of their own are stored as NA and their count.
    rows = frame.attributes.get("row.names")
    if rows and (names := rows.vector()).notna().all() and ROW_NAMES not in frame.texts_of("names"):
        columns.append(names.rename(ROW_NAMES))
    return replace(table, cells=pd.concat(columns, axis=1)) if columns else table


def _members(frame: RValue, prefix: str = "") -> Iterator[tuple[str, RValue]]:
    """The columns of a frame within the frame are named as R prints them: `outer.inner`."""
    for name, value in zip(frame.texts_of("names"), frame.items(), strict=False):
        if "data.frame" in value.texts_of("class"):
            yield from _members(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _matrix_columns(name: str, value: RValue, cells: pd.Series) -> list[pd.Series]:
    """A vector, or a matrix of one column such as scale() returns, keeps its name."""
    shape = value.attributes["dim"].node.value if "dim" in value.attributes else [len(cells)]
    height, width = shape[0], int(np.prod(shape[1:]))
    if width == 1:
        return [cells.rename(name)]
    keys = value.attributes["dimnames"].items()[1:] if "dimnames" in value.attributes else []
    is_named = len(keys) == 1 and keys[0].kind is RObjectType.STR
    return [
        cells[k * height : (k + 1) * height].reset_index(drop=True).rename(f"{name}.{key}")
        for k, key in enumerate(keys[0].texts() if is_named else range(1, width + 1))
    ]


def _column(value: RValue) -> pd.Series:
    """A difftime stays a number in its own units, as in R's models."""
    cells, classes = value.vector(), value.texts_of("class")
    if "factor" in classes:
        levels = [NA_LEVEL if level is None else level for level in value.texts_of("levels")]
        kind = pd.CategoricalDtype(list(dict.fromkeys(levels)), ordered="ordered" in classes)
        return cells.map(dict(enumerate(levels, 1))).astype(kind)
    if "integer64" in classes:  # stored in the bits of doubles, with the least for NA
        whole = cells.to_numpy().view(np.int64)
        return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
    if "Date" in classes:
        return dates_from_seconds(cells * DAY, "1970")
    if "POSIXct" in classes:
        times, zone = dates_from_seconds(cells, "1970"), "".join(value.texts_of("tzone")[:1])
        is_known = zone in available_timezones()
        return times.dt.tz_localize("UTC").dt.tz_convert(zone) if is_known else times
    if codes := value.attributes.get("na_values"):
        cells = cells.mask(cells.isin(codes.vector()))
    if ends := value.attributes.get("na_range"):
        cells = cells.mask(cells.between(*ends.vector()).fillna(False))
    return cells


def _value_labels(value: RValue) -> dict[Any, str]:
    """As haven or foreign keeps them: a vector of codes, named by their labels."""
    codes = value.attributes.get("labels") or value.attributes.get("value.labels")
    if not codes or codes.kind not in _VECTORS or "factor" in value.texts_of("class"):
        return {}
    as_code = str if value.kind is RObjectType.STR else float
    pairs = zip(codes.vector(), codes.texts_of("names"), strict=False)
    return {as_code(code): label for code, label in pairs if label and pd.notna(code)}
