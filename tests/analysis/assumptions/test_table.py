"""Each assumption is found where it fails, and is not raised against a model that allows for it."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import naismith
from naismith.analysis.assumptions import ASSUMPTIONS, examined
from naismith.reporting.assumptions import WORDS

pytestmark = pytest.mark.filterwarnings("ignore::naismith.Caution")
N = 160


def sample(seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(N, 2)), columns=["x", "e"])
    frame["id"], frame["day"] = rng.permutation(N) % 20, rng.permutation(N)
    frame["east"], frame["north"] = rng.random((2, N))
    frame["u"] = rng.normal(size=20)[frame["id"]]
    frame["drift"] = lfilter([1], [1, -0.8], rng.normal(size=N))[frame["day"]]
    return frame


def failures(formula, frame, family="normal"):
    table = naismith.fit(formula, frame, family=family, target_ess=400).assumptions()
    always = [own.name for own in ASSUMPTIONS if own.if_untried]
    assert list(table["assumption"].unique())[: len(always)] == always
    failed = table[table["outcome"] == "fails"]
    return {(row.assumption, row.column): row.remedy for row in failed.itertuples()}


def with_response(y):
    return sample().eval(f"y = {y}").drop(columns=["e", "u", "drift"])


@pytest.mark.parametrize(
    ("y", "formula", "assumption", "column", "amended"),
    [
        ("x + u + e", "y ~ x", "independence", "id", "y ~ x + (1 | id)"),
        ("x * u + e", "y ~ x + (1 | id)", "common_slope", "x", "y ~ x + (x | id)"),
        ("x + drift", "y ~ x", "no_serial_correlation", "day", "y ~ x + ar1(day)"),
        ("x**2 + e", "y ~ x", "linearity", "x", "y ~ s(x)"),
        ("x + exp(x / 2) * e", "y ~ x", "equal_spread", "x", "y ~ x; sigma ~ x"),
    ],
)
def test_a_fault_is_found_alone_and_its_remedy_clears_it(y, formula, assumption, column, amended):
    frame = with_response(y)
    assert failures(formula, frame) == {(assumption, column): f"use {amended}"}
    assert not failures(amended, frame)


@pytest.mark.parametrize(
    ("y", "other"),
    [
        ("2 * drift", "no_serial_correlation"),
        ("3 * sin(7 * east) * sin(7 * north) + e", "no_spatial_correlation"),
        ("2 * u + e", "independence"),
    ],
)
def test_a_bend_is_not_hidden_by_another_fault(y, other):
    found = {name for name, _ in failures("y ~ x", with_response(f"x**2 + {y}"))}
    assert found >= {"linearity", other}


@pytest.mark.parametrize("x", [np.arange(30) / 3, np.repeat(2.0 ** np.arange(10) / 50, 3)])
@pytest.mark.parametrize("name", ["dose", "time"])
def test_a_sharp_curve_in_a_sorted_file_is_no_series(x, name):
    y = np.exp(-x) - 2 + 0.002 * np.random.default_rng(0).normal(size=len(x))
    found = {own for own, _ in failures(f"y ~ {name}", pd.DataFrame({name: x, "y": y}))}
    assert "linearity" in found and "no_serial_correlation" not in found


def test_a_random_walk_is_a_series_and_seldom_a_curve():
    walks = np.random.default_rng(0).normal(size=(10, N)).cumsum(axis=1) - 100
    found = [failures("y ~ x", pd.DataFrame({"x": np.arange(N), "y": y})) for y in walks]
    assert all(("no_serial_correlation", "x") in own for own in found)
    assert sum(("linearity", "x") in own for own in found) <= 1


def test_replicates_listed_together_are_no_series():
    rng, cell = np.random.default_rng(0), np.arange(120) // 3
    frame = pd.DataFrame({"worker": cell % 10, "machine": [f"m{k}" for k in cell // 10]})
    frame["y"] = rng.normal(size=40)[cell] + 0.3 * rng.normal(size=120)
    assert ("no_serial_correlation", "") not in failures("y ~ machine", frame)


def test_heavy_tails_are_looked_for_where_they_are_not_a_default():
    wild = with_response("x + drift + e / 2 + 9 * (day % 40 == 7)")
    assert failures("y ~ x + ar1(day)", wild)["light_tails", "y"] == "set the family to student_t"
    assert ("light_tails", "y") not in failures("y ~ x", wild)


def test_near_sites_are_found_alike():
    found = failures("y ~ x", with_response("x + 2 * sin(7 * east) * sin(7 * north) + e"))
    assert found == {("no_spatial_correlation", "east"): "use y ~ x + gp(east, north)"}


def test_a_grouping_above_the_models_own_is_found_from_the_groups_effects():
    frame = with_response("x + 3 * (id % 5) + u / 2 + e").eval("school = id % 5")
    assert ("independence", "school") in failures("y ~ x + (1 | id)", frame)


def test_what_only_restates_or_sorts_the_response_is_no_fault():
    frame = with_response("x + e").eval("is_low = y < 0").sort_values("y")
    assert not failures("y ~ x", frame.assign(repeat=(3 * frame["y"] + frame["east"]).round()))


def test_a_row_of_totals_decides_the_slope():
    frame = with_response("2 * x + 29 + 2 * e").eval("x = x + 4")[["x", "y"]][:20]
    frame.loc[20] = frame.sum()
    assert failures("y ~ x", frame)["no_deciding_row", "x"].startswith("check row 21")


def test_a_table_of_frequencies_voids_the_other_checks():
    cells = pd.MultiIndex.from_product([[0, 1], [*"ab"], [*"pqr"]], names=["y", "arm", "site"])
    frame = cells.to_frame(index=False).assign(k=[9, 4, 30, 7, 12, 5, 8, 21, 3, 6, 14, 2])
    found = failures("y ~ arm", frame, "bernoulli")
    assert found == {("one_case_a_row", "k"): "use y | weights(k) ~ arm"}


def test_censoring_is_seen_in_a_flag_or_a_pile():
    frame = with_response("x + e")
    assert ("no_censoring", "y") in failures("y ~ x", frame.assign(y=frame["y"].clip(upper=1)))
    frame = frame.assign(time=np.exp(frame.pop("y")), status=frame["day"] % 2)
    assert list(failures("log(time) ~ x", frame)) == [("no_censoring", "status")]


def test_zeros_and_impossible_values_name_a_family():
    frame = with_response("exp(x / 2 + e / 2)")
    assert failures("y ~ x", frame)["range", "y"] == "set the family to gamma"
    counts = np.random.default_rng(1).poisson(4, N) * (frame["east"] > 0.3).to_numpy()
    found = failures("y ~ x", frame[["x"]].assign(y=counts), "poisson")
    assert found["zeros", "y"] == "set the family to zero_inflated_poisson"


def test_with_many_rows_only_a_departure_that_matters_fails():
    rng, n = np.random.default_rng(0), 3 * examined.EXAMINED_ROWS
    x, e = rng.normal(size=(2, n))
    frame = pd.DataFrame({"x": x, "pair": np.arange(n) // 2})
    slight = x + 0.035 * x**2 + np.exp(0.05 * x) * lfilter([1], [1, -0.04], e)
    assert not failures("y ~ x", frame.assign(y=slight))
    found = failures("y ~ x", frame.assign(y=x + e + rng.normal(size=n)[frame["pair"]]))
    assert list(found) == [("independence", "pair")]


def test_the_report_has_words_for_each():
    assert list(WORDS) == [own.name for own in ASSUMPTIONS]
