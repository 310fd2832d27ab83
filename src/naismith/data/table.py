"""The rows that a study uses: cleaned, filtered, and complete in every column that it names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.config.source import Source
from naismith.config.study import Selection
from naismith.data.columns import clean_column, find_column, folded, level_name
from naismith.data.encoder import Encoder
from naismith.data.expressions import alias, columns_in, with_aliases, without_aliases
from naismith.data.files import read_file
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
        condition = with_aliases(selection.where or "")
    label = [selection.label] if selection.label else []
    wanted = list(dict.fromkeys(used + columns_in(condition)))
    raw, decimal = _read(origin, wanted + label, as_text=set(label) - set(wanted) | grouping)
    frame = _cleaned(raw, wanted, as_levels, decimal)
    incomplete = frame.isna().any(axis=1)
    chosen = pd.Series(True, frame.index)
    if condition:
        decidable = frame[columns_in(condition)].dropna()
        chosen[decidable.index] = _satisfies(decidable, condition)
    if not (keep := chosen & ~incomplete).any():
        empty = [repr(name) for name in wanted if frame[name].isna().all()]
        cause = f"{listed(empty)} has no values" if empty else "each is filtered out or incomplete"
        raise InputError(f"no rows are left: {cause}")
    frame = _without_gaps(frame.loc[keep, used])
    with located("reference"):
        responses = {name for formula in formulas for name in formula.response_columns}
        frame = _with_baselines(frame, selection.reference, as_levels | responses)
    labels = np.full(len(frame), "", dtype=object)
    if selection.label:
        named = find_column(raw, selection.label)[keep].dropna()
        labels = named.astype(object).map(level_name).reindex(frame.index, fill_value="").to_numpy()
    dropped = chosen.index[chosen & incomplete].tolist()
    return Table(frame, labels, len(raw), int((~chosen).sum()), dropped)


def new_table(origin: Origin, encoder: Encoder) -> pd.DataFrame:
    """Rows to predict. None is dropped, so a gap is an error."""
    raw, decimal = _read(origin, encoder.columns, set(encoder.level_columns) - set(encoder.levels))
    headers = set(map(folded, raw))
    wanted = encoder.columns + [c for c in encoder.known_columns if folded(c) in headers]
    frame = _cleaned(raw, wanted, encoder.level_columns, decimal)
    for name in wanted:
        if len(gaps := frame.index[frame[name].isna()]):
            raise InputError(f"column {name!r} is missing in {rows_listed(gaps)}")
    return _without_gaps(frame)


def _read(
    origin: Origin, wanted: Collection[str], as_text: Collection[str] = ()
) -> tuple[pd.DataFrame, str | None]:
    decimal: str | None = "."
    if isinstance(origin, pd.DataFrame):
        raw = origin
    elif origin.name is None:
        raw = pd.DataFrame(origin.values)
    else:
        raw, decimal = read_file(origin, wanted, as_text)
    if not len(raw):
        raise InputError("has no data rows")
    return raw.set_axis(pd.RangeIndex(1, len(raw) + 1)), decimal


def _cleaned(
    raw: pd.DataFrame, wanted: Sequence[str], as_levels: Collection[str], decimal: str | None
) -> pd.DataFrame:
    found = {name: find_column(raw, name) for name in wanted}
    cleaned = {name: clean_column(found[name], name in as_levels, decimal) for name in wanted}
    return pd.DataFrame(cleaned, index=raw.index)


def _without_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop what only missing values needed: nullable booleans, and levels with no rows."""
    plain = frame.astype(dict.fromkeys(frame.select_dtypes("boolean"), bool))
    for name in frame.select_dtypes("category"):
        plain[name] = frame[name].cat.remove_unused_categories()
    return plain


def _satisfies(frame: pd.DataFrame, condition: str) -> Array:
    try:
        result = _without_gaps(frame).rename(columns=alias).eval(condition, engine="python")
    except (SyntaxError, ValueError, TypeError, NameError, NotImplementedError) as error:
        raise InputError(f"where: {without_aliases(str(error))}") from None
    if not (isinstance(result, pd.Series) and pd.api.types.is_bool_dtype(result)):
        raise InputError('where: write a condition on columns, such as species != "setosa"')
    return result.to_numpy()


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
