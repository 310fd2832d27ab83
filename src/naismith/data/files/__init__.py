"""Read a data file of any supported kind, chosen by its extension."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import replace

from naismith.config.source import MAX_ROWS, Source
from naismith.data.columns import folded
from naismith.data.files.arrow import read_feather, read_parquet
from naismith.data.files.contents import refuse_other_formats, unpacked
from naismith.data.files.delimited import read_delimited
from naismith.data.files.downloads import download
from naismith.data.files.headers import header_score
from naismith.data.files.r_frames import read_r
from naismith.data.files.raw import ROW_NAMES, TOO_LONG, RawTable, Request, Tables
from naismith.data.files.readstat import FORMATS, read_labelled
from naismith.data.files.workbooks import read_workbook
from naismith.errors import InputError, listed, unknown

__all__ = ["RawTable", "read_file"]

_READERS: dict[str, tuple[str, Callable[[Request], Tables]]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), ("a spreadsheet", read_workbook)),
    **dict.fromkeys((".parquet", ".pq"), ("Parquet", read_parquet)),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), ("Feather", read_feather)),
    **dict.fromkeys((".rds", ".rda", ".rdata"), ("an R data file", read_r)),
    **{suffix: (kind.name, read_labelled) for suffix, kind in FORMATS.items()},
}


def read_file(source: Source, wanted: Collection[str]) -> RawTable:
    """The file's table. The `wanted` columns tell which sheet holds it, and where it starts."""
    if source.url:
        download(source)
    request = Request(*unpacked(source, _READERS), source, frozenset(map(folded, wanted)))
    if request.suffix in _READERS:
        table = replace(_chosen(_tables(request), request), decimal=source.decimal)
    else:
        refuse_other_formats(request)
        if source.sheet:
            raise InputError("is a text file, so it has no `sheet`")
        table = read_delimited(request)
    if len(table.cells) > MAX_ROWS:
        raise InputError(TOO_LONG)
    for name, cause in table.unreadable.items():
        if request.wants(name):
            raise InputError(f"column {name!r} {cause}")
    # Row names can label rows, but are no predictor in `y ~ .`.
    if ROW_NAMES in table.cells and not request.wants(ROW_NAMES):
        return replace(table, cells=table.cells.drop(columns=ROW_NAMES))
    return table


def _tables(request: Request) -> Tables:
    kind, read = _READERS[request.suffix]
    try:
        with warnings.catch_warnings(action="ignore"):
            return read(request)
    except Exception as error:  # each library has errors of its own for a damaged file
        cause = str(error).partition("\n")[0] or "it is damaged"
        raise InputError(f"cannot be read as {kind} ({cause})") from None


def _chosen(tables: Tables, request: Request) -> RawTable:
    """A workbook's sheets, or an R file's data frames, are told apart by the columns wanted."""
    if not tables:
        raise InputError("holds no table of data")
    if (sheet := request.source.sheet) is not None:
        if sheet not in tables:
            raise InputError(unknown("sheet", sheet, filter(None, tables)))
        return tables[sheet]
    found = {
        name: header_score([*table.cells, *table.unreadable], request.wanted)[0]
        for name, table in tables.items()
    }
    best = [name for name in tables if found[name] == max(found.values())]
    if len(best) > 1:
        raise InputError(f"the data could be in {listed(map(repr, best))}; choose with `sheet`")
    return tables[best[0]]
