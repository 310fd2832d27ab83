"""Read the formats whose cells have types: spreadsheets, Parquet, Stata and R."""

import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import pandas as pd

from naismith.config.source import Source
from naismith.data.columns import level_name
from naismith.data.files.delimited import HEADER_SEARCH_LINES, header_score
from naismith.errors import InputError, listed, unknown

type Tables = dict[str, pd.DataFrame]


def read_typed(source: Source, wanted: Collection[str]) -> pd.DataFrame:
    """A workbook's sheets, or an R file's data frames, are told apart by the columns wanted."""
    kind, read = READERS[source.file.suffix.lower()]
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = read(source.file, wanted)
    except Exception as error:  # each library has errors of its own for a damaged file
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot be read as {kind} ({cause})") from None
    if not tables:
        raise InputError("holds no table of data")
    if source.sheet is not None:
        if source.sheet not in tables:
            raise InputError(unknown("sheet", source.sheet, filter(None, tables)))
        return tables[source.sheet]
    found = {name: header_score(table.columns, wanted)[0] for name, table in tables.items()}
    best = [name for name in tables if found[name] == max(found.values())]
    if len(best) > 1:
        raise InputError(f"the data could be in {listed(map(repr, best))}; choose with `sheet`")
    return tables[best[0]]


def _spreadsheet(path: Path, wanted: Collection[str]) -> Tables:
    options: dict[str, Any] = {"dtype": object, "keep_default_na": False, "na_values": [""]}
    tables = {}
    for name, cells in pd.read_excel(path, None, header=None, engine="calamine", **options).items():
        if len(cells := cells.dropna(how="all")):
            lines = cells[:HEADER_SEARCH_LINES].fillna("").map(level_name).to_numpy()
            start = max(range(len(lines)), key=lambda k: header_score(lines[k], wanted))
            tables[name.strip()] = cells[start + 1 :].infer_objects().set_axis(lines[start], axis=1)
    return tables


def _parquet(path: Path, wanted: Collection[str]) -> Tables:
    table = pd.read_parquet(path)
    return {"": table.reset_index(allow_duplicates=True) if any(table.index.names) else table}


def _stata(path: Path, wanted: Collection[str]) -> Tables:
    """Labels on only some values, such as 99 for "refused", do not make numbers into levels."""
    table = pd.read_stata(path)
    for name in table.select_dtypes("category"):
        if not all(isinstance(level, str) for level in table[name].cat.categories):
            table[name] = table[name].astype(object)
    return {"": table}


def _r_data(path: Path, wanted: Collection[str]) -> Tables:
    import rdata

    objects = {"": rdata.read_rds(path)} if path.suffix.lower() == ".rds" else rdata.read_rda(path)
    return {str(name): found for name, found in objects.items() if isinstance(found, pd.DataFrame)}


READERS: dict[str, tuple[str, Callable[[Path, Collection[str]], Tables]]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), ("a spreadsheet", _spreadsheet)),
    **dict.fromkeys((".parquet", ".pq"), ("Parquet", _parquet)),
    ".dta": ("a Stata file", _stata),
    **dict.fromkeys((".rds", ".rda", ".rdata"), ("an R data file", _r_data)),
}
