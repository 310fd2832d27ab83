"""Find whether a text file writes decimals with a point or a comma."""

from collections.abc import Iterable

import pandas as pd

from naismith.data.columns import folded
from naismith.errors import InputError

_MAY_GROUP_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def decimal_mark(text: pd.DataFrame, wanted: Iterable[str]) -> str | None:
    """The mark that a table of text uses throughout. None if each column must speak for itself."""
    cells = [column.dropna().str.strip() for _, column in text.items()]
    doubtful = [column.str.fullmatch(_MAY_GROUP_THOUSANDS) for column in cells]
    marks = [
        mark
        for mark in ".,"
        if any(
            (column.str.fullmatch(rf"[-+−]?\d*[{mark}]\d+([eE][-+]?\d+)?") & ~unsure).any()
            for column, unsure in zip(cells, doubtful, strict=True)
        )
    ]
    sought = set(map(folded, wanted))
    for column, unsure in zip(cells, doubtful, strict=True) if not marks else ():
        if folded(column.name) in sought and unsure.any():
            raise InputError(
                f"in column {column.name!r}, {column[unsure].iloc[0]!r} could have a decimal mark "
                "or a thousands mark; set `decimal` to . or , as the file uses"
            )
    return marks[0] if len(marks) == 1 else None
