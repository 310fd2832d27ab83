"""Tell a table's header from the titles above it."""

import re
from collections.abc import Iterable, Sequence

from naismith.data.columns import folded, level_name

HEADER_SEARCH_LINES = 100


def header_score(cells: Iterable[object], wanted: frozenset[str]) -> tuple[int, int]:
    """How many of the wanted names, given folded, a row has, and how many filled cells."""
    names = list(map(folded, cells))
    return len(wanted.intersection(names)), sum(map(bool, names))


def header_rank(cells: Sequence[str], wanted: frozenset[str]) -> tuple[int, bool, int]:
    """Highest for the header. A row of data can hold a name too, as y for yes, among numbers."""
    found, filled = header_score(cells, wanted)
    has_number = any(re.fullmatch(r"\s*-?[\d.,]+\s*", cell) for cell in cells)
    return found, found > 0 and filled > 1 and not has_number, filled


def header_name(cell: object) -> str:
    """A header that wraps in its cell is one name, with a space for each break."""
    return " ".join(filter(None, map(str.strip, level_name(cell).splitlines())))
