"""Each family's density, tails, gradient, mean and simulation, against SciPy."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from support.laws import WITHOUT_TAILS, law_of, left_side, theta_of
from support.models import build

from naismith.config.families import FAMILIES

X = np.array([-1, -0.6, 0.1, 0.5, 1, 1.3])
LINKED = [(f, link) for f in ("binomial", "ordinal", "beta") for link in ("probit", "cloglog")]
CASES = [(family, None) for family in FAMILIES] + LINKED
PARAMETERS = st.floats(-1.5, 1.5), st.floats(0.2, 2.5), st.floats(0.01, 0.95)


def values_of(family):
    own = {
        "bernoulli": [0, 1, 1, 0, 1, 0],
        "beta": [1e-4, 0.2, 0.4, 0.5, 0.9, 0.999],
        **dict.fromkeys(["ordinal", "categorical"], (0, 2, 1, 1, 2, 0)),
        **dict.fromkeys(["lognormal", "gamma", "weibull"], (0.01, 1, 3, 7, 12, 2)),
    }
    return np.array(own.get(family, [0, 1, 3, 7, 12, 2]), float)


@cache
def family_model(family, link=None):
    frame = pd.DataFrame({"x": X, "y": values_of(family)})
    return build(f"{left_side(family)} ~ x", frame, family=family, link=link)[0]


def arguments(model, family, eta, first=2.0, second=0.3):
    theta = theta_of(family, first, second)[: len(model.family.parameters)]
    shapes = [
        eta.shape if p in model.family.modelled else (len(eta), 1) for p in model.family.parameters
    ]
    return model.design.response, eta, *map(np.full, shapes, theta)


def slopes(log_density, eta):
    return (log_density(eta + 1e-5) - log_density(eta - 1e-5)) / 2e-5


@pytest.mark.parametrize(("family", "link"), CASES)
@settings(max_examples=15)
@given(*PARAMETERS)
def test_a_family_agrees_with_scipy(family, link, slope, first, second):
    model, y, eta = family_model(family, link), values_of(family), slope * X
    at = arguments(model, family, eta[None], first, second)

    def law(eta):
        return law_of(family, eta, first, second, link or "logit")

    assert np.allclose(model.family.log_likelihood(*at), law(eta).log_density(y))
    assert np.allclose(model.family.cdf(*at), law(eta).cdf(y))
    expected = slopes(lambda eta: law(eta).log_density(y), eta)
    assert np.allclose(model.family.gradient(*at), expected, rtol=1e-4, atol=1e-4)
    if family != "cauchy":
        assert np.allclose(model.family.mean(*at), law(eta).mean())


@pytest.mark.parametrize("family", FAMILIES)
def test_the_compiled_sum_is_that_of_the_rows(family):
    model = family_model(family)
    states = model.prior_draws(200, np.random.default_rng(0))
    rows = model.pointwise(states).sum(axis=1)
    assert (is_fair := rows > -1e4).sum() > 20
    assert np.allclose(model.log_likelihood(states)[is_fair], rows[is_fair])


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - set(WITHOUT_TAILS)))
@settings(max_examples=10)
@given(*PARAMETERS)
def test_censored_truncated_and_weighted_rows_agree_with_scipy(family, slope, first, second):
    y = np.array([2, 3, 4, 5, 6, 3]) / (10 if family == "beta" else 1)
    step, weights = y[1] - y[0], np.array([1, 2, 3, 1, 2, 5])
    rows = {"x": X, "y": y, "c": [-1, 0, 1, 2, 1, 0], "top": y + 2 * step, "w": weights}
    left = left_side(family, "weights(w)", "cens(c, top)", f"trunc({step}, {9 * step})")
    model = build(f"{left} ~ x", rows, family=family)[0]
    law = law_of(family, slope * X, first, second)

    def mass(lower, upper):
        from_above = np.exp(law.logsf(lower)) - np.exp(law.logsf(upper))
        return np.where(law.cdf(lower) > 0.5, from_above, law.cdf(upper) - law.cdf(lower))

    floor, ceiling = step - model.family.is_discrete + 0 * y, 9 * step + 0 * y
    each = [mass(floor, y), np.exp(law.log_density(y)), mass(y, ceiling), mass(y, y + 2 * step)]
    with np.errstate(all="ignore"):
        expected = weights * np.log(np.choose(np.add(rows["c"], 1), each) / mass(floor, ceiling))
    found = model.family.log_likelihood(*arguments(model, family, slope * X[None], first, second))
    is_known = np.isfinite(expected)  # where SciPy's own tails have not run out
    assert np.isfinite(found).all()
    assert np.allclose(found[0, is_known], expected[is_known], rtol=1e-6)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "binomial"])
@settings(max_examples=10)
@given(*PARAMETERS)
def test_counts_without_their_zeros_agree_with_scipy(family, slope, first, second):
    y, eta = np.array([1, 1, 3, 7, 12, 2]), 3 * slope * X
    model = build(f"{left_side(family, 'trunc(lb = 1)')} ~ x", {"x": X, "y": y}, family=family)[0]

    def expected(eta):
        law = law_of(family, eta, first, second)
        return law.log_density(y) - law.logsf(0 * y)

    at = arguments(model, family, eta[None], first, second)
    assert np.allclose(model.family.log_likelihood(*at), expected(eta))
    assert np.allclose(model.family.gradient(*at), slopes(expected, eta), atol=1e-4)


@pytest.mark.parametrize("family", ["negative_binomial", "gamma", "beta", "student_t"])
def test_the_gradient_of_a_censored_truncated_row_is_its_slope(family):
    y = np.array([2, 3, 4, 5, 6, 3]) / (10 if family == "beta" else 1)
    rows = {"x": X, "y": y, "c": [-1, 0, 1, 2, 1, 0], "top": y + y[0]}
    model = build(f"y | cens(c, top) + trunc(lb = {y[0] / 2}) ~ x", rows, family=family)[0]
    expected = slopes(
        lambda eta: model.family.log_likelihood(*arguments(model, family, eta)), X[None]
    )
    assert np.allclose(
        model.family.gradient(*arguments(model, family, X[None])), expected, atol=1e-5
    )


@pytest.mark.parametrize(
    ("family", "y", "expected"),
    [
        ("normal", 200.0, stats.norm.logsf(100)),
        ("weibull", 100.0, -1e4),
        ("gamma", 1000.0, -2000 + np.log(2001)),
        ("negative_binomial", 999.0, 1000 * np.log(1 / 3) + np.log(1 + 1000 * 2 / 3)),
    ],
)
def test_a_far_tail_stays_accurate(family, y, expected):
    model = family_model(family)
    above = model.family.tails(np.full(6, y), *arguments(model, family, np.zeros((1, 6))))[1]
    assert np.allclose(above, expected, rtol=1e-10)


@pytest.mark.parametrize("family", FAMILIES)
def test_simulation_follows_the_density(family):
    model, law = family_model(family), law_of(family, X)
    at = arguments(model, family, np.tile(X, (20_000, 1)))
    found = model.family.simulate(np.random.default_rng(1), *at)
    for level in (0.1, 0.5, 0.9):
        point = law.ppf(level)
        assert np.allclose((found <= point).mean(axis=0), law.cdf(point), atol=0.015)


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"categorical"}))
@pytest.mark.parametrize("variance", [0.05, 1.0])
def test_averaging_over_the_linear_predictor_matches_quadrature(family, variance):
    model, y, z = family_model(family), values_of(family), np.linspace(-12, 12, 1201)
    response, eta, *theta = arguments(model, family, X[None])
    log_mass, cdf = model.family.marginal_predictive(response, eta, variance + 0 * eta, *theta)
    with np.errstate(all="ignore"):
        law, each = law_of(family, (X + z[:, None] * variance**0.5).ravel()), np.tile(y, len(z))
        mass, below = (
            integrate.trapezoid(values.reshape(len(z), -1).T * stats.norm.pdf(z), z)
            for values in (np.exp(law.log_density(each)), law.cdf(each))
        )
    assert np.allclose(log_mass, np.log(mass), atol=0.005)
    assert np.allclose(cdf, below, atol=0.01)


@given(st.floats(0, 9), st.floats(-9, 1), st.floats(0, 12))
def test_a_blurred_t_matches_quadrature_however_narrow_it_is(log_nu, log_sigma, residual):
    nu, sigma, one = np.exp(log_nu), np.exp(log_sigma), np.ones((1, 1))
    model = family_model("student_t")
    found = model.family.marginal_predictive(
        model.design.take([0]).with_values(np.array([residual])).response,
        0 * one,
        one,
        sigma * one,
        nu * one,
    )
    errors = np.union1d(sigma * np.sinh(np.linspace(-20, 20, 8001)), np.linspace(-30, 30, 6001))
    density = stats.t.pdf(errors, nu, 0, sigma) * stats.norm.pdf(residual - errors)
    assert found[0].item() == pytest.approx(np.log(integrate.trapezoid(density, errors)), abs=0.01)
