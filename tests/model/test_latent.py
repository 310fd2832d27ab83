"""Each latent term against its covariance matrix, written out densely."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from support.models import assert_moments, build, grid_map, line, on_grid

import naismith
from naismith.analysis.latent import correlations
from naismith.model.terms import process

FIXED = {"intercept": "normal(0, 2)", "slopes": "normal(0, 2)", "sigma": 0.7}
KERNELS = {
    "exponential": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
    "gaussian": lambda r: np.exp(-(r**2) / 2),
}


def fixed_part(frame):
    return 4 * (1 + np.outer(frame["x"], frame["x"]))


def assert_gaussian(fit, frame, covariance):
    """The evidence and leave-one-out densities of a multivariate Normal."""
    y, total = frame["y"].to_numpy(), fixed_part(frame) + covariance + 0.49 * np.eye(len(frame))
    exact = stats.multivariate_normal(cov=total).logpdf(y)
    assert fit.evidence().log_evidence == pytest.approx(exact, abs=1e-4)
    precision = np.linalg.inv(total)
    left_out = stats.norm.logpdf(precision @ y / np.diag(precision), 0, np.diag(precision) ** -0.5)
    assert np.allclose(fit.loo().pointwise["elpd_loo"], left_out, atol=0.1)


def same(column):
    return np.equal.outer(*[np.asarray(column)] * 2)


def test_crossed_and_nested_groups():
    frame = line(36).assign(a=np.arange(36) % 3, b=np.arange(36) // 18, c=np.arange(36) % 5)
    priors = FIXED | {"sd(a)": 0.5, "sd(a:b)": 1.5, "sd(c)": 2}
    fit = naismith.fit("y ~ x + (1 | a/b) + (1 | c)", frame, priors=priors)
    a, b, c = (same(frame[name]) for name in "abc")
    assert_gaussian(fit, frame, 0.25 * a + 2.25 * (a & b) + 4 * c)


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
    signal = fixed_part(frame) + field
    weights = np.linalg.solve(signal[:25, :25] + 0.49 * np.eye(25), signal[:25, 25:])
    sd = np.diag(signal[25:, 25:] - signal[25:, :25] @ weights) ** 0.5
    found = fit.predict(frame[25:])
    assert np.allclose(found["mean"], frame["y"][:25] @ weights, atol=0.1 * sd.min())
    assert np.allclose(found["sd"], sd, rtol=0.05)


def test_the_field_at_the_fitted_sites():
    frame = line(20).sort_values("z")
    priors = {"sigma": 0.7, "gp.sd": 1.3, "gp.range": 0.8}
    found = naismith.fit("y ~ 0 + gp(z)", frame, priors=priors).latent()
    field = 1.69 * np.exp(-cdist(frame[["z"]], frame[["z"]]) / 0.8)
    weights = np.linalg.solve(field + 0.49 * np.eye(20), field)
    assert np.allclose(found["mean"], frame["y"] @ weights, atol=0.05)
    assert np.allclose(found["sd"], np.diag(field - field @ weights) ** 0.5, rtol=0.07)


@pytest.mark.parametrize("kind", ["proper", "icar", "bym2"])
def test_areas_with_an_island_and_an_area_without_data(tmp_path, kind):
    adjacency = np.pad(grid_map(tmp_path / "edges.csv", 4), (0, 1))
    degrees = np.diag(np.maximum(adjacency.sum(axis=0), 1))
    intrinsic = np.linalg.pinv(degrees - adjacency)
    intrinsic[:16, :16] /= stats.gmean(np.diag(intrinsic)[:16])
    covariance, priors = {
        "proper": (np.linalg.inv(degrees - 0.8 * adjacency), {"car.rho": 0.8}),
        "icar": (intrinsic, {}),
        "bym2": (0.3 * intrinsic + 0.7 * np.eye(17), {"car.mixing": 0.3}),
    }[kind]
    frame, keys = line(16).assign(area=range(1, 17)), {"neighbors": tmp_path / "edges.csv"}
    priors |= FIXED | {"car.sd": 1.5}
    fit = naismith.fit(f"y ~ x + car(area, kind='{kind}')", frame, priors=priors, **keys)
    covariance = 2.25 * covariance
    assert_gaussian(fit, frame, covariance[1:, 1:])
    total = fixed_part(frame) + covariance[1:, 1:] + 0.49 * np.eye(16)
    expected = covariance[0, 1:] @ np.linalg.solve(total, frame["y"])
    assert fit.latent().set_index("category").loc["0", "mean"] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("sd", [0.0, 8.0])
def test_a_group_sd_near_zero_or_large_against_quadrature(sd):
    rng, groups = np.random.default_rng(2), np.arange(40) % 8
    frame = line(40).assign(g=groups, y=sd * rng.normal(size=8)[groups] + rng.normal(0, 0.7, 40))
    fit = naismith.fit("y ~ x + (1 | g)", frame, priors=FIXED | {"sd(g)": "half_normal(5)"})

    def density(tau):
        rest = fixed_part(frame) + 0.49 * np.eye(40)
        each = [
            stats.multivariate_normal(cov=rest + t**2 * same(groups)).logpdf(frame["y"])
            for t in tau
        ]
        return each + stats.halfnorm.logpdf(tau, 0, 5)

    log_evidence, moments = on_grid(density, tau=(np.arange(500) + 0.5) * (0.003 + sd / 150))
    assert_moments(fit, {"sd(g)": moments["tau"]})
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.03)


def test_a_new_group_is_predicted_from_the_population():
    frame = line(20).assign(g=list("abcd") * 5)
    priors = {"intercept": 1, "sigma": 0.6, "sd(g)": 0.8}
    fit = naismith.fit("y ~ 1 + (1 | g)", frame, priors=priors)
    found = fit.predict(pd.DataFrame({"g": ["new"]})).iloc[0]
    assert np.allclose(found[["mean", "lower", "upper"]], [1, 1 - 1.96, 1 + 1.96], atol=0.03)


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


def test_counts_past_the_limit_on_sites_are_refused():
    with pytest.raises(naismith.InputError, match=r"1,200 sites.*1,000 otherwise"):
        naismith.fit("y ~ gp(x, z)", line(1200).assign(y=np.arange(1200) % 4), family="poisson")


def test_distances_on_the_globe_are_chords_in_km():
    frame = pd.DataFrame({"lon": [0, 0, 180], "lat": [0, 90, 0], "y": [1.0, 2, 4]})
    (term,) = build("y ~ gp(lon, lat, lonlat=True)", frame)[0].terms
    assert np.allclose(np.sort(term.distances[0]), [0, 6371 * 2**0.5, 2 * 6371], rtol=1e-5)


def test_rows_of_a_nested_level_share_the_outer_one_too():
    frame = line(24).assign(a=np.arange(24) % 3, b=np.arange(24) // 12)
    fit = naismith.fit("y ~ (1 | a/b)", frame, priors={"sigma": 1, "sd(a)": 2, "sd(a:b)": 1})
    found = correlations(fit._posterior).groupby("term")["value"].mean()
    assert np.allclose(found[["a", "a:b"]], [4 / 6, 5 / 6])


def test_a_mean_that_a_few_draws_would_decide_is_withheld():
    frame = pd.DataFrame({"y": [1, 0, 30, 25, 5, 7, 80, 95], "g": list("aabbccdd")})
    found = naismith.fit("y ~ (1 | g)", frame, family="poisson").predict({"g": ["a", "new"]})
    assert found["mean"].isna().tolist() == [False, True] and found["median"].notna().all()
