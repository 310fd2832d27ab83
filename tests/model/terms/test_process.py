"""Gaussian processes against their covariance matrix, written out densely."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from support.dense import FIXED, assert_gaussian, assert_predicts
from support.models import build, line

import naismith
from naismith.model.terms import process

KERNELS = {
    "exponential": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
    "gaussian": lambda r: np.exp(-(r**2) / 2),
}


@pytest.mark.parametrize("kernel", KERNELS)
def test_kriging_with_repeated_and_nearly_repeated_sites(kernel):
    frame = line(30).assign(east=np.arange(30) % 7 / 3)
    frame.loc[[1, 2], ["east", "z"]] = frame.loc[0, ["east", "z"]].to_numpy() + np.array(
        [[0], [1e-9]]
    )
    priors, formula = (
        FIXED | {"gp.sd": 1.3, "gp.range": 0.8},
        f"y ~ x + gp(east, z, kernel='{kernel}')",
    )
    fit = naismith.fit(formula, frame[:25], priors=priors)
    field = 1.69 * KERNELS[kernel](cdist(*[frame[["east", "z"]]] * 2) / 0.8)
    assert_gaussian(fit, frame[:25], field[:25, :25])
    assert_predicts(fit, frame, field, 25)


def test_the_field_at_the_fitted_sites():
    frame = line(20).sort_values("z")
    priors = {"sigma": 0.7, "gp.sd": 1.3, "gp.range": 0.8}
    found = naismith.fit("y ~ 0 + gp(z)", frame, priors=priors).latent()
    field = 1.69 * np.exp(-cdist(frame[["z"]], frame[["z"]]) / 0.8)
    weights = np.linalg.solve(field + 0.49 * np.eye(20), field)
    assert np.allclose(found["mean"], frame["y"] @ weights, atol=0.05)
    assert np.allclose(found["sd"], np.diag(field - field @ weights) ** 0.5, rtol=0.07)


def test_vecchia_agrees_with_the_exact_likelihood(monkeypatch):
    rng = np.random.default_rng(3)
    sites = rng.random((260, 2))
    field = np.linalg.cholesky(np.exp(-cdist(sites, sites) / 0.2)) @ rng.standard_normal(260)
    frame = pd.DataFrame(sites, columns=["a", "b"]).assign(y=field + rng.normal(0, 0.5, 260))
    fits = []
    for limit in (2000, 10):
        monkeypatch.setattr(process, "MAX_EXACT_SITES", limit)
        fit = naismith.fit("y ~ gp(a, b)", frame[:250], target_ess=2000)
        fits.append((fit.summary(), fit.predict(frame[250:]), fit.loo().elpd))
    (exact, exact_new, exact_elpd), (near, near_new, near_elpd) = fits
    assert ((near["median"] - exact["median"]).abs() < 0.25 * exact["sd"]).all()
    assert ((near_new["mean"] - exact_new["mean"]).abs() < 0.25 * exact_new["sd"]).all()
    assert near_elpd == pytest.approx(exact_elpd, abs=2)


@pytest.mark.parametrize(("family", "limit"), [("poisson", 20_000), ("student_t", 1000)])
def test_sites_past_the_limit_are_refused(family, limit):
    frame = pd.DataFrame(np.random.default_rng(0).random((limit + 1, 2)), columns=["e", "n"])
    with pytest.raises(naismith.InputError, match=f"{limit + 1:,} sites. The limit is {limit:,}"):
        naismith.fit("y ~ gp(e, n)", frame.assign(y=np.arange(limit + 1) % 5), family=family)


def test_distances_on_the_globe_are_chords_in_km():
    frame = pd.DataFrame({"lon": [0, 0, 180], "lat": [0, 90, 0], "y": [1.0, 2, 4]})
    (term,) = build("y ~ gp(lon, lat, lonlat=True)", frame)[0].terms
    assert np.allclose(np.sort(term.distances[0]), [0, 6371 * 2**0.5, 2 * 6371], rtol=1e-5)
