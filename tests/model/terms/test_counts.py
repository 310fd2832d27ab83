"""Counts with latent terms, against importance sampling of their Normal linear predictors."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from scipy.stats import qmc
from support.dense import same
from support.models import build

import naismith
from naismith.analysis import loo
from naismith.analysis.group_integrals import GroupIntegrals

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
HYPERPARAMETERS = {"(x | g)": [0.9, 0.5, 0.4], "ar1(t)": [0.9, 0.6]}


def brute_force(covariance, points=2**16):
    """The log evidence, and each row's log probability given the others."""
    y, levels = ROWS["y"].to_numpy(), qmc.Sobol(len(ROWS), rng=1).random(points)
    nodes, weights = np.polynomial.legendre.leggauss(14)
    each = []
    for sd, weight in zip(2 * (nodes + 1), 2 * weights, strict=True):
        sizes, axes = np.linalg.eigh(1 + covariance(sd))
        root = (axes * sizes.clip(0) ** 0.5)[:, ::-1]
        # Draws of the standard Normals behind eta, from a rough and widened posterior.
        precision = np.eye(len(y)) + root.T * (y + 0.5) / 3 @ root
        centre = np.linalg.solve(precision, root.T @ ((y + 0.5) / 3 * np.log(y + 0.5)))
        factor = np.linalg.cholesky(np.linalg.inv(precision))
        z = centre + (standard := special.ndtri(levels)) @ factor.T
        log_weights = ((standard**2 - z**2) / 2 + np.log(np.diag(factor))).sum(axis=1)
        rows = y * (eta := z @ root.T) - np.exp(eta) - special.gammaln(y + 1)
        total = (rows.sum(axis=1) + log_weights)[:, None]
        found = special.logsumexp(np.hstack([total, total - rows]), axis=0)
        each.append(found + np.log(weight * stats.halfnorm.pdf(sd) / points))
    whole, *without = special.logsumexp(each, axis=0)
    return whole, whole - np.array(without)


def assert_within_errors(found, left_out):
    """The second term is the brute force's own error."""
    assert ((found["elpd_loo"] - left_out).abs() < 4 * found["error"] + 0.03).all()


def fitted(term):
    priors = {"intercept": "normal(0, 1)"} | TERMS[term][0]
    return naismith.fit(f"y ~ {term}", ROWS, family="poisson", priors=priors)


@pytest.mark.parametrize("term", TERMS)
def test_evidence_and_leave_one_out(term):
    fit, (log_evidence, left_out) = fitted(term), brute_force(TERMS[term][1])
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.04)
    assert_within_errors(fit.loo().pointwise, left_out)


def test_leave_one_out_by_refitting(monkeypatch):
    monkeypatch.setattr(loo, "usable_k", lambda draws: -np.inf)
    found, left_out = fitted("(x | g)").loo().pointwise, brute_force(TERMS["(x | g)"][1])[1]
    assert (found["loo_method"] == "refit").all()
    assert_within_errors(found, left_out)


@pytest.mark.parametrize("term", TERMS)
def test_the_integral_over_one_value_is_that_on_a_grid(term):
    model = build(f"y ~ {term}", ROWS, family="poisson", priors=TERMS[term][0])[0]
    draw, rows = np.array([[0.2, *HYPERPARAMETERS[term]]]), np.arange(len(ROWS))
    ((latent, _, hyper),) = model.latent(draw)
    draw = np.hstack([draw, latent.prior_draws(np.random.default_rng(0), *hyper)])
    weights, first = latent.precision(*hyper)[0], len(model.parameters)
    precision = sum(w[0] * part for w, part in zip(weights, latent.blocks[0].parts, strict=True))
    found = GroupIntegrals(model, draw).left_out(rows)[0][0]
    for row, level in enumerate(model.design.placements[0].codes):
        grid = draw.repeat(801, axis=0)
        grid[:, first + level * latent.width] = np.linspace(-8, 8, 801)
        each, values = model.pointwise(grid), grid[:, first:]
        joint = each.sum(axis=1) - (values @ precision * values).sum(axis=1) / 2
        exact = special.logsumexp(joint) - special.logsumexp(joint - each[:, row])
        assert found[row] == pytest.approx(exact, abs=1e-3)
