import numpy as np
import pandas as pd
import pytest
from scipy import stats

import naismith
from naismith.analysis import follow_ups

pytestmark = pytest.mark.filterwarnings("ignore::naismith.Caution")


def pairs():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"arm": [*"ab"] * 20, "id": [f"secret{k // 2}" for k in range(40)]})
    noise = 3 * rng.normal(size=20).repeat(2) + rng.normal(size=40) / 2
    return frame.assign(y=(frame["arm"] == "b") + noise)


def test_pairs_get_the_paired_interval_and_the_users_model_stays():
    frame = pairs()
    with pytest.warns(naismith.Caution, match=r"same id are alike.*use y ~ arm \+ \(1 \| id\)"):
        fit = naismith.fit("y ~ arm", frame)
    own, (row,) = fit.marginal_effects(), fit.follow_ups().itertuples()
    paired = stats.ttest_rel(frame["y"][1::2], frame["y"][::2]).confidence_interval()
    assert (row.lower, row.upper) == pytest.approx(tuple(paired), abs=0.06)
    assert row.changes_conclusion and row.elpd_diff > 10
    pd.testing.assert_frame_equal(fit.marginal_effects(), own)
    told = " ".join(fit.findings())
    assert "its direction is clear" in told and "Not checked" in told and "secret" not in told


def test_a_random_slope_is_judged_for_groups_in_general():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.tile(np.arange(8.0), 15), "g": np.arange(15).repeat(8)})
    frame["y"] = rng.normal(size=15)[frame["g"]] * (frame["x"] - 3.5) + rng.normal(size=120)
    row = naismith.fit("y ~ x + (1 | g)", frame).follow_ups().iloc[0]
    slopes = np.polyfit(np.arange(8), frame["y"].to_numpy().reshape(15, 8).T, 1)[0]
    ends = stats.ttest_1samp(slopes, 0).confidence_interval()
    assert (row["lower"], row["upper"]) == pytest.approx(tuple(ends), abs=0.12)


def test_a_mean_in_the_files_order_gets_a_wider_interval():
    y = np.convolve(np.random.default_rng(2).normal(size=230), 0.7 ** np.arange(31), "valid")
    row = naismith.fit("y ~ 1", pd.DataFrame({"y": y})).follow_ups().iloc[0]
    assert row["formula"] == "y ~ ar1(row)"
    assert 1.7 < (row["upper"] - row["lower"]) / (row["upper_before"] - row["lower_before"]) < 4


@pytest.mark.parametrize(
    ("status", "name", "value"),
    [
        ("over_budget", "BUDGET", 0),
        ("not_converged", "_SAMPLING", {"target_ess": 1000, "max_draws": 8}),
    ],
)
def test_a_follow_up_with_no_result_says_why(monkeypatch, status, name, value):
    monkeypatch.setattr(follow_ups, name, value)
    (row,) = naismith.fit("y ~ arm", pairs()).follow_ups().itertuples()
    assert row.status == status and np.isnan(row.mean)


def test_a_gap_in_the_added_column_changes_no_rows():
    frame = pairs()
    frame.loc[3, "id"] = None
    fit = naismith.fit("y ~ arm", frame)
    assert list(fit.follow_ups()["status"]) == ["not_possible"] and not fit.dropped_rows


def test_a_column_of_numbers_and_words_is_added_as_a_factor():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=90), "children": rng.choice(["0", "1", "2+"], 90)})
    frame["y"] = 2 * (frame["children"] == "1") + rng.normal(size=90)
    (row,) = naismith.fit("y ~ x", frame).follow_ups().itertuples()
    assert (row.formula, row.status) == ("y ~ x + C(children)", "fitted")


def test_a_table_with_an_empty_cell_and_a_gap_is_weighted():
    cells = pd.MultiIndex.from_product([["no", "yes"], list("ab"), list("uvw")], names=list("ygh"))
    table = cells.to_frame(index=False).assign(n=[30, 0, 25, 9, 12, 7, 10, 14, 8, 31, 28, 40])
    table.loc[len(table)] = ["no", None, "u", 3]
    found = naismith.fit("y ~ g + h", table).follow_ups().query("predictor == 'g'").iloc[0]
    effects = naismith.fit("y | weights(n) ~ g + h", table).marginal_effects()
    assert found["mean"] == pytest.approx(
        effects.query("predictor == 'g'")["mean"].item(), abs=0.01
    )


def test_a_number_with_two_values_is_compared_from_one_to_the_other():
    rng, group = np.random.default_rng(0), np.arange(600) % 30
    frame = pd.DataFrame({"id": group, "dose": 5 * (group % 2), "years": 2.0})
    frame["y"] = rng.poisson(2 * np.exp(0.3 * frame["dose"] + 0.5 * rng.normal(size=30)[group]))
    fit = naismith.fit("y ~ dose + offset(log(years))", frame, family="poisson")
    means = frame.groupby("dose")["y"].mean()
    before = fit.follow_ups()["mean_before"].iloc[0]
    assert before == pytest.approx((means[5] - means[0]) / 5, rel=0.01)
    assert any("the difference for dose, 5 vs 0, is" in line for line in fit.findings())


def test_a_series_is_followed_up_without_the_slow_tails_of_a_default():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": range(80), "x": rng.normal(size=80)})
    frame["y"] = frame["x"] + rng.normal(size=80).cumsum() - 50
    fit = naismith.fit("y ~ x", frame, family="student_t")
    table = fit.follow_ups().set_index("assumption")
    assert table.loc["no_serial_correlation", ["family", "status"]].tolist() == ["normal", "fitted"]
    assert any("Allowing for that, under Normal errors," in line for line in fit.findings())
