"""Autoregressions against their covariance matrices."""

import numpy as np
import pytest
from support.dense import FIXED, assert_matches, same
from support.models import build, line

import naismith


def autoregression(times, sd, rho):
    return sd**2 * rho ** np.abs(np.subtract.outer(*[np.asarray(times)] * 2))


@pytest.mark.parametrize("rho", [0.8, -0.6])
def test_series_with_gaps_and_repeats_forecast_and_interpolated(rho):
    times = np.random.default_rng(1).choice([1, 2, 3, 4, 7, 8, 10, 15, 16], 30)
    frame = line(36).assign(t=[*times, 5, 12, 17, 22, -1, 3], g=[*"ab" * 17, "a", "new"])
    priors = FIXED | {"ar1.sd": 1.3, "ar1.rho": rho}
    fit = naismith.fit("y ~ x + ar1(t, by=g)", frame[:30], priors=priors)
    assert_matches(fit, frame, autoregression(frame["t"], 1.3, rho) * same(frame["g"]), 30)


def test_a_series_beside_slopes_and_a_gaussian_process():
    frame = line(34).assign(t=np.arange(34) // 2, g=np.arange(34) % 3)
    priors = {"ar1.sd": 1.3, "ar1.rho": 0.5, "sd(x | g)": 0.6, "gp.sd": 0.9, "gp.range": 0.8}
    fit = naismith.fit("y ~ x + ar1(t) + (0 + x | g) + gp(z)", frame[:30], priors=FIXED | priors)
    x, z = frame["x"].to_numpy(), frame["z"].to_numpy()
    covariance = autoregression(frame["t"], 1.3, 0.5) + 0.36 * np.outer(x, x) * same(frame["g"])
    assert_matches(fit, frame, covariance + autoregression(z, 0.9, np.exp(-1 / 0.8)), 30)


def test_the_default_lets_a_patchy_series_alternate():
    times = np.sort(np.random.default_rng(2).choice(150, 55, replace=False))
    covariance = autoregression(times, 2, -0.85) + 0.1 * np.eye(55)
    y = np.linalg.cholesky(covariance) @ np.random.default_rng(3).standard_normal(55)
    assert np.median(np.diff(times)) > 1
    found = naismith.fit("y ~ ar1(t)", {"t": times, "y": y}).summary().loc["ar1.rho"]
    assert found["lower"] < -0.85 < found["upper"] < 0


def test_series_of_one_time_each_are_refused():
    with pytest.raises(naismith.InputError, match="several different times"):
        build("y ~ ar1(t, by=t)", line().assign(t=np.arange(30) % 6))


def test_a_correlation_within_rounding_of_one_has_no_density():
    (term,) = build("y ~ ar1(t)", line().assign(t=range(30)))[0].terms
    log_determinant = term.precision(np.ones(3), np.array([-1 + 3e-16, 1 - 1e-9, 1 - 1e-15]))[1]
    assert np.isfinite(log_determinant).tolist() == [False, True, False]
