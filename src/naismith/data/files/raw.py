"""What every reader returns."""

from dataclasses import dataclass, field

import pandas as pd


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
