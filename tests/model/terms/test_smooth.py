"""Smooths against the covariance that their penalty implies."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline
from support.dense import FIXED, assert_matches
from support.models import build, line

import naismith


def spline_covariance(knots, x, fitted, period=None):
    """The penalty's pseudo-inverse, by brute force, less the line through the fitted rows."""
    heights, ends, free = np.eye(len(knots)), "natural", np.vander(x, 2)
    if period:
        heights, ends, free = np.vstack([heights, heights[:1]]), "periodic", np.vander(x, 1)
        knots = np.append(knots, knots[0] + period)
    spline = CubicSpline(knots, heights, bc_type=ends)
    curvature = spline(np.linspace(knots[0], knots[-1], 200_001), 2)
    basis = spline(x) if period else spline(inside := np.clip(x, knots[0], knots[-1]))
    if not period:
        basis += (x - inside)[:, None] * spline(inside, 1)
    basis -= free @ np.linalg.lstsq(free[fitted], basis[fitted])[0]
    return basis @ np.linalg.pinv(curvature.T @ curvature, 1e-10) @ basis.T


def scaled(covariance, fitted):
    return covariance / np.diag(covariance)[:fitted].mean()


def test_a_smooth_inside_and_past_its_range():
    frame = line(34).assign(x=[*np.arange(30) % 6 / 2, 0.3, 1.8, -1, 4])
    fit = naismith.fit("y ~ x + s(x)", frame[:30], priors=FIXED | {"sd(s(x))": 0.9})
    covariance = spline_covariance(np.arange(6) / 2, frame["x"].to_numpy(), slice(30))
    assert_matches(fit, frame, 0.81 * scaled(covariance, 30), 30)


def test_a_cyclic_smooth_for_each_level():
    frame = line(36).assign(t=[*range(32), 3.5, 40, -2.2, 100], f=list("abb") * 12)
    priors = FIXED | {"sd(s(t))": 0.9}
    fit = naismith.fit("y ~ x + s(t, period=8, by=f)", frame[:32], priors=priors)
    t, covariance = frame["t"].to_numpy(), np.zeros((36, 36))
    for own in (frame["f"].to_numpy() == level for level in "ab"):
        rows = own & (np.arange(36) < 32)
        covariance += np.outer(own, own) * spline_covariance(np.arange(8), t, rows, 8)
    assert_matches(fit, frame, 0.81 * scaled(covariance, 32), 32)


def test_a_smooth_of_dates_is_that_of_their_numbers():
    frame = line(60).assign(t=np.arange(60)).eval("y = y - 2 * x + 2 * sin(t / 8)")
    days = frame.assign(t=pd.date_range("2020-01-06", periods=60, freq="7D"))
    first, second = (naismith.fit("y ~ s(t)", rows).evidence() for rows in (frame, days))
    assert second.log_evidence == pytest.approx(first.log_evidence, abs=0.04)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("s(three)", r"at least 4 distinct values, but there are 3; .* C\(three\)"),
        ("s(x, k=2)", "must be from 3 to the number of distinct values, 30"),
        ("s(x, k=31)", "must be from 3"),
    ],
)
def test_a_basis_that_the_data_cannot_fill_is_refused(term, message):
    with pytest.raises(naismith.InputError, match=message):
        build(f"y ~ {term}", line().assign(three=np.arange(30) % 3))


@pytest.mark.parametrize(("term", "width"), [("s(x, k=3)", 1), ("s(month, bs='cc', k=12)", 10)])
def test_the_sizes_that_mgcv_takes(term, width):
    assert build(f"y ~ {term}", line().assign(month=np.arange(30) % 12))[0].terms[0].width == width
