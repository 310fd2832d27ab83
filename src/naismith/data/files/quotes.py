"""Keep a quotation mark that is part of a cell from swallowing the cells and rows after it."""

import csv
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naismith.arrays import Array
from naismith.data.files.dialects import Dialect, trimmed
from naismith.errors import InputError

# A cell that was a bare ditto mark. Unicode keeps this code point for a program's own use.
DITTO = "\ufdd0"


def mend_quotes(text: bytes, dialect: Dialect, width: int, first_line: int) -> bytes:
    """Rows of `width` cells, with bare ditto marks and R's \\" written as a CSV reader needs them.

    Any other quote that would join rows is an error, counting lines from `first_line`.
    """
    mark = re.escape(dialect.separator)
    unpaired = r'^[^"\n]*(?:"[^"\n]*"[^"\n]*)*"[^"\n]*$'
    suspect = rf'(?m){unpaired}|\\"|(?:^|{mark}) *" *(?:{mark}|$)'
    if b'"' not in text or not _matches(_as_one_cell(text), suspect).any():
        return text
    lines, ditto, end = text.decode().split("\n"), dialect.ditto, 0
    for at in map(int, np.flatnonzero(_matches(pa.array(lines, pa.large_string()), suspect))):
        if at < end:
            continue
        readings, written = [], lines[at]
        for line in (written, written.replace('\\"', '""'), ditto.sub(DITTO, written)):
            lines[at] = line
            cells, end = _record(lines, at, dialect, width)
            if cells and not _are_rows(lines[at:end], dialect, width):
                readings.append((len(cells) != width, end - at, line))
                if len(cells) == width:
                    break
        if not readings:
            raise InputError(
                f'a quotation mark (") in line {first_line + at} is not closed in its cell, '
                "and would join the rows after it; close it or remove it"
            )
        # The reading that fills the row or, failing that, joins the fewest lines.
        _, length, lines[at] = min(readings, key=lambda reading: reading[:2])
        end = at + length
    return "\n".join(lines).encode()


def _as_one_cell(text: bytes) -> pa.Array:
    """Without a copy."""
    ends = pa.py_buffer(np.array([0, len(text)], np.int64))
    return pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(text))


def _matches(texts: pa.Array, pattern: str) -> Array:
    """Arrow's regular expressions, unlike Python's, pass over a large file in linear time."""
    return np.asarray(pc.match_substring_regex(texts, pattern))


def _record(lines: list[str], start: int, dialect: Dialect, width: int) -> tuple[list[str], int]:
    """The cells that start at a line, or none if their quotes are wrong, and the line after."""
    reader = dialect.records((lines[at] for at in range(start, len(lines))), strict=True)
    try:
        cells = trimmed(next(reader), width)
    except csv.Error:
        cells = []
    return cells, start + reader.line_num


def _are_rows(lines: list[str], dialect: Dialect, width: int) -> bool:
    """Whether the lines of one record look like whole rows, rather than a cell's paragraphs."""
    mark = dialect.separator

    def separators(line: str) -> int:
        # Prose has a space after a comma, and the rows of most files do not.
        return line.count(mark) - (0 if f"{mark} " in lines[0] else line.count(f"{mark} "))

    counts = [separators(line) for line in lines]
    return min(counts[0], max(counts[1:], default=0)) >= width - 1 > 0
