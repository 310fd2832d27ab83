"""Normal models with latent terms, written out as dense covariance matrices."""

import numpy as np
import pytest
from scipy import stats

FIXED = {"intercept": "normal(0, 2)", "slopes": "normal(0, 2)", "sigma": 0.7}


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


def assert_predicts(fit, frame, covariance, fitted):
    """The expected response in the rows after the first `fitted`, by conditioning."""
    signal, old, new = fixed_part(frame) + covariance, slice(fitted), slice(fitted, None)
    weights = np.linalg.solve(signal[old, old] + 0.49 * np.eye(fitted), signal[old, new])
    sd = np.diag(signal[new, new] - signal[new, old] @ weights) ** 0.5
    found = fit.predict(frame[new])
    assert np.allclose(found["mean"], frame["y"][old] @ weights, atol=0.1 * sd, rtol=0)
    assert np.allclose(found["sd"], sd, rtol=0.05)


def assert_matches(fit, frame, covariance, fitted):
    assert_gaussian(fit, frame[:fitted], covariance[:fitted, :fitted])
    assert_predicts(fit, frame, covariance, fitted)
