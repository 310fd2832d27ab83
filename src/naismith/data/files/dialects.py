"""Find how a text file separates its cells, and where its header is."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from naismith.data.files.headers import header_name, header_rank, header_score
from naismith.errors import InputError


@dataclass(frozen=True)
class Dialect:
    separator: str
    # Where columns are lined up, a pattern for the blanks that stand for one separator.
    padding: str | None = None

    @property
    def ditto(self) -> re.Pattern[str]:
        """A quotation mark that is alone between two separators of a line."""
        return re.compile(rf'(?<![^{self.separator}]) *" *(?![^{self.separator}])')

    def unpadded(self, text: bytes) -> bytes:
        """The text with one separator between cells, and no blanks before an opening quote."""
        mark = self.separator.encode()
        if self.padding:
            lines = b"\n".join(line.strip(b" \t") for line in text.split(b"\n"))
            return re.sub(self.padding.encode(), mark, lines)
        if b'"' in text and b' "' in text and mark + b" " in text:
            return re.sub(rb'(?<![^%b\n]) *("(?:[^"]++|"")*+"?)' % mark, rb"\1", text)
        return text

    def records(self, lines: Iterable[str], strict: bool = False) -> Any:
        """A `csv.reader` of lines that have no line ends."""
        ended = (f"{line}\n" for line in lines)
        return csv.reader(ended, delimiter=self.separator, skipinitialspace=True, strict=strict)


# In order of preference. A lone column is split on ";" so that decimal commas survive.
DIALECTS = (*map(Dialect, ";,\t|"), Dialect("\t", r" *\t[ \t]*"), Dialect(" ", r" [ \t]+|\t[ \t]*"))


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]
    blank_names: int  # after the last of `names`
    header_lines: range
    widths: Counter[int]  # how many of the first rows have each number of cells

    @property
    def share_fitting(self) -> float:
        """Of rows with a cell for each name. One more, as for a row name, is a little worse."""
        width = len(self.names)
        return max(self.widths[width], 0.99 * self.widths[width + 1]) / (self.widths.total() or 1)


def find_layout(start: bytes, wanted: frozenset[str]) -> Layout:
    """The reading of a file's first lines that has the most wanted names, and fits most rows."""

    def score(layout: Layout) -> tuple[float, ...]:
        found, filled = header_score(layout.names, wanted)
        return (
            found,
            filled > 1,
            layout.share_fitting,
            -layout.header_lines.start,
            -layout.names[1:].count(""),
            not layout.dialect.padding,
            filled * (not layout.dialect.padding),
        )

    layouts = [layout for dialect in DIALECTS if (layout := _layout(start, dialect, wanted))]
    if not layouts:
        raise InputError("is empty")
    return max(layouts, key=score)


def _layout(start: bytes, dialect: Dialect, wanted: frozenset[str]) -> Layout | None:
    lines = dialect.unpadded(start).decode().split("\n")
    records = dict(_records_by_first_line(lines, dialect))
    if not records:
        return None
    usual = Counter(map(len, records.values())).most_common(1)[0][0]

    def score(span: range) -> tuple[int, ...]:
        found, is_wordy, filled = header_rank(records[span], wanted)
        # A title splits on blanks too, and can have more words than the header has names.
        return (found, usual - filled in (0, 1)) if dialect.padding else (found, is_wordy, filled)

    header = max(records, key=score)
    names = list(map(header_name, trimmed(records[header], 1)))
    # Only a line whose quotes pair up shows how many cells its row has.
    rows = [
        cells
        for span, cells in records.items()
        if span.start >= header.stop and not dialect.ditto.search(lines[span.start])
        if len(span) == 1 and lines[span.start].replace('\\"', "").count('"') % 2 == 0
    ]
    widths = Counter(len(trimmed(row, len(names))) for row in rows)
    return Layout(dialect, names, len(records[header]) - len(names), header, widths)


def _records_by_first_line(lines: list[str], dialect: Dialect) -> Iterator[tuple[range, list[str]]]:
    """Any line is tried as the start of a record, since a title may leave a quote open."""
    for start in range(len(lines)):
        reader = dialect.records(lines[start:])
        with suppress(csv.Error):  # a cell too long for any header
            if any(map(str.strip, cells := next(reader))):
                yield range(start, start + reader.line_num), cells


def trimmed(cells: list[str], width: int) -> list[str]:
    """Without the empty cells that end it, beyond the first `width`."""
    end = len(cells)
    while end > width and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
