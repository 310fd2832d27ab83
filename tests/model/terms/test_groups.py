"""Random intercepts and slopes against their covariance matrices."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.dense import FIXED, assert_gaussian, assert_matches, fixed_part, same
from support.models import assert_moments, build, line, on_grid

import naismith
from naismith.analysis.latent import correlations


def test_crossed_and_nested_groups():
    frame = line(36).assign(a=np.arange(36) % 3, b=np.arange(36) // 18, c=np.arange(36) % 5)
    priors = FIXED | {"sd(a)": 0.5, "sd(a:b)": 1.5, "sd(c)": 2}
    fit = naismith.fit("y ~ x + (1 | a/b) + (1 | c)", frame, priors=priors)
    a, b, c = (same(frame[name]) for name in "abc")
    assert_gaussian(fit, frame, 0.25 * a + 2.25 * (a & b) + 4 * c)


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


def test_rows_of_a_nested_level_share_the_outer_one_too():
    frame = line(24).assign(a=np.arange(24) % 3, b=np.arange(24) // 12)
    fit = naismith.fit("y ~ (1 | a/b)", frame, priors={"sigma": 1, "sd(a)": 2, "sd(a:b)": 1})
    found = correlations(fit._posterior).groupby("term")["value"].mean()
    assert np.allclose(found[["a", "a:b"]], [4 / 6, 5 / 6])


def test_a_mean_that_a_few_draws_would_decide_is_withheld():
    frame = pd.DataFrame({"y": [1, 0, 30, 25, 5, 7, 80, 95], "g": list("aabbccdd")})
    found = naismith.fit("y ~ (1 | g)", frame, family="poisson").predict({"g": ["a", "new"]})
    assert found["mean"].isna().tolist() == [False, True] and found["median"].notna().all()


def growth(groups=12, each=6):
    rng, frame = np.random.default_rng(4), line(groups * each)
    g, t = np.divmod(np.arange(len(frame)), each)
    own = rng.normal(0, [[2], [0.8]], (2, groups))[:, g]
    return frame.assign(g=g, t=t, y=frame["y"] + own[0] + own[1] * t)


@pytest.mark.parametrize(
    ("term", "correlation"), [("(z | g)", -0.6), ("(z || g)", 0), ("(1 | g) + (0 + z | g)", 0)]
)
def test_slopes_in_known_and_new_groups(term, correlation):
    frame = line(34).assign(g=[*np.arange(32) % 5, 8, 9]).eval("z = z + 2")
    priors = FIXED | {"sd(g)": 1.2, "sd(z | g)": 0.5} | ({"cor(g)": -0.6} if correlation else {})
    fit = naismith.fit(f"y ~ x + {term}", frame[:30], priors=priors)
    z = np.column_stack([np.full(34, 1.2), 0.5 * frame["z"]])
    assert_matches(
        fit, frame, z @ [[1, correlation], [correlation, 1]] @ z.T * same(frame["g"]), 30
    )


def test_slopes_on_a_factor_crossed_with_an_intercept():
    rows = np.arange(40)
    frame = line(40).assign(g=rows % 4, h=rows % 5, f=np.array(list("abc"))[rows % 3])
    sds = {"sd(f[a] | g)": 0.4, "sd(f[b] | g)": 1.0, "sd(f[c] | g)": 1.6}
    priors = FIXED | sds | {"cor(g)": 0, "sd(h)": 0.5}
    fit = naismith.fit("y ~ x + (0 + f | g) + (1 | h)", frame[:36], priors=priors)
    own = same(frame["g"]) * same(frame["f"]) * np.array([*sds.values()])[rows % 3] ** 2
    assert_matches(fit, frame, own + 0.25 * same(frame["h"]), 36)


@pytest.mark.parametrize(("origin", "unit"), [(2000, 1), (0, 1e14), (-5, 1e-9)])
def test_default_priors_are_free_of_origins_and_units(origin, unit):
    frame = growth()
    first, second = (
        naismith.fit("y ~ t + (t | g)", rows)
        for rows in (frame, frame.assign(t=(frame["t"] + origin) * unit))
    )
    assert second.evidence().log_evidence == pytest.approx(first.evidence().log_evidence, abs=0.04)
    sds = [fit.summary().loc["sd(t | g)", "median"] for fit in (first, second)]
    assert sds[1] * unit == pytest.approx(sds[0], rel=0.03)


def test_uncorrelated_defaults_follow_the_units():
    small, large = (build("y ~ (t || g)", growth().eval(f"t = t * {u}"))[0] for u in (1, 1e14))
    scales = [model.hyperparameters[-1].prior.spec.values[1] for model in (small, large)]
    assert scales[1] * 1e14 == pytest.approx(scales[0])


def test_clear_data_agree_with_restricted_maximum_likelihood():
    from statsmodels.formula.api import mixedlm

    frame = growth(150)
    peer = mixedlm("y ~ t + x", frame, groups="g", re_formula="~t").fit()
    found = naismith.fit("y ~ t + x + (t | g)", frame).summary()
    sds = np.diag(peer.cov_re) ** 0.5
    assert np.allclose(found.loc[["sd(g)", "sd(t | g)"], "median"], sds, rtol=0.02)
    correlation = found.loc["cor(Intercept, t | g)", "median"]
    assert correlation == pytest.approx(peer.cov_re.iloc[0, 1] / sds.prod(), abs=0.02)
    assert found.loc["t", "sd"] == pytest.approx(peer.bse["t"], rel=0.05)


@pytest.mark.parametrize("priors", [{}, {"cor(g)": "lkj(2)"}])
def test_what_is_reported_describes_the_values_and_gives_them_back(priors):
    model, rng = build("y ~ (t + z | g)", growth(), priors=priors)[0], np.random.default_rng(0)
    ((term, values, hyper),) = model.latent(model.prior_draws(5, rng))
    reported = term.reported_parameters(*hyper)
    assert np.allclose(term.from_reported_parameters(*reported), hyper)
    assert np.allclose(term.from_reported_values(term.reported_values(values)), values)
    many = term.prior_draws(rng, *(np.full(4000, own[0]) for own in hyper))
    written = np.array([own.ravel() for own in term.reported_values(many).values()])
    first = np.array(reported)[:, 0]
    assert np.allclose(written.std(axis=1), first[:3], rtol=0.02)
    assert np.allclose(np.corrcoef(written)[np.triu_indices(3, 1)], first[3:], atol=0.02)


@pytest.mark.parametrize("eta", [0.7, 3])
def test_each_correlation_has_the_lkj_margin(eta):
    model = build("y ~ (t + x + z | g)", growth(), priors={"cor(g)": f"lkj({eta})"})[0]
    named = model.named(model.prior_draws(8000, np.random.default_rng(1)))
    margin = stats.beta(eta + 1, eta + 1, -1, 2)  # eta - 1 + 4 / 2
    found = [stats.kstest(v, margin.cdf).pvalue for k, v in named.items() if k.startswith("cor(")]
    assert len(found) == 6 and min(found) > 0.001


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ (I(g %% 2) | g)", "constant within each level of 'g'"),
        ("y ~ (x | row)", "each level of 'row' has one row"),
        ("y ~ (t + I(2 * t) | g)", "collinear"),
        ("y ~ (poly(x, 12) | g)", "13 coefficients vary by 'g'; the limit is 12"),
        ("y ~ (1 | g) + (t | g)", r"both have sd\(g\)"),
    ],
)
def test_slopes_that_the_data_cannot_show_are_refused(formula, message):
    with pytest.raises(naismith.InputError, match=message):
        build(formula, growth().assign(row=range(72)))
