"""A study's rows in plain data, and a sample of them to plot."""

import math
from typing import Any

import pandas as pd

from naismith.arrays import Array
from naismith.data.structures import Areas
from naismith.data.table import Table
from naismith.data.values import Numbers
from naismith.model.study import PreparedStudy

_PLOTTED_ROWS = 2000


def describe_rows(prepared: PreparedStudy) -> dict[str, Any]:
    table = prepared.table
    return {
        "total_rows": table.total_rows,
        "used_rows": len(table.frame),
        "filtered_out": table.filtered_out,
        "incomplete_rows": table.incomplete_rows,
        "rows_without_trials": table.rows_without_trials,
        "empty_cells": _empty_cells(prepared),
        "columns": {name: _description(table, name) for name in table.used},
    }


def plotted(prepared: PreparedStudy) -> tuple[pd.DataFrame, dict[str, list[Array]]]:
    """Some of the rows, and the outline of each area whose map is known."""
    frame = prepared.table.frame
    sample = frame.sample(min(len(frame), _PLOTTED_ROWS), random_state=0).sort_index()
    structures = [own for design in prepared.designs.values() for own in design.structures]
    maps = [own for own in structures if isinstance(own, Areas) and own.outlines]
    pairs = (zip(own.levels, own.outlines, strict=True) for own in maps)
    return sample, {name: rings for own in pairs for name, rings in own}


def finite(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None


def _empty_cells(prepared: PreparedStudy) -> list[dict[str, Any]]:
    found = {
        empty.term: {"term": empty.term, "cells": empty.cells, "left_out": empty.left_out}
        for encoder in prepared.encoders.values()
        for side in encoder.sides
        for empty in side.matrix.empty_cells
    }
    return list(found.values())


def _description(table: Table, name: str) -> dict[str, Any]:
    vector, described = table.used[name], _figures(table.frame[name].dropna())
    if isinstance(vector, Numbers) and vector.kind == "date":
        described["is_date"] = True
    if label := table.variable_labels[name]:
        described["label"] = label
    return described


def _figures(column: pd.Series) -> dict[str, Any]:
    if pd.api.types.is_float_dtype(column):
        figures = column.agg(["min", "median", "mean", "max", "std"]).rename({"std": "sd"})
        described = {str(name): finite(value) for name, value in figures.items()}
        return described | {"is_whole": bool((column % 1 == 0).all())}
    counts = column.value_counts()
    return {
        "distinct": len(counts),
        "levels": {str(level): int(n) for level, n in counts[:100].items()},
    }
