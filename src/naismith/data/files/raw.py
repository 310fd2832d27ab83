"""What every reader is given, and what it returns."""

from dataclasses import dataclass, field

import pandas as pd

from naismith.config.source import MAX_ROWS, Source
from naismith.data.columns import folded

ROW_NAMES = "row.names"
TOO_LONG = f"has more than the limit of {MAX_ROWS:,} rows"


@dataclass(frozen=True)
class Request:
    """A file's bytes, and what the study says and wants of them."""

    content: bytes  # no longer compressed
    suffix: str  # of the file inside any compression, in lower case
    source: Source
    wanted: frozenset[str]  # the folded names of the columns that the study names

    def wants(self, name: object) -> bool:
        return folded(name) in self.wanted

    @property
    def stated_encoding(self) -> str | None:
        is_usual = self.source.encoding == Source.model_fields["encoding"].default
        return None if is_usual else self.source.encoding


@dataclass(frozen=True)
class RawTable:
    """A file's data rows under its own headers, before any column's use is known.

    A text file's cells are text, and only the empty ones are missing. A typed file's keep their
    declared types, labelled columns keep their codes, and codes declared missing are NaN.
    """

    cells: pd.DataFrame
    decimal: str | None = None  # the mark of numbers written as text, if known
    value_labels: dict[str, dict[float | str, str]] = field(default_factory=dict)
    variable_labels: dict[str, str] = field(default_factory=dict)
    # Why each column left out of `cells` is, for a study that names it: "holds lists".
    unreadable: dict[str, str] = field(default_factory=dict)


type Tables = dict[str, RawTable]  # by sheet or object, or under "" if a format holds only one
