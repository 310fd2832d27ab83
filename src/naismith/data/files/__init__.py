"""Read a data file of any supported kind, chosen by its extension."""

from collections.abc import Collection

import pandas as pd

from naismith.config.source import MAX_ROWS, Source
from naismith.data.files.delimited import read_delimited
from naismith.data.files.downloads import download
from naismith.data.files.typed import READERS, read_typed
from naismith.errors import InputError


def read_file(
    source: Source, wanted: Collection[str], as_text: Collection[str] = ()
) -> tuple[pd.DataFrame, str | None]:
    """The data rows under their own column names, and the decimal mark of any text, if known."""
    if source.url:
        download(source)
    decimal: str | None
    if source.file.suffix.lower() in READERS:
        table, decimal = read_typed(source, wanted), source.decimal
    elif source.sheet:
        raise InputError("is a text file, so it has no `sheet`")
    else:
        table, decimal = read_delimited(source, wanted, as_text)
    if len(table) > MAX_ROWS:
        raise InputError(f"has more than the limit of {MAX_ROWS:,} rows")
    return table, decimal
