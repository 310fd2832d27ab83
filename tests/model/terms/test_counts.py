"""Counts with latent terms, against plain Monte Carlo over their Normal linear predictors."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from scipy.stats import qmc
from support.dense import same

import naismith
from naismith.analysis import loo

ROWS = pd.DataFrame(
    {
        "y": [0, 1, 4, 2, 0, 0, 3, 7],
        "x": [-1, 0, 1, 0.5, -1, 0.3, 1, 2],
        "g": list("aaabbccc"),
        "t": [1, 2, 3, 5, 6, 7, 8, 11],
    }
)
X, T = ROWS["x"].to_numpy(), ROWS["t"].to_numpy()
# Each term, its other priors, and its covariance given the sd that is left free.
TERMS = {
    "(x | g)": (
        {"sd(g)": "half_normal(1)", "sd(x | g)": 0.5, "cor(g)": 0.4},
        lambda sd: (
            (sd**2 + 0.2 * sd * np.add.outer(X, X) + 0.25 * np.outer(X, X)) * same(ROWS["g"])
        ),
    ),
    "ar1(t)": (
        {"ar1.sd": "half_normal(1)", "ar1.rho": 0.6},
        lambda sd: sd**2 * 0.6 ** np.abs(np.subtract.outer(T, T)),
    ),
}


def brute_force(covariance):
    """The log evidence, and each row's log probability given the others."""
    normals = special.ndtri(qmc.Sobol(len(ROWS), rng=1).random(2**15))
    each = []
    for sd in stats.halfnorm.ppf((np.arange(24) + 0.5) / 24):
        sizes, axes = np.linalg.eigh(1 + covariance(sd))
        eta = normals @ (axes * sizes.clip(0) ** 0.5).T[::-1]
        rows = stats.poisson.logpmf(ROWS["y"].to_numpy(), np.exp(eta))
        total = rows.sum(axis=1, keepdims=True)
        each.append(special.logsumexp(np.hstack([total, total - rows]), axis=0))
    whole, *without = special.logsumexp(each, axis=0) - np.log(24 * len(normals))
    return whole, whole - np.array(without)


def fitted(term):
    priors = {"intercept": "normal(0, 1)"} | TERMS[term][0]
    return naismith.fit(f"y ~ {term}", ROWS, family="poisson", priors=priors)


@pytest.mark.parametrize("term", TERMS)
def test_evidence_and_leave_one_out(term):
    fit, (log_evidence, left_out) = fitted(term), brute_force(TERMS[term][1])
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.04)
    assert np.allclose(fit.loo().pointwise["elpd_loo"], left_out, atol=0.07)


def test_leave_one_out_by_refitting(monkeypatch):
    monkeypatch.setattr(loo, "usable_k", lambda draws: -np.inf)
    found, left_out = fitted("(x | g)").loo().pointwise, brute_force(TERMS["(x | g)"][1])[1]
    refitted = (found["loo_method"] == "refit").to_numpy()
    assert refitted.sum() > 4
    gaps = (found["elpd_loo"] - left_out).abs()
    assert (gaps < 4 * found["error"] + 0.02)[refitted].all()
