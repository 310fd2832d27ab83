import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from naismith.results import read_table, write_table


@given(
    st.lists(st.text("=+-@'\"a1 ,\n中", min_size=1), min_size=1, max_size=5),
    st.floats(allow_nan=False),
)
def test_a_result_table_runs_no_formula_and_reads_back_whole(tmp_path_factory, labels, value):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    write_table(pd.DataFrame({"label": labels, "mean": value}), path)
    for cell in pd.read_csv(path, dtype=str, keep_default_na=False)["label"]:
        assert cell[0] not in "=@+-" or not cell[1:].strip("1")
    found = read_table(path)
    assert list(found["label"]) == labels and np.all(found["mean"] == value)
