import numpy as np
import pytest
from scipy import stats

from naismith.samplers.polya_gamma import draw_precisions


@pytest.mark.parametrize("trials", [3, 201, 1e5, 1e9])
@pytest.mark.parametrize("eta", [0.3, -6, 39, 70])
def test_precisions_have_their_mean_and_variance(trials, eta):
    found = draw_precisions(
        np.full(4000, float(trials)), np.full(4000, eta), np.random.default_rng(1)
    )
    mean = trials * np.tanh(eta / 2) / (2 * eta)
    variance = trials * (np.sinh(eta) - eta) / (4 * eta**3 * np.cosh(eta / 2) ** 2)
    scores = (found - mean) / np.sqrt(variance)
    assert stats.ttest_1samp(scores, 0).pvalue > 1e-3
    assert stats.ttest_1samp(scores**2, 1).pvalue > 1e-3
