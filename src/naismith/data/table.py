"""The rows that a study uses: cleaned, filtered, and complete in every column that it names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.config.source import Source
from naismith.config.study import Selection
from naismith.data.columns import Spelling, clean_column, find_column, folded, level_name
from naismith.data.encoder import Encoder
from naismith.data.files import read_file
from naismith.data.filters import Filter
from naismith.data.formula import Formula
from naismith.errors import InputError, listed, located, rows_listed, unknown

type Origin = Source | pd.DataFrame


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # indexed by the user's row numbers
    labels: Array
    total_rows: int
    filtered_out: int
    incomplete_rows: list[int]


def study_table(origin: Origin, formulas: Sequence[Formula], selection: Selection) -> Table:
    used = list(dict.fromkeys(name for formula in formulas for name in formula.columns))
    as_levels = {name for formula in formulas for name in formula.level_columns}
    grouping = {name for f in formulas for name in f.level_columns if name not in f.effect_columns}
    grouping -= {name for formula in formulas for name in formula.effect_columns}
    with located("where"):
        where = Filter(selection.where) if selection.where else None
    label = [selection.label] if selection.label else []
    wanted, as_text = used + label, set(label) - set(used) | grouping
    if where:
        wanted, as_text = wanted + where.columns, as_text | set(where.text_columns)
    raw, spelling = _read(origin, wanted, as_text)
    with located("where"):
        passes = where.decide(raw, spelling) if where else pd.Series(True, raw.index)
    # Only rows that pass are cleaned, so that a filter can remove a row of totals.
    chosen = passes.fillna(True).astype(bool)
    frame = _cleaned(raw if chosen.all() else raw[chosen], used, as_levels, spelling)
    incomplete = frame.isna().any(axis=1) | passes[chosen].isna()
    if not (keep := ~incomplete).any():
        empty = [repr(name) for name in used if len(frame) and frame[name].isna().all()]
        cause = f"{listed(empty)} has no values" if empty else "each is filtered out or incomplete"
        raise InputError(f"no rows are left: {cause}")
    frame = _without_gaps(frame.loc[keep, used])
    with located("reference"):
        responses = {name for formula in formulas for name in formula.response_columns}
        frame = _with_baselines(frame, selection.reference, as_levels | responses)
    labels = np.full(len(frame), "", dtype=object)
    if selection.label:
        named = find_column(raw, selection.label)[frame.index].dropna()
        labels = named.astype(object).map(level_name).reindex(frame.index, fill_value="").to_numpy()
    dropped = incomplete.index[incomplete].tolist()
    return Table(frame, labels, len(raw), int((~chosen).sum()), dropped)


def new_table(origin: Origin, encoder: Encoder) -> pd.DataFrame:
    """Rows to predict. None is dropped, so a gap is an error."""
    raw, spelling = _read(origin, encoder.columns, set(encoder.level_columns) - set(encoder.levels))
    headers = set(map(folded, raw))
    wanted = encoder.columns + [c for c in encoder.known_columns if folded(c) in headers]
    frame = _cleaned(raw, wanted, encoder.level_columns, spelling)
    for name in wanted:
        if len(gaps := frame.index[frame[name].isna()]):
            raise InputError(f"column {name!r} is missing in {rows_listed(gaps)}")
    return _without_gaps(frame)


def _read(
    origin: Origin, wanted: Collection[str], as_text: Collection[str] = ()
) -> tuple[pd.DataFrame, Spelling]:
    if isinstance(origin, pd.DataFrame):
        raw, spelling = origin, Spelling()
    elif origin.name is None:
        raw, spelling = pd.DataFrame(origin.values), Spelling(missing=origin.missing)
    else:
        file = read_file(origin, wanted)
        raw, spelling = file.cells, Spelling(file.decimal, origin.missing)
    if not len(raw):
        raise InputError("has no data rows")
    return raw.set_axis(pd.RangeIndex(1, len(raw) + 1)), spelling


def _cleaned(
    raw: pd.DataFrame, wanted: Sequence[str], as_levels: Collection[str], spelling: Spelling
) -> pd.DataFrame:
    found = {name: find_column(raw, name) for name in wanted}
    cleaned = {name: clean_column(found[name], name in as_levels, spelling) for name in wanted}
    return pd.DataFrame(cleaned, index=raw.index)


def _without_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop what only missing values needed: nullable booleans, and levels with no rows."""
    plain = frame.astype(dict.fromkeys(frame.select_dtypes("boolean"), bool))
    for name in frame.select_dtypes("category"):
        plain[name] = frame[name].cat.remove_unused_categories()
    return plain


def _with_baselines(
    frame: pd.DataFrame, reference: dict[str, str | bool], as_levels: Collection[str]
) -> pd.DataFrame:
    for name, baseline in reference.items():
        if name not in frame:
            raise InputError(unknown("column of the formula", name, frame))
        if pd.api.types.is_numeric_dtype(frame[name]) and name not in as_levels:
            raise InputError(f"column {name!r} holds numbers; write C({name}) to make it a factor")
        column = frame[name].astype("category").cat.rename_categories(level_name)
        levels, first = list(column.cat.categories), str(baseline)
        if first not in levels:
            raise InputError(unknown(f"level of {name!r}:", first, levels))
        order = sorted(levels, key=lambda level: level != first)
        frame = frame.assign(**{name: column.cat.reorder_categories(order)})
    return frame
