import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support.files import raw, values

from naismith import InputError


def test_stata_keeps_numbers_labels_and_precision(tmp_path):
    frame = pd.DataFrame({"x": [0, 1, "a", 3], "y": [1.0, 2, 3, 4], "note": ["a", "", "c", "d"]})
    pyreadstat.write_dta(
        frame,
        path := tmp_path / "a.dta",
        column_labels={"x": "Visits"},
        variable_value_labels={"x": {0: "none", "a": "refused"}, "y": {1: "same", 2: "same"}},
        missing_user_values={"x": ["a"]},
    )
    table = raw(path)
    assert values(table.cells["x"]) == [0, 1, None, 3]
    assert values(table.cells["note"]) == ["a", None, "c", "d"]
    assert table.value_labels == {"x": {0: "none"}, "y": {1: "same", 2: "same"}}
    assert table.variable_labels == {"x": "Visits"}
    pd.DataFrame({"x": np.float32([0.3, np.nan])}).to_stata(path)
    assert raw(path).cells["x"].dtype == "float32"


def test_spss_missing_codes_are_missing(tmp_path):
    frame = pd.DataFrame({"x": [1, 99, -2, 5], "g": ["a", "?", "b", "a"]})
    missing = {"x": [99, {"lo": -9, "hi": -1}], "g": ["?"]}
    labels = {"g": {"a": "Agree"}}
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(frame, path, missing_ranges=missing, variable_value_labels=labels)
    table = raw(path)
    assert values(table.cells["x"]) == [1, None, None, 5]
    assert values(table.cells["g"]) == ["a", None, "b", "a"]
    assert table.value_labels == labels


@pytest.mark.parametrize("kind", ["dta", "sav", "por", "xport"])
def test_dates_and_times_are_those_written(tmp_path, kind):
    time = pd.Timestamp("2024-01-05 10:30:15")
    frame = pd.DataFrame({"DAY": [time.date(), None], "TIME": [time, pd.NaT], "Y": [0.0, 2.5]})
    path = tmp_path / f"a.{kind.replace('xport', 'xpt')}"
    getattr(pyreadstat, f"write_{kind}")(frame, path)
    cells = raw(path).cells
    assert values(cells["DAY"]) == [time.normalize(), None]
    assert values(cells["TIME"]) == [time, None]
    assert values(cells["Y"]) == [0, 2.5]


def test_a_transport_file_cut_short_is_refused(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"y": np.arange(50.0)}), path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes()[:-96])
    with pytest.raises(InputError, match="cut short"):
        raw(path)


def test_stata_dates_in_any_display_format_and_out_of_range(tmp_path):
    frame = pd.DataFrame({"day": [366, 1e15], "month": [13.0, -1], "quarter": [5.0, 0]})
    formats = {"day": "%tdDD/NN/CCYY", "month": "%tm", "quarter": "%tq"}
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format=formats)
    cells = raw(tmp_path / "a.dta").cells
    assert [values(cells[name].dt.strftime("%F")) for name in cells] == [
        ["1961-01-01", None],
        ["1961-02-01", "1959-12-01"],
        ["1961-04-01", "1960-01-01"],
    ]


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_broken_text_stops_only_a_study_that_uses_it(tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    getattr(pyreadstat, f"write_{kind}")(pd.DataFrame({"y": [1.0], "note": ["cafes"]}), path)
    path.write_bytes(path.read_bytes().replace(b"cafes", b"caf\xe9s"))
    assert values(raw(path).cells["y"]) == [1]
    with pytest.raises(InputError, match=r"'note' has text .* `encoding`"):
        raw(path, "note")
    assert values(raw(path, "note", encoding="cp1252").cells["note"]) == ["cafés"]
