"""Posteriors and evidence against quadrature and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support.models import assert_moments, example, line, on_grid

import naismith

SAMPLERS = ["auto", "gibbs", "metropolis"]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(("family", "nu"), [("normal", 1e9), ("cauchy", 1), ("student_t", 4)])
def test_a_location_and_a_scale(family, nu, sampler):
    y = example("t50")["y"][:20].to_numpy()
    priors = {"intercept": "normal(0, 1)", "sigma": "normal(1, 1)"}
    priors |= {"nu": nu} if family == "student_t" else {}
    fit = naismith.fit("y ~ 1", {"y": y}, family=family, priors=priors, samplers=sampler)

    def density(Intercept, sigma):
        prior = stats.norm.logpdf(Intercept) + stats.truncnorm.logpdf(sigma, -1, np.inf, 1)
        return prior + stats.t.logpdf(y[:, None, None], nu, Intercept, sigma).sum(axis=0)

    axes = {"Intercept": np.linspace(-4, 3, 300), "sigma": np.linspace(0.005, 5, 300)}
    log_evidence, moments = on_grid(density, **axes)
    assert_moments(fit, moments)
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.03)
    assert fit.evidence().error < 0.01


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_discrete_tail_weight(sampler):
    y, priors = example("t50")["y"].to_numpy(), {"sigma": 1, "nu": "discrete_gamma(2, 0.1, 60)"}
    fit = naismith.fit("y ~ 0", {"y": y}, family="student_t", priors=priors, samplers=sampler)
    log_evidence, moments = on_grid(
        lambda nu: (
            special.log_softmax(np.log(nu) - 0.1 * nu) + stats.t.logpdf(y[:, None], nu).sum(0)
        ),
        nu=np.arange(1, 61),
    )
    assert_moments(fit, moments)
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.03)


@pytest.mark.parametrize("sampler", ["auto", "metropolis"])
def test_the_negative_binomial(sampler):
    y, days = np.array([0, 7, 2, 0, 15, 3, 1, 40, 5, 2]), np.arange(1, 11)
    priors = {"intercept": "normal(0, 2)", "dispersion": "gamma(2, 1)"}
    keys = {"family": "negative_binomial", "priors": priors, "samplers": sampler}
    fit = naismith.fit("y ~ offset(log(days))", {"y": y, "days": days}, **keys)

    def density(Intercept, dispersion):
        chance = dispersion / (dispersion + np.exp(Intercept) * days[:, None, None])
        prior = stats.norm.logpdf(Intercept, 0, 2) + stats.gamma.logpdf(dispersion, 2)
        return prior + stats.nbinom.logpmf(y[:, None, None], dispersion, chance).sum(axis=0)

    axes = {"Intercept": np.linspace(-2, 4, 300), "dispersion": np.linspace(0.01, 6, 300)}
    log_evidence, moments = on_grid(density, **axes)
    assert_moments(fit, moments)
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.03)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_complete_separation_under_a_proper_prior(sampler):
    x = np.array([-2, -1, -0.5, 0.5, 1, 3])
    priors = {"intercept": "normal(0, 2)", "slopes": "normal(0, 2)"}
    fit = naismith.fit("y ~ x", {"x": x, "y": x > 0}, priors=priors, samplers=sampler)
    log_evidence, moments = on_grid(
        lambda Intercept, **slope: (
            stats.norm.logpdf([Intercept, slope["x"]], 0, 2).sum(axis=0)
            + sum(special.log_expit(np.sign(v) * (Intercept + v * slope["x"])) for v in x)
        ),
        Intercept=np.linspace(-8, 8, 200),
        x=np.linspace(-4, 12, 200),
    )
    assert_moments(fit, moments)
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.03)


def test_a_joint_normal_prior_and_a_contrast():
    frame, mean, cov = (
        line(8),
        np.array([1, -1, 0.5]),
        np.array([[2, 1, 0], [1, 1, 0.3], [0, 0.3, 1]]),
    )
    priors = {"coefficients": {"mean": mean.tolist(), "cov": cov.tolist()}, "sigma": 2}
    fit = naismith.fit("y ~ x + z", frame, priors=priors, contrasts={"gap": "x - 2 * z"})
    x = np.column_stack([np.ones(8), frame[["x", "z"]]])
    variance = np.linalg.inv(x.T @ x / 4 + np.linalg.inv(cov))
    centre = variance @ (x.T @ frame["y"] / 4 + np.linalg.solve(cov, mean))
    weights = dict(
        zip(["Intercept", "x", "z", "gap"], [*np.eye(3), np.array([0, 1, -2])], strict=True)
    )
    assert_moments(fit, {k: (w @ centre, (w @ variance @ w) ** 0.5) for k, w in weights.items()})
    exact = stats.multivariate_normal(x @ mean, x @ cov @ x.T + 4 * np.eye(8)).logpdf(frame["y"])
    assert fit.evidence().log_evidence == pytest.approx(exact)


def test_factors_and_interactions_under_reference_priors_are_least_squares():
    import statsmodels.formula.api as smf

    frame = line(60).assign(g=list("abc") * 20)
    priors = {"intercept": "flat", "slopes": "flat", "sigma2": "reciprocal"}
    fit, ols = naismith.fit("y ~ x * g", frame, priors=priors), smf.ols("y ~ x * g", frame).fit()
    assert_moments(
        fit, {k: (ols.params[k], ols.bse[k] * (54 / 52) ** 0.5) for k in ols.params.index}
    )
    exact = ols.get_prediction(frame[:3]).summary_frame()[["mean", "obs_ci_lower", "obs_ci_upper"]]
    assert np.allclose(fit.predict(frame[:3])[["mean", "lower", "upper"]], exact, atol=0.06)
    with pytest.raises(naismith.InputError, match=r"improper prior.*slopes: flat"):
        fit.evidence()


def test_the_bayes_factors_of_the_case_studies():
    def log_evidence(y, family, **priors):
        return naismith.fit("y ~ 1", {"y": y}, family=family, priors=priors).evidence().log_evidence

    y = [21, 22, 23, 28, 30]
    point, *free = (
        log_evidence(y, "normal", sigma=3, intercept=prior)
        for prior in (25, "normal(25, 10)", "normal(25, 100)")
    )
    assert np.allclose(np.exp(point - np.array(free)), [7.4387, 73.719], rtol=1e-4)
    point, free = (log_evidence([0] * 10, "poisson", rate=rate) for rate in (1, "gamma(1, 1)"))
    assert np.exp(point - free) == pytest.approx(11 * np.exp(-10), rel=1e-4)


@pytest.mark.parametrize("family", ["normal", "student_t"])
@pytest.mark.parametrize(("unit", "origin"), [(1e-8, 0), (1e8, 0), (3, 1e4)])
def test_units_and_origins_change_nothing_under_default_priors(family, unit, origin):
    frame = example("hills")
    moved = frame.assign(time=frame["time"] * unit + origin, climb=frame["climb"] / unit - origin)
    fits = [naismith.fit("time ~ dist + climb", data, family=family) for data in (frame, moved)]
    factors, summary = pd.Series({"dist": unit, "climb": unit**2, "sigma": unit}), fits[0].summary()
    assert_moments(
        fits[1], {k: tuple(f * summary.loc[k, ["mean", "sd"]]) for k, f in factors.items()}
    )
    before, after = ([fit.evidence().log_evidence, fit.loo().elpd] for fit in fits)
    assert np.allclose(np.subtract(before, after), 35 * np.log(unit), rtol=0, atol=[0.04, 0.3])
    assert len({frozenset(fit.outliers().query("outlier")["row"]) for fit in fits}) == 1


def test_values_that_agree_by_chance_keep_their_known_errors():
    fit = naismith.fit("y ~ 1", {"y": [0.3, 0.32, 0.29], "se": [0.2] * 3}, se="se")
    assert fit.summary().loc["Intercept", "sd"] == pytest.approx(0.2 / 3**0.5, rel=0.06)


def test_the_exposures_units_change_no_rate_without_an_intercept():
    frame = pd.DataFrame({"k": [1, 3, 0, 2], "g": list("aabb"), "e": [1e6, 2e6, 1e6, 3e6]})
    people, millions = (
        naismith.fit("k ~ 0 + g + offset(log(e))", data, family="poisson").predict(data)["mean"]
        for data in (frame, frame.eval("e = e / 1e6"))
    )
    assert np.allclose(people, millions, rtol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_bounded_slopes_of_nearly_equal_predictors(seed):
    """Least squares makes one slope far below zero, and the other cancels it."""
    rng = np.random.default_rng(seed)
    x, noise = rng.standard_normal((2, 400))
    z, y = x + 1e-4 * noise, rng.poisson(np.exp(0.2 * x))
    priors = {"intercept": 0, "slopes": "lognormal(0, 5)"}
    fit = naismith.fit("y ~ x + z", {"x": x, "z": z, "y": y}, family="poisson", priors=priors)
    total = sum(fit.to_datatree()["posterior"][name].to_numpy() for name in "xz")
    axis = np.linspace(1e-3, 0.5, 2000)
    # The density of a sum of two lognormals, by quadrature over the logit of the first's share.
    share = special.expit(np.linspace(-40, 40, 801))[:, None]
    law = stats.lognorm(5)
    prior = (law.pdf(axis * share) * law.pdf(axis * share[::-1]) * axis * share * share[::-1]).sum(
        0
    )
    heights = stats.poisson.logpmf(y, np.exp(np.outer(axis, x))).sum(axis=1) + np.log(prior)
    mean, sd = on_grid(lambda total: heights, total=axis)[1]["total"]
    assert abs(total.mean() - mean) < 0.08 * sd
