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
    assert list(table["assumption"].unique()) == [own.name for own in ASSUMPTIONS]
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
