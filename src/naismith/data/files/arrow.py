"""Read Parquet and Feather files."""

import pandas as pd
import pyarrow as pa

from naismith.data.files.raw import RawTable, Request, Tables


def read_parquet(request: Request) -> Tables:
    import pyarrow.parquet

    return _tables(pyarrow.parquet.ParquetFile(pa.BufferReader(request.content)).read())


def read_feather(request: Request) -> Tables:
    import pyarrow.feather

    is_stream = request.content.startswith(b"\xff\xff\xff\xff")
    file = pa.BufferReader(request.content)
    return _tables(
        pa.ipc.open_stream(file).read_all() if is_stream else pyarrow.feather.read_table(file)
    )


def _tables(table: pa.Table) -> Tables:
    columns, unreadable = [], {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name.startswith("__index_level_"):  # the unnamed index of a pandas frame
            continue
        try:
            columns.append(_series(column).rename(name))
        except (pa.ArrowException, TypeError, ValueError, KeyError):
            unreadable[name] = f"holds values of type {column.type}, not numbers, text or dates"
    # pandas stores an index of evenly spaced numbers as its ends alone.
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == len(table):
                columns.append(pd.Series(numbers, name=index["name"]))
    return {"": RawTable(pd.concat(columns, axis=1), unreadable=unreadable)}


def _series(column: pa.ChunkedArray) -> pd.Series:
    kind = column.type
    if pa.types.is_nested(getattr(kind, "storage_type", kind)):
        raise TypeError(kind)
    if pa.types.is_decimal(kind):  # through text, which rounds as a typed number does
        text = column.cast(pa.string())
        if kind.scale:
            return text.cast(pa.float64()).to_pandas()
        return text.to_pandas()  # whole numbers, which can be too long for any other type
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return column.cast(pa.large_string()).to_pandas()
    # With a gap, whole numbers would otherwise become floats, and booleans objects.
    nullable = {pa.bool_(): pd.BooleanDtype(), pa.uint64(): pd.UInt64Dtype()}.get(kind)
    if not nullable and pa.types.is_integer(kind):
        nullable = pd.Int64Dtype()
    mapper = {kind: nullable}.get if column.null_count else None
    return column.to_pandas(date_as_object=False, types_mapper=mapper)
