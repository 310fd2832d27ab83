import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from support.models import build, example, line

from naismith.analysis.integrated import integrated_log_likelihood
from naismith.analysis.power_scaling import CONFLICT, _scores, power_scaling
from naismith.fitting.approximations import Approximations
from naismith.fitting.posterior import Posterior


def scaled(formula, frame, **keys):
    model, settings = build(formula, frame, target_ess=1000, **keys)
    fit = Posterior.fit(model, settings, 1)
    return power_scaling({"m": fit}, {"m": settings}, 0.95).set_index("parameter")


@pytest.mark.parametrize(
    ("prior", "diagnosis"),
    [("normal(0, 100)", "insensitive"), ("normal(2, 0.001)", "mostly the prior")],
)
def test_power_scaling_finds_a_prior_that_decides(prior, diagnosis):
    assert scaled("y ~ x", line(), priors={"slopes": prior}).loc["x", "diagnosis"] == diagnosis


@pytest.mark.parametrize("term", ["(1 | g)", "gp(g, kernel='exponential')"])
def test_the_integrated_likelihood_is_the_multivariate_normal(term):
    frame = line(24).assign(g=np.arange(24) % 7)
    model, rng = build(f"y ~ x + {term}", frame)[0], np.random.default_rng(1)
    states = rng.uniform(0.5, 2, (5, len(model.parameters)))
    distances, exact = cdist(frame[["g"]], frame[["g"]]), []
    for state in states:
        own = model.named(state)
        if "gp.sd" in own:
            shared = own["gp.sd"] ** 2 * np.exp(-distances / own["gp.range"])
        else:
            shared = own["sd(g)"] ** 2 * (distances == 0)
        mean, cov = (
            own["Intercept"] + own["x"] * frame["x"],
            shared + own["sigma"] ** 2 * np.eye(24),
        )
        exact.append(stats.multivariate_normal.logpdf(frame["y"], mean, cov))
    found = integrated_log_likelihood(model, Approximations(model, 1).target, states)
    assert np.ptp(found - exact) < 1e-5


def test_a_field_with_a_value_for_each_row_has_ordinary_scores():
    formula = "log(zinc) ~ dist + gp(x, y, kernel='exponential')"
    found = scaled(formula, example("meuse"), priors={"sigma": "half_normal(1)"})
    assert found["likelihood"].between(0.02, 1).all()


def test_degenerate_weights_give_no_score():
    fit = Posterior.fit(*build("y ~ x", line()), 1)
    heavy = 150 * np.random.default_rng(1).standard_exponential(len(fit.run.pooled))  # k is 1.5
    assert not _scores(fit, fit.run.pooled, heavy)
    assert _scores(fit, fit.run.pooled, heavy / 100)


@pytest.mark.parametrize(
    ("priors", "opposed"),
    [
        ({"slopes": "normal(0, 0.1)"}, ["x"]),
        ({"slopes": "normal(0, 0.001)", "sigma": "half_normal(5)"}, ["x"]),
        ({"slopes": {"x": "uniform(-1, 1)"}, "sigma": 1}, ["x"]),
        ({"intercept": "normal(50, 5)"}, ["Intercept"]),
        ({"omega": "gamma(100, 1)"}, ["sigma"]),
        ({"coefficients": {"mean": [1, -3], "cov": [[1, 0], [0, 1]]}}, ["x"]),
        ({}, []),
        ({"slopes": "normal(2, 0.001)"}, []),
        ({"slopes": "normal(0, 1e6)", "sigma": "half_normal(1e4)"}, []),
        ({"slopes": "flat", "omega": "gamma(0.001, 0.001)"}, []),
        ({"sigma2": "inverse_gamma(0.001, 0.001)"}, []),
        ({"sigma": "uniform(0, 1e4)"}, []),
    ],
    ids=str,
)
def test_only_a_prior_far_from_the_data_conflicts(priors, opposed):
    found = scaled("y ~ x", line(), priors=priors).query("diagnosis == @CONFLICT")
    assert list(found.index) == opposed
    if opposed == ["x"]:
        slope = np.polyfit(line()["x"], line()["y"], 1)[0]
        assert found.loc["x", "data_median"] == pytest.approx(slope, abs=0.05)


@pytest.mark.parametrize("priors", [{}, {"slopes": "normal(0, 1)"}])
def test_separation_is_no_conflict(priors):
    frame = line().eval("y = x > 0")
    assert CONFLICT not in set(scaled("y ~ x", frame, priors=priors)["diagnosis"])


def test_a_parameter_that_the_data_cannot_place_is_no_conflict():
    frame = pd.DataFrame({"y": line(12)["z"]})
    found = scaled("y ~ 1", frame, family="student_t", priors={"nu": "normal(500, 10)"})
    assert CONFLICT not in set(found["diagnosis"])


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_a_conflict_is_found_under_a_link(family):
    frame = line(200).eval("y = y > 1").astype({"y": int})
    found = scaled("y ~ x + z", frame, family=family, priors={"slopes": "normal(0, 0.05)"})
    assert list(found.index[found["diagnosis"] == CONFLICT]) == ["x"]
