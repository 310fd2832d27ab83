"""Read a study's data, and store its designs and a description of its rows."""

from typing import Any

import pandas as pd

from naismith.config.source import Source
from naismith.config.study import Study
from naismith.data.structures import Areas
from naismith.data.table import Table
from naismith.data.values import Numbers
from naismith.errors import InputError
from naismith.model.study import PreparedStudy, prepare_study
from naismith.plan import data_hashes
from naismith.steps.job import Job, finite, write_json

_PLOTTED_ROWS = 2000


def prepared_study(job: Job) -> PreparedStudy:
    study = Study.parse(job["rows"]["study"])
    prepared = prepare_study(study, study.data, job["seed"])
    if data_hashes(study) != job["rows"]["hashes"]:
        raise InputError("the data changed during the run; run it again")
    return prepared


def run(job: Job) -> None:
    prepared, written = prepared_study(job), job["rows"]["study"]
    table, frame = prepared.table, prepared.table.frame
    pd.to_pickle(prepared.designs, job.layout.designs(job["study"]))
    sample = frame.sample(min(len(frame), _PLOTTED_ROWS), random_state=0).sort_index()
    structures = [own for design in prepared.designs.values() for own in design.structures]
    maps = [own for own in structures if isinstance(own, Areas) and own.outlines]
    outlines = {
        name: rings for own in maps for name, rings in zip(own.levels, own.outlines, strict=True)
    }
    pd.to_pickle((sample, outlines), job.layout.data_sample(job["study"]))
    record = {
        "path": Source.parse(written["data"]).name,
        "simulated": written["data"].get("simulate"),
        "where": written["where"],
        "total_rows": table.total_rows,
        "used_rows": len(frame),
        "filtered_out": table.filtered_out,
        "incomplete_rows": table.incomplete_rows,
        "rows_without_trials": table.rows_without_trials,
        "empty_cells": _empty_cells(prepared),
        "columns": {name: _description(table, name) for name in table.used},
    }
    write_json(record, job.study_file("data.json"))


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
