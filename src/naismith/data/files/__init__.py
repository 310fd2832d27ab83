"""Read a data file of any supported kind, chosen by its extension."""

from collections.abc import Collection

from naismith.config.source import MAX_ROWS, Source
from naismith.data.files.delimited import read_delimited
from naismith.data.files.downloads import download
from naismith.data.files.raw import RawTable
from naismith.data.files.typed import READERS, read_typed
from naismith.errors import InputError

__all__ = ["RawTable", "read_file"]


def read_file(source: Source, wanted: Collection[str]) -> RawTable:
    """The file's table. The `wanted` columns tell which sheet holds it, and where it starts."""
    if source.url:
        download(source)
    if source.file.suffix.lower() in READERS:
        table = RawTable(read_typed(source, wanted), source.decimal)
    elif source.sheet:
        raise InputError("is a text file, so it has no `sheet`")
    else:
        table = read_delimited(source, wanted)
    if len(table.cells) > MAX_ROWS:
        raise InputError(f"has more than the limit of {MAX_ROWS:,} rows")
    return table
