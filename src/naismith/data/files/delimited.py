"""Read CSV and similar text files as people, spreadsheets and R save them."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from naismith.config.source import MAX_ROWS
from naismith.data.files.decimals import decimal_mark
from naismith.data.files.dialects import Dialect, Layout, find_layout, trimmed
from naismith.data.files.headers import HEADER_SEARCH_LINES
from naismith.data.files.quotes import DITTO, mend_quotes
from naismith.data.files.raw import ROW_NAMES, TOO_LONG, RawTable, Request
from naismith.errors import InputError, rows_listed


def read_delimited(request: Request) -> RawTable:
    """Every cell as text. Only an empty one is missing: what `NA` means depends on its use."""
    file = io.BytesIO(_as_utf8(request))
    lines = list(islice(file, HEADER_SEARCH_LINES))
    layout = find_layout(b"".join(lines), request.wanted)
    file.seek(sum(map(len, lines[: layout.header_lines.stop])))
    text = file.read()
    if text.count(b"\n") > MAX_ROWS:
        raise InputError(TOO_LONG)
    dialect, names = layout.dialect, layout.names
    text = dialect.unpadded(text)
    if has_row_names := _has_row_names(layout, text):
        names = [ROW_NAMES, *names]
    text = mend_quotes(text, dialect, len(names), layout.header_lines.stop + 1)
    # Otherwise there is no telling which cells a short row lacks.
    may_be_short = not (dialect.padding or has_row_names)
    try:
        cells = _cells(text, dialect, len(names) + layout.blank_names, may_be_short)
    except (pa.ArrowInvalid, csv.Error):
        raise InputError("has a row or a cell that is too long to be one of a table") from None
    if has_row_names and not _are_row_names(cells.iloc[:, 0], text.startswith(b'"')):
        raise InputError("its rows have one more cell than its header has names; add the name")
    cells = cells.set_axis([*names, *[""] * layout.blank_names], axis=1)
    if DITTO.encode() in text:
        _refuse_ditto_marks(cells, request)
        cells = cells.replace(DITTO, '"')
    # In a file with decimal commas, 1.234 is over a thousand.
    has_commas = dialect.separator != "," and b"," in text and re.search(rb",(?<=\d,)\d", text)
    if not request.source.decimal and (has_commas or (dialect.separator == ";" and names[1:])):
        return RawTable(cells, decimal_mark(cells, text, request.wanted))
    return RawTable(cells, request.source.decimal)


def _as_utf8(request: Request) -> bytes:
    """With \\n for each line end. Arrow reads bytes, and a large file is slow to copy into str."""
    content, encoding = request.content, request.source.encoding
    try:
        if request.stated_encoding or not content.isascii():
            content = content.decode(encoding).encode()
    except UnicodeError:
        raise InputError(
            f"is not {encoding.removesuffix('-sig').upper()} text; save it as CSV UTF-8, or name "
            "its `encoding`, such as cp1252 for Windows text or utf-16 for Unicode Text"
        ) from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def _has_row_names(layout: Layout, text: bytes) -> bool:
    """R's write.table starts each row with a name, and gives that column no header.

    Between commas, the extra cell could be half of a number, so there it must be in quotes.
    """
    width, mark = len(layout.names), layout.dialect.separator
    is_longer = layout.widths[width + 1] > layout.widths[width]
    # If the last column is empty, only a "1" in quotes before bare numbers shows the extra cell.
    if numbered := re.match(rf'"1"[{mark}](.*[{mark}])?-?\d.*'.encode(), text):
        is_longer |= len(next(layout.dialect.records([numbered[0].decode()]))) == width + 1
    is_plausible = mark in " \t" or text.startswith(b'"')
    return is_longer and is_plausible and not layout.blank_names


def _are_row_names(column: pd.Series, is_quoted: bool) -> bool:
    """Bare numbers could be data under a header that lacks its last name, unless they count up."""
    if not column.is_unique or column.isna().any():
        return False
    if is_quoted or not column.str.fullmatch(r"-?[\d.,]+").any():
        return True
    return column.str.fullmatch(r"\d+").all() and column.astype(float).is_monotonic_increasing


def _cells(text: bytes, dialect: Dialect, width: int, may_be_short: bool) -> pd.DataFrame:
    """The rows that are not empty. Arrow reads those of the right width, and hands on the rest."""
    keys, ragged = list(map(str, range(width))), {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(text or b"\n"),
        # Rows are numbered only on one thread. No row may be longer than a block.
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=2**22),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            newlines_in_values=b'"' in text,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(keys, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    if ragged:
        rows = [_fitted(row, dialect, width, may_be_short) for row in ragged.values()]
        places = np.delete(np.arange(len(table) + len(rows)), list(ragged))
        mended = pa.table(list(zip(*rows, strict=True)), schema=table.schema)
        table = pa.concat_tables([table, mended]).take(np.argsort(np.r_[places, list(ragged)]))
    table = pa.table([_stripped(column) for column in table.columns], keys)
    return table.to_pandas().dropna(how="all").reset_index(drop=True)


def _fitted(row: str, dialect: Dialect, width: int, may_be_short: bool) -> list[str | None]:
    """A ragged row's cells, with empty ones added or taken off at its end."""
    cells = trimmed(next(dialect.records([row])), 0)
    if len(cells) > width or (0 < len(cells) < width and not may_be_short):
        shown = row[:60].replace(DITTO, '"')
        advice = "" if may_be_short else "write NA in an empty cell, and "
        raise InputError(
            f"the row {shown!r} has {'more' if len(cells) > width else 'fewer'} cells than the "
            f"table has columns; {advice}put a cell that holds {dialect.separator!r} in quotes"
        )
    return [cell or None for cell in cells] + [None] * (width - len(cells))


def _stripped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the spaces or NULs around cells. Most columns have none, which is quick to see."""
    letters = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in column.chunks)
    if not any((chunk <= ord(" ")).any() for chunk in letters):
        return column
    text = pc.ascii_trim(column, " \0")
    return pc.if_else(pc.equal(text, ""), None, text)


def _refuse_ditto_marks(cells: pd.DataFrame, request: Request) -> None:
    for name, column in cells.items():
        if request.wants(name) and len(rows := cells.index[column == DITTO]):
            raise InputError(
                f'column {name!r} has a ditto mark (") in {rows_listed(rows + 1)}; '
                "write the value out"
            )
