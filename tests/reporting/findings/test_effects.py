"""What is said of data whose pattern is known, and the figure that goes with it."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import naismith
from naismith.api.views import view_of
from naismith.reporting.words import PlainView

pytestmark = pytest.mark.filterwarnings("ignore::naismith.Caution")
RNG = np.random.default_rng(0)
D = pd.DataFrame({"x": RNG.uniform(0, 10, 180), "arm": list("abc") * 60, "sex": list("fm") * 90})
IS_MALE, NOISE = D.sex == "m", pd.Series(RNG.normal(size=180))
NOISE -= NOISE.groupby([D.arm, D.sex]).transform("mean")  # so that each cell's mean is as stated


def told(right, signal, frame=D):
    frame = frame.assign(y=signal + NOISE)
    fit = naismith.fit(f"y ~ {right}", frame, family="normal", target_ess=1000, seed=1)
    text = " ".join(fit.findings())
    assert not re.search(r"\[T\.|\bnan\b", text)
    return text, fit.plot()


@pytest.mark.parametrize(
    ("by_arm", "words"),
    [
        ((4, 0, -4), "reverses with arm"),
        ((6, 6, 0), "all but vanishes where arm is c"),
        ((3, 6, 9), "depends on arm"),
        ((3, 3, 3), "does not clearly depend on arm"),
    ],
)
def test_an_interaction_is_named_for_its_pattern_and_drawn_as_lines(by_arm, words):
    text, figure = told("sex * arm", IS_MALE * np.resize(by_arm, 180))
    assert f"The difference {words}" in text
    (panel,) = figure.axes
    assert panel.get_legend_handles_labels()[1] == ["f", "m"]


@pytest.mark.parametrize(("size", "verb"), [(0, "do not clearly depend"), (4, "depend")])
def test_a_large_interaction_is_not_passed_over(size, verb):
    frame = D.assign(a=np.resize(list("pqrs"), 180), b=np.resize(np.repeat(list("tuvw"), 4), 180))
    text, _ = told("a * b", size * (frame.a == "p") * (frame.b == "t"), frame)
    assert f"averages over b, and {verb} on it" in text


def test_the_one_clear_difference_need_not_be_from_the_baseline():
    text, _ = told("arm", np.resize([0, -0.3, 0.3], 180))
    assert re.search(r"It is 0\.(59|60|61) higher .* for c than for b\. No other difference", text)


def test_a_curve_is_told_by_its_turn():
    text, _ = told("s(x)", (D.x - 4) ** 2 - 20)
    depth, place = re.search(r"falls to −([\d.]+) \(.*?\) at ([\d.]+) and rises", text).groups()
    assert float(depth) == pytest.approx(20, abs=0.6) and float(place) == pytest.approx(4, abs=0.4)


def test_many_predictors_are_all_named_and_all_in_one_forest():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(180, 15))).add_prefix("v")
    text, figure = told(".", frame.v3 - frame.v12, frame)
    assert re.search(r"rises with [^;]*v3[^;]*; it falls with [^;]*v12", text)
    assert set(re.findall(r"v\d+", text)) >= set(frame)
    assert [label.get_text().split(",")[0] for label in figure.axes[0].get_yticklabels()] == [
        *frame
    ]


def test_a_random_slope_is_also_given_for_groups_in_general():
    frame = D.assign(g=np.arange(180) % 6)
    text, _ = told("x + (x | g)", D.x * frame.g, frame)
    own, general = (
        np.ptp(np.array(re.search(pattern, text).groups(), float))
        for pattern in (
            r"interval ([\d.]+) to ([\d.]+)\)",
            r"in general.*?\(−?([\d.]+) to ([\d.]+)",
        )
    )
    assert general > 10 * own


def test_a_curve_with_a_random_slope_is_also_given_for_groups_in_general():
    frame = D.assign(g=np.arange(180) % 12)
    text, _ = told("s(x) + (x | g)", D.x * (5 + frame.g), frame)
    ends = re.search(r"from end to end is [\d.]+ \(([\d.]+) to ([\d.]+)", text).groups()
    slopes = (5 + np.arange(12)) * np.ptp(D.x)
    expected = stats.t.interval(0.95, 11, slopes.mean(), stats.sem(slopes))
    assert np.array(ends, float) == pytest.approx(expected, abs=6)


def test_median_survival_is_where_the_average_curve_falls_to_a_half():
    times = np.exp(0.5 * D.x + 0.5 * IS_MALE) * np.random.default_rng(2).weibull(2, 180)
    frame = D.assign(time=times.clip(upper=100), died=times < 100)
    fit = naismith.fit("Surv(time, died) ~ sex + x", frame, target_ess=1000, seed=1)
    draws = fit.to_datatree().posterior.to_dataset().to_dataframe()[::8]

    def median(draw):
        scales = np.exp(draw["Intercept"] + draw["x"] * D.x.to_numpy())
        return optimize.brentq(
            lambda t: np.exp(-((t / scales) ** draw["shape"])).mean() - 0.5, 0, 1e3
        )

    medians = draws.apply(median, axis=1)
    assert fit.median_survival()["mean"][0] == pytest.approx(medians.mean(), rel=0.02)
    # Moving every x by the same step multiplies every time, and so the median, by one factor.
    slope = fit.median_survival_effects().set_index("predictor")["mean"]["x"]
    everyone = fit.median_survival().query("predictor == 'sex'")["mean"].prod() ** 0.5
    assert slope == pytest.approx(draws["x"].mean() * everyone, rel=0.05)


def test_advice_and_ratios_suit_the_response():
    amounts = np.exp(NOISE + IS_MALE) * (D.x > 3)
    text = " ".join(naismith.fit("y ~ sex", D.assign(y=amounts), family="normal").findings())
    assert "hurdle_gamma" in text and "its log" not in text and "s(x)" not in text


def test_a_coefficient_is_named_for_what_it_predicts():
    frame = D.assign(y=NOISE)
    for formula, names in (("y ~ x; sigma ~ x", ["x", "sigma.x"]), ("arm ~ x", ["b.x", "c.x"])):
        view = view_of(naismith.fit(formula, frame, target_ess=400)._diagnosis)
        assert [view.parameter(view.leading, name) for name in names] == names
        assert len({PlainView.of(view).parameter(view.leading, name) for name in names}) == 2


def test_censoring_is_counted():
    frame = D.assign(y=NOISE.clip(lower=0), limit=-1 * (NOISE < 0))
    text = " ".join(naismith.fit("y | cens(limit) ~ sex", frame, target_ess=400).findings())
    assert f"Of the 180 values, {(NOISE < 0).sum()} are censored" in text


def test_survival_is_told_by_its_events_medians_and_ratios():
    times = np.exp(3 + 0.5 * IS_MALE) * np.random.default_rng(2).weibull(2, 180)
    frame = D.assign(time=times.clip(upper=35), died=times < 35)
    fit = naismith.fit("Surv(time, died) ~ sex", frame, target_ess=1000, seed=1)
    draws, text = fit.to_datatree().posterior, " ".join(fit.findings())
    median = float((np.exp(draws["Intercept"]) * np.log(2) ** (1 / draws["shape"])).mean())
    assert fit.median_survival()["mean"][0] == pytest.approx(median, rel=0.005)
    assert float(re.search(r"against ([\d.]*\d)", text)[1]) == pytest.approx(median, abs=0.1)
    hazard = float(np.exp(-draws["shape"] * draws["sex[T.m]"]).median())
    assert float(re.search(r"hazard ratio ([\d.]+)", text)[1]) == pytest.approx(hazard, abs=0.01)
    assert f"{frame.died.sum()} events" in text


def test_a_weibull_shape_that_varies_leaves_no_ratio_of_means():
    frame = D.assign(y=np.random.default_rng(2).weibull(1 + IS_MALE))
    fit = naismith.fit("y ~ sex; shape ~ sex", frame, family="weibull", target_ess=400)
    assert "the scale of y is multiplied" in " ".join(fit.findings())


def test_only_the_logit_gives_odds_of_a_higher_rating():
    frame = D.assign(rating=np.digitize(NOISE + IS_MALE, [-0.5, 0.5, 1.5]) + 1)
    for link in ("logit", "probit"):
        fit = naismith.fit("rating ~ sex", frame, family="ordinal", link=link, target_ess=400)
        text, means = " ".join(fit.findings()), fit.marginal_means()
        assert "the chance that rating is 4" in text
        assert ("odds of a higher rating" in text) == (link == "logit")
        assert np.allclose(means.groupby("level")["mean"].sum(), 1)


def test_a_meta_analysis_has_its_prediction_interval_and_forest():
    """With the spread fixed and a flat prior, a new study's value is Normal."""
    frame = pd.DataFrame({"study": list("ABCDE"), "y": [1, 4, 2, 6, 3.0], "s": [1, 2, 1, 3, 1.0]})
    priors = {"intercept": "normal(0, 1000)", "sd(study)": 2}
    fit = naismith.fit("y | se(s) ~ 1 + (1 | study)", frame, family="normal", priors=priors)
    weights = 1 / (frame.s**2 + 4)
    known = stats.norm.interval(
        0.95, np.average(frame.y, weights=weights), (1 / weights.sum() + 4) ** 0.5
    )
    ends = re.search(r"prediction interval of (\S+) to (\S+)\.", " ".join(fit.findings())).groups()
    assert [float(end.replace("−", "-")) for end in ends] == pytest.approx(known, abs=0.2)
    names = [label.get_text() for label in fit.plot().axes[0].get_yticklabels()]
    assert names == [*"ACEBD", "Pooled", "A new study"]
