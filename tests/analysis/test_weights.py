import numpy as np
import pytest

from naismith.analysis.weights import is_usable, usable_k


@pytest.mark.parametrize(("draws", "limit"), [(100, 0.5), (1000, 2 / 3), (4000, 0.7)])
def test_the_limit_on_k_falls_with_the_draws(draws, limit):
    weights = np.random.default_rng(1).dirichlet(np.ones(draws))
    assert usable_k(draws) == pytest.approx(limit)
    assert is_usable(weights, limit - 0.01) and not is_usable(weights, limit + 0.01)
