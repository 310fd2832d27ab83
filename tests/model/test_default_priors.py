"""The defaults against least squares and maximum likelihood, which no prior can mislead."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from support.models import build, line

import naismith
from naismith.model.build import varied_model
from naismith.model.variations import Change

FORMULAS = [
    *("year * g", "year + I(year^2)", "0 + g + year", "start + end", "year * start"),
    *("g * (year + I(year^2))", "0 + g + g:year + skewed", "start + end + year:g + skewed"),
]
problems = given(st.sampled_from(FORMULAS), st.integers(0, 10**6), st.floats(0.3, 3))


def problem(right, seed, size, rows_each):
    """A frame, its design, and a linear predictor that points anywhere among the columns."""
    rng = np.random.default_rng(seed)
    rows = rows_each * 7
    start = rng.normal(10 ** rng.uniform(0, 5), 10 ** rng.uniform(0, 3), rows)
    frame = pd.DataFrame({"year": rng.integers(2010, 2021, rows), "start": start})
    frame = frame.assign(end=start + rng.random(rows), skewed=rng.lognormal(0, 1, rows))
    frame = frame.assign(g=rng.choice(["a", "b"], rows), y=rng.normal(size=rows))
    x = build(f"y ~ {right}", frame)[0].design.x
    frame, x = frame[: rows_each * x.shape[1]], x[: rows_each * x.shape[1]]
    direction = np.linalg.qr(x)[0] @ rng.normal(size=x.shape[1])
    return frame, x, size * direction / np.sqrt(np.mean(direction**2)), rng


def classical(x, y, family):
    """Estimates and standard errors, through an orthonormal design."""
    q, upper = np.linalg.qr(x)
    test = sm.GLM(y, q, family).fit().t_test(np.linalg.inv(upper))
    return test.effect, np.ravel(test.sd)


@problems
def test_normal_errors_agree_with_least_squares(right, seed, size):
    frame, x, eta, rng = problem(right, seed, size**3, 20)
    y = 1e4 + eta + rng.normal(size=len(eta))
    summary = naismith.fit(f"y ~ {right}", frame.assign(y=y), family="normal").summary()
    estimate, se = classical(x, y, sm.families.Gaussian())
    assert (np.abs(summary["mean"][: len(se)] - estimate) < se / 4).all()


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
@settings(max_examples=15)
@problems
def test_links_agree_with_flat_priors_which_share_their_skew(family, right, seed, size):
    frame, x, eta, rng = problem(right, seed, size / (1 + 2 * (family == "poisson")), 60)
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.binomial(1, special.expit(eta))
    flat = {"slopes": "flat"} | ({} if right.startswith("0") else {"intercept": "flat"})
    default, unshrunk = (
        naismith.fit(f"y ~ {right}", frame.assign(y=y), family=family, priors=priors).summary()
        for priors in ({}, flat)
    )
    assert ((default["mean"] - unshrunk["mean"]).abs() < unshrunk["sd"] / 4).all()
    law = sm.families.Poisson() if family == "poisson" else sm.families.Binomial()
    estimate, se = classical(x, y, law)
    skew = np.abs(unshrunk["mean"] - estimate)
    assert (np.abs(default["mean"] - estimate) < se / 4 + skew).all()


def test_a_few_huge_values_of_a_predictor_do_not_shrink_its_odds_ratio():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 2, 600)
    y = rng.binomial(1, special.expit(x - 1))
    estimate, se = classical(np.column_stack([np.ones(600), x]), y, sm.families.Binomial())
    found = naismith.fit("y ~ x", {"x": x, "y": y}).summary().loc["x", "median"]
    assert abs(found - estimate[1]) < se[1] / 4


def test_separation_is_tamed():
    x = np.linspace(-2, 2, 40)
    prior = build("y ~ x", {"x": x, "y": x > 0})[0].coefficients[1].prior.spec
    assert np.allclose(prior.values, (0, 2.5 / x.std(ddof=1)))


def test_more_predictors_than_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 31))).add_prefix("x")
    formula = f"x30 ~ {' + '.join(frame.columns[:30])}"
    assert np.isfinite(naismith.fit(formula, frame).evidence().log_evidence)


def test_the_evidence_is_that_of_the_documented_prior():
    frame = line(15).eval("z = z + 3 * x + 50")
    x, (centre, s) = frame[["x", "z"]] - frame[["x", "z"]].mean(), frame["y"].agg(["mean", "std"])
    covariance = (2.5 * s) ** 2 * (1 + x @ np.linalg.inv(x.cov()) @ x.T.to_numpy()) + np.eye(15)
    exact = stats.multivariate_normal(np.full(15, centre), covariance).logpdf(frame["y"])
    fit = naismith.fit("y ~ x + z", frame, priors={"sigma": 1})
    assert fit.evidence().log_evidence == pytest.approx(exact)


def test_a_stated_prior_keeps_its_meaning_beside_defaults():
    frame = line().eval("z = z + 3 * x")
    model, own = build("y ~ x + z", frame, priors={"slopes": {"x": "normal(7, 0.5)"}})
    gridded = varied_model(model, own, Change("slopes.z.sd", 0.01))
    for found, name, expected in (model, "x", (7, 0.5)), (gridded, "z", (0, 0.01)):
        draws = found.named(found.prior_draws(4000, np.random.default_rng(0)))[name]
        assert stats.kstest(draws, stats.norm(*expected).cdf).pvalue > 0.001
