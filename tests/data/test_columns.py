import numpy as np
import pandas as pd
import pytest
from support.designs import Prepared, holding
from support.models import build

import naismith
from naismith import InputError
from naismith.config.study import Study
from naismith.model.study import prepare_study


def test_one_models_factor_is_anothers_number(tmp_path):
    holding(["1", "2", "NA", "4"]).to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    models = {"line": {"formula": "y ~ v"}, "steps": {"formula": "y ~ C(v)"}}
    study = Study.parse({"data": tmp_path / "a.csv", "models": models})
    line, steps = prepare_study(study, study.data, 1).designs.values()
    assert (line.names[1:], steps.names[1:]) == (("v",), ("C(v)[T.2]", "C(v)[T.4]"))


def test_single_precision_matches_the_decimals_typed():
    frame = holding([0.1, 0.3, -99.9, 0.5], "float32")
    prepared = Prepared("y ~ v", frame, where="v <= 0.3", missing=[-99.9])
    assert set(prepared.design.x[:, 1]) == {0.1, 0.3}


def labelled(folder, labels):
    holding([1, 2, 3, 9], "int8").to_stata(
        folder / "a.dta", value_labels={"v": labels}, variable_labels={"v": "Region"}
    )
    return folder / "a.dta"


def test_a_column_with_every_value_labelled_is_a_factor_and_a_number(tmp_path):
    path = labelled(tmp_path, {1: "south", 2: "north", 3: "east", 9: "refused"})
    for missing in (9, "refused"):
        prepared = Prepared("y ~ v", path, missing=[missing])
        assert prepared.names[1:] == ("v[T.north]", "v[T.east]")
    assert prepared.table.variable_labels["v"] == "Region"
    assert np.array_equal(prepared.new(v=[3]).x, prepared.new(v=["east"]).x)
    counted = Prepared("y ~ I(2 * v)", path, where='v < 9 & v != "north"')
    assert set(counted.design.x[:, 1]) == {2, 6}
    assert counted.new(v=["east"]).x[0, 1] == 6


def test_a_column_with_some_values_labelled_is_a_number_whatever_the_filter(tmp_path):
    path = labelled(tmp_path, {1: "least", 9: "most"})
    assert Prepared("y ~ v", path, where="v %in% c(1, 9)").names[1:] == ("v",)


@pytest.mark.parametrize("term", ["v", "C(v)"])
def test_a_spreadsheet_error_is_refused_by_row(term):
    with pytest.raises(InputError, match=r"#DIV/0! \(rows 2, 5"):
        Prepared(f"y ~ {term}", holding([1.5, "#DIV/0!", 2]))


def test_the_levels_key_orders_a_factor():
    frame, order = holding(["high", "low", "medium"]), ["low", "medium", "high"]
    assert Prepared("y ~ v", frame, levels={"v": order}).names[1:] == ("v[T.medium]", "v[T.high]")
    upper = Prepared("y ~ v", frame, levels={"v": order}, where='v >= "medium"')
    assert upper.names[1:] == ("v[T.high]",)
    with pytest.raises(InputError, match="levels: column 'v' also has 'high'"):
        Prepared("y ~ v", frame, levels={"v": order[:2]})


def test_a_dot_takes_no_doubtful_column_on_trust(tmp_path):
    (tmp_path / "a.csv").write_text("y;income\n1;1.234\n2;2.500\n4;3.100\n")
    with pytest.raises(InputError, match="set `decimal`"):
        Prepared("y ~ .", tmp_path / "a.csv")


def test_se_in_the_formula_is_the_se_key():
    (one, _), (other, _) = (
        build(formula, holding([1]), family="gaussian", **keys)
        for formula, keys in (("y | se(z) ~ x", {}), ("y ~ x", {"se": "z"}))
    )
    assert one.family is other.family
    assert np.array_equal(one.design.known, other.design.known)


def test_fit_takes_the_data_keys(tmp_path):
    frame = holding(["1/5/24", "2/6/24", "-9"]).assign(a=lambda d: d.b.replace("u", "é"))
    frame.to_csv(tmp_path / "a.csv", sep=";", decimal=",", encoding="cp1252")
    keys = {"encoding": "cp1252", "decimal": ",", "missing": [-9], "dates": "%d/%m/%y"}
    fit = naismith.fit("y ~ v + a", tmp_path / "a.csv", levels={"a": ["é", "v"]}, **keys)
    assert len(fit.dropped_rows) == 20
    assert "a[T.v]" in fit.summary().index


def test_bands_of_a_number_are_levels_but_a_stray_range_among_numbers_is_not():
    bands, y = ["<25", "25-29", "30-35", ">35"] * 5, np.arange(20.0) - 9.5
    summary = naismith.fit("y ~ age", pd.DataFrame({"y": y, "age": bands})).summary()
    assert sum(summary.index.str.startswith("age")) == 3
    with pytest.raises(InputError, match="'25-29' is not a plain number"):
        naismith.fit("y ~ age", pd.DataFrame({"y": y, "age": ["25-29", *map(str, range(19))]}))
