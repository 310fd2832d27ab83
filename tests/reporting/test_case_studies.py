import numpy as np
import pytest
from case_studies import normal_factor, poisson_factor, predictive, uniform_maximum
from scipy import integrate, stats
from support.models import line


def test_the_approximate_factor_approaches_the_exact_one():
    exact = stats.norm.pdf(0.2, 0, 3 / 5**0.5) / stats.norm.pdf(0.2, 0, (9 / 5 + 100**2) ** 0.5)
    assert normal_factor.approximate_factor(5, 0.2, 3, 100) == pytest.approx(exact, rel=2e-4)


def test_the_poisson_factor_against_quadrature():
    def likelihood(rate):
        return stats.poisson.pmf([2, 0, 3, 1], rate).prod()

    free = integrate.quad(lambda rate: likelihood(rate) * np.exp(-rate), 0, 30)[0]
    assert np.exp(poisson_factor.log_factor(4, 6)) == pytest.approx(likelihood(1) / free)


def test_the_predictive_moments_against_least_squares():
    import statsmodels.api as sm

    x, y = line()[["x", "z"]].to_numpy(), line()["y"].to_numpy()
    known = sm.OLS(y, x).fit().get_prediction(x[:2])
    means, variances = predictive.exact_moments(x, y, x[:2])
    assert np.allclose(means, known.predicted_mean)
    assert np.allclose(variances, known.se_obs**2 * stats.t(28).var())


def test_the_bootstrap_covers_a_mean_and_never_a_maximum():
    found = uniform_maximum.coverage(30, 0.9, 1)
    assert found == {"max": 0, "mean": pytest.approx(0.89, abs=0.04)}
    assert uniform_maximum.repeat_share(10**6) == pytest.approx(1 - np.exp(-1))
