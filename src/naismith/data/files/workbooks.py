"""Read Excel and OpenDocument workbooks as they look on the screen."""

import io
from collections import Counter, defaultdict
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum

from naismith.arrays import Array
from naismith.data.files.headers import HEADER_SEARCH_LINES, header_name, header_rank
from naismith.data.files.raw import RawTable, Request, Tables

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """A block of merged cells, whose value is in the first. The ends are exclusive."""

    top: int
    left: int
    bottom: int
    right: int


def read_workbook(request: Request) -> Tables:
    book, tables = CalamineWorkbook.from_filelike(io.BytesIO(request.content)), {}
    is_ods = request.suffix == ".ods"
    merges = _ods_merges(request.content) if is_ods else {}
    for name in (s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        if not is_ods:
            merges[name] = [
                Merge(*first, last[0] + 1, last[1] + 1) for first, last in sheet.merged_cell_ranges
            ]
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        grid = np.frompyfunc(_value, 1, 1)(np.array(rows, dtype=object))
        if pd.notna(grid).any():
            height, width = grid.shape
            inside = [m for m in merges[name] if m.top < height and m.left < width]
            tables[name.strip()] = RawTable(_table(grid, inside, request))
    return tables


def _value(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if isinstance(cell, str):
        return cell if cell.strip() else None
    return cell.value if isinstance(cell, CellError) else cell


def _table(grid: Array, merges: list[Merge], request: Request) -> pd.DataFrame:
    """A merged cell's value belongs to each of its rows."""
    filled = grid.copy()
    for top, left, bottom, right in merges:
        grid[top:bottom, left:right] = None  # cells can keep values that the merge hides
        grid[top, left] = filled[top:bottom, left] = filled[top, left]
        filled[top:bottom, left + 1 : right] = None
    used = np.flatnonzero(pd.notna(grid).any(axis=1))
    best = max(
        used[:HEADER_SEARCH_LINES], key=lambda k: header_rank(_texts(filled[k]), request.wanted)
    )
    end = max([best + 1, *(m.bottom for m in merges if m.top <= best < m.bottom)])
    names = _names(filled, merges, best, end, request)
    rows = used[used >= end]
    # A row with no cell of its own in the study's columns continues the case above it.
    own = pd.notna(grid[rows][:, [request.wants(name) for name in names]]).any(axis=1)
    cells = np.where(own[:, None] | (not request.wanted), filled[rows], grid[rows])
    columns = [_typed(pd.Series(column, dtype=object)) for column in cells.T]
    frame = pd.concat(columns, axis=1).set_axis(names, axis=1)
    return frame.loc[:, frame.notna().any().to_numpy() | (frame.columns != "")]


def _texts(row: Array) -> list[str]:
    return ["" if cell is None else header_name(cell) for cell in row]


def _names(filled: Array, merges: list[Merge], best: int, end: int, request: Request) -> list[str]:
    """One name for each column of a header that has the row `best`, and stops before `end`.

    Under a header of several rows, a column goes by whichever part of it the study names, or else
    by the lowest. If that is shared, it goes by them all: "Before mean" and "After mean".
    """
    start = min([best, *(m.top for m in merges if m.top <= best < m.bottom)])
    groups = [m for m in merges if m.bottom == start and m.right - m.left > 1]
    start -= len(groups) > 1  # a lone cell merged across is a title
    header = filled[start:end].copy()
    for top, left, bottom, right in merges:
        if start < bottom and top < end:
            header[max(top - start, 0) : bottom - start, left:right] = filled[top, left]
    stacks = [list(dict.fromkeys(filter(None, _texts(column)))) or [""] for column in header.T]
    counts = Counter(part for stack in stacks for part in stack)
    names = []
    for stack in stacks:
        whole = " ".join(stack)
        asked = [name for name in (whole, *reversed(stack)) if request.wants(name)]
        names.append(asked[0] if asked else stack[-1] if counts[stack[-1]] == 1 else whole)
    return names


def _typed(column: pd.Series) -> pd.Series:
    """A column of one kind of cell takes that type. A mixture is left as it is."""
    match pd.api.types.infer_dtype(column):
        case "date" | "datetime":
            return pd.to_datetime(column)
        case "boolean":
            return column.astype("boolean")
        case "integer":
            return column.astype("Int64")
        case _:
            return column.infer_objects()


def _ods_merges(content: bytes) -> dict[str, list[Merge]]:
    """By sheet. calamine gives these for every other format."""
    merges, xml = defaultdict(list), ZipFile(io.BytesIO(content)).read("content.xml")

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    for table in ElementTree.fromstring(xml).iter(f"{_ODS}table") if b"-spanned" in xml else ():
        top = 0
        for row in table.iter(f"{_ODS}table-row"):
            left = 0
            for cell in row:
                height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                if height * width > 1:
                    merge = Merge(top, left, top + height, left + width)
                    merges[table.attrib[f"{_ODS}name"]].append(merge)
                left += count(cell, "columns-repeated")
            top += count(row, "rows-repeated")
    return merges
