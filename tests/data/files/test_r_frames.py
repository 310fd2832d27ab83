from pathlib import Path

import pandas as pd
import pytest
from support.files import raw, values

from naismith import InputError

SAMPLES = Path(__file__).with_name("samples")  # written by write.R
START = pd.Timestamp("2024-07-01 00:30", tz="Europe/Paris")


def test_each_class_of_column_has_its_meaning():
    table = raw(SAMPLES / "classes.rds")
    assert {name: values(column) for name, column in table.cells.items()} == {
        "y": [1.5, 2.25, 0.5, 4],
        "x": [1, 2, 3, 4],
        "count": [0, 1, None, 3],
        "score": [1, None, None, 5],
        "answer": ["y", "n", None, "y"],
        "id": [2**53 + 1, -1, None, 0],
        "scaled": [-1.5, 0.5, 0.5, 0.5],
        "seen": ["b", "(Missing)", "a", "b"],
        "grade": ["low", "high", None, "low"],
        "flag": [True, None, False, True],
        "code": ["10", None, "100000", "7"],
        "town": ["Zürich", "Besançon", None, "NA"],
        "day": values(pd.to_datetime(["2024-01-05", None, "1960-02-29", "2024-03-01"])),
        "time": values(START + pd.to_timedelta([0, None, 60, 0.5], "s")),
        "wait": [1, 2, None, 4.5],
        "both.k": [1, 2, 3, 4],
        "both.n": [5, 6, 7, 8],
        "inner.a": [4, 3, 2, 1],
    }
    assert table.cells["grade"].dtype == pd.CategoricalDtype(["low", "high"], ordered=True)
    assert list(table.cells["seen"].cat.categories) == ["b", "a", "(Missing)"]
    assert table.value_labels == {
        "count": {0: "none"},
        "score": {1: "low"},
        "answer": {"y": "Yes", "n": "No"},
    }
    assert table.variable_labels == {"count": "Visits"}


@pytest.mark.parametrize(("name", "cause"), [("items", "lists"), ("both", "'both.k' and 'both.n'")])
def test_a_column_that_is_no_vector_is_refused_when_named(name, cause):
    with pytest.raises(InputError, match=f"column '{name}' .*{cause}"):
        raw(SAMPLES / "classes.rds", name)


@pytest.mark.parametrize("name", ["workspace.RData", "ascii.rds", "list.rds"])
def test_a_frame_is_found_among_other_objects_with_its_row_names(name):
    assert raw(SAMPLES / name).cells.to_dict("list") == {
        "y": [1.5, 2.25, 0.5, 4],
        "x": [2, 3.5, 1, 7],
    }
    assert values(raw(SAMPLES / name, "row.names").cells["row.names"]) == list("abcd")
