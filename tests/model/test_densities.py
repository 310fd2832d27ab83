import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats
from support.models import build, line

from naismith.config.priors import parse_prior
from naismith.model.priors import Prior

PRIORS = {
    "normal(1, 2)": stats.norm(1, 2),
    "student_t(3, 1, 2)": stats.t(3, 1, 2),
    "cauchy(1, 2)": stats.cauchy(1, 2),
    "half_normal(2)": stats.halfnorm(0, 2),
    "half_student_t(1, 2)": stats.halfcauchy(0, 2),
    "half_cauchy(2)": stats.halfcauchy(0, 2),
    "exponential(2)": stats.expon(0, 0.5),
    "gamma(3, 2)": stats.gamma(3, 0, 0.5),
    "inverse_gamma(3, 2)": stats.invgamma(3, 0, 2),
    "lognormal(1, 2)": stats.lognorm(2, 0, np.e),
    "beta(2, 3)": stats.beta(2, 3),
    "uniform(-1, 3)": stats.uniform(-1, 4),
}


@pytest.mark.parametrize("floor", [-np.inf, 0.3])
@pytest.mark.parametrize("written", PRIORS)
def test_a_prior_is_scipys_density_renormalised_on_its_range(written, floor):
    prior, law, points = Prior(parse_prior(written), floor), PRIORS[written], np.array([0.4, 0.9])
    assert np.allclose(prior.log_density(points), law.logpdf(points) - law.logsf(floor))
    assert np.allclose(law.sf(prior.quantile(points)) / law.sf(floor), 1 - points)


def test_the_default_priors_are_the_documented_ones():
    frame = line()
    model, (sx, sy) = build("y ~ x", frame, family="student_t")[0], frame[["x", "y"]].std()
    found = {p.name: (p.prior.spec.values, p.prior.lower) for p in model.parameters}
    assert np.allclose(found["Intercept"][0], (frame["y"].mean(), 2.5 * sy))
    assert np.allclose(found["x"][0], (0, 2.5 * sy / sx))
    assert np.allclose(found["sigma"][0], (np.log(sy) - 1, 2.5))
    assert found["nu"] == ((2, 0.1), 1)


LAWS = {
    "normal": lambda eta, a, b: stats.norm(eta, a),
    "student_t": lambda eta, a, b: stats.t(b, eta, a),
    "cauchy": lambda eta, a, b: stats.cauchy(eta, a),
    "bernoulli": lambda eta, a, b: stats.bernoulli(special.expit(eta)),
    "binomial": lambda eta, a, b: stats.binom(60, special.expit(eta)),
    "poisson": lambda eta, a, b: stats.poisson(np.exp(eta)),
    "negative_binomial": lambda eta, a, b: stats.nbinom(a, a / (a + np.exp(eta))),
}


def family_model(family):
    y = [0, 1, 1, 0, 1] if family == "bernoulli" else [0, 1, 3, 12, 50]
    formula = "prop(y, 60) ~ 0 + x" if family == "binomial" else "y ~ 0 + x"
    return build(formula, pd.DataFrame({"x": [-1, 0.1, 0.5, 1, 2], "y": y}), family=family)[0]


def log_density(law, y):
    return (law.logpmf if hasattr(law.dist, "pmf") else law.logpdf)(y)


@pytest.mark.parametrize("family", LAWS)
@given(st.floats(-4, 4), st.floats(0.05, 50), st.floats(1.01, 200))
def test_a_family_agrees_with_scipy(family, slope, first, second):
    model, second = family_model(family), 1.0 if family == "cauchy" else second
    state = np.array([[slope, first, second][: len(model.parameters)]])
    y, eta = model.design.y, model.eta(state)
    law, above, below = (LAWS[family](eta[0] + h, first, second) for h in (0, 1e-5, -1e-5))
    assert np.allclose(model.pointwise(state), log_density(law, y))
    assert np.allclose(model.log_likelihood(state), log_density(law, y).sum())
    assert np.allclose(model.family.cdf(*model.at(state)), law.cdf(y))
    slopes = (log_density(above, y) - log_density(below, y)) / 2e-5
    assert np.allclose(model.family.gradient(*model.at(state)), slopes, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("family", LAWS)
def test_simulation_follows_the_density(family):
    model, second = family_model(family), 1.0 if family == "cauchy" else 4.0
    states = np.tile([0.7, 2.0, second][: len(model.parameters)], (20_000, 1))
    found = model.family.simulate(np.random.default_rng(1), *model.at(states))[:, -1]
    law = LAWS[family](1.4, 2.0, second)
    points = law.ppf([0.1, 0.5, 0.9])
    assert np.allclose((found[:, None] <= points).mean(axis=0), law.cdf(points), atol=0.015)


@pytest.mark.parametrize("family", LAWS)
@pytest.mark.parametrize("variance", [0.05, 1.0])
def test_averaging_over_the_linear_predictor_matches_quadrature(family, variance):
    model, second = family_model(family), 1.0 if family == "cauchy" else 4.0
    response, eta, *theta = model.at(np.array([[1.0, 2.0, second][: len(model.parameters)]]))
    log_mass, cdf = model.family.marginal_predictive(
        response, eta, np.full(eta.shape, variance), *theta
    )
    y = response.values
    z = np.linspace(-25, 25, 20_001)[:, None]
    law = LAWS[family](np.clip(eta + z * variance**0.5, -30, 30), 2.0, second)
    mass = integrate.trapezoid(np.exp(log_density(law, y)) * stats.norm.pdf(z), z, axis=0)
    assert np.allclose(log_mass, np.log(mass), atol=0.005)
    assert np.allclose(
        cdf, integrate.trapezoid(law.cdf(y) * stats.norm.pdf(z), z, axis=0), atol=0.03
    )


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
