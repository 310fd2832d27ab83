import numpy as np
import pandas as pd

from naismith.data.columns import Columns
from naismith.data.unused import is_called, unused_columns


def test_odd_columns_are_passed_over_or_read_as_levels():
    cells = pd.DataFrame(
        [
            [1.0, "3", "#DIV/0!", [1], 2**60, 1, 1, "a", 1j, np.inf],
            [2.0, "4 kg", "1", {}, 2**60 + 1, 1, 2, "b", 2j, 1],
            [3.0, "3", "2", None, 2**60, 1, 3, "c", 3j, 2],
        ],
        columns=["y", "mixed", "error", "objects", "long", "same", "twin", "twin", "a`b", "far"],
        index=[1, 2, 3],
    )
    found = {own.name: own for own in unused_columns(Columns(cells), ["Y"], np.arange(3))}
    assert not {"y", "error", "same", "twin", "a`b"} & set(found)
    assert found["mixed"].codes.tolist() == found["long"].codes.tolist() == [0, 1, 0]
    assert found["far"].has_gaps


def test_only_the_kept_rows_are_read():
    cells = pd.DataFrame({"x": ["1", "#REF!", "3", "4"]}, index=[1, 2, 3, 4])
    columns = Columns(cells).take(np.array([True, False, True, True]))
    assert unused_columns(columns, [], np.array([0, 0, 2]))[0].values.tolist() == [1, 1, 4]


def test_names_are_matched_word_by_word():
    assert all(is_called(name, "id") for name in ("PatientID2", "patient_id", "ID.no"))
    assert not is_called("width", "id")
