from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.files import raw, values

from naismith import InputError


def test_declared_types_are_kept_and_a_list_column_stops_only_its_users(tmp_path):
    columns = {
        "id": [2**53 + 1, None],
        "dose": pa.array([0.3, None], pa.float32()),
        "price": [Decimal("0.30"), None],
        "day": [date(2024, 1, 5), None],
        "flag": [True, None],
        "grade": pa.array(pd.Categorical(["low", None], ["low", "high"], ordered=True)),
        "items": [[1], [2, 3]],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    with pa.ipc.new_stream(str(tmp_path / "a.arrow"), pa.table(columns).schema) as stream:
        stream.write(pa.table(columns))
    for path in (tmp_path / "a.parquet", tmp_path / "a.arrow"):
        cells = raw(path).cells
        first = [2**53 + 1, np.float32(0.3), 0.3, pd.Timestamp("2024-01-05"), True, "low"]
        assert [values(cells[name]) for name in cells] == [[value, None] for value in first]
        assert cells["dose"].dtype == "float32" and cells["grade"].cat.ordered
        with pytest.raises(InputError, match="'items' holds values of type list"):
            raw(path, "items")
