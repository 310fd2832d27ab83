"""Find whether a text file writes decimals with a point or a comma."""

import pandas as pd

from naismith.data.columns import folded
from naismith.errors import InputError

_MAY_GROUP_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def decimal_mark(cells: pd.DataFrame, text: bytes, wanted: frozenset[str]) -> str | None:
    """The mark that the cells of a text use throughout. None leaves it to each column."""
    columns = [column for _, column in cells.items()]
    marks = [
        mark
        for mark in ".,"
        if mark.encode() in text and any(_shows(mark, column) for column in columns)
    ]
    for column in columns if not marks else ():
        if folded(column.name) not in wanted:
            continue
        if len(unsure := column[column.str.fullmatch(_MAY_GROUP_THOUSANDS)]):
            raise InputError(
                f"in column {column.name!r}, {unsure.iloc[0]!r} could have a decimal mark "
                "or a thousands mark; set `decimal` to . or , as the file uses"
            )
    return marks[0] if len(marks) == 1 else None


def _shows(mark: str, column: pd.Series) -> bool:
    """Whether some number in the column can only have this as its decimal mark."""
    marked = column[column.str.contains(mark, regex=False)]
    numbers = marked[marked.str.fullmatch(rf"[-+−]?\d*[{mark}]\d+([eE][-+]?\d+)?")]
    return not numbers.str.fullmatch(_MAY_GROUP_THOUSANDS).all()
