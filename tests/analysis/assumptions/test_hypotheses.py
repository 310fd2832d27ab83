import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from naismith.analysis.assumptions.hypotheses import (
    added_columns,
    added_levels,
    by_level,
    neighbours,
    spline,
)
from naismith.analysis.assumptions.residuals import Residuals


def residuals(values, x, weights=None):
    weights = np.ones(len(x)) if weights is None else weights
    return Residuals(values, weights, x, np.arange(len(x)), x[:, :0])


@given(st.integers(0, 1000), st.integers(2, 12))
def test_absorbed_levels_give_the_f_test_of_their_dummies(seed, count):
    rng = np.random.default_rng(seed)
    codes, weights = rng.permutation(np.arange(60) % count), rng.uniform(0.5, 2, 60)
    x = np.column_stack([np.ones(60), rng.normal(size=60), codes == 0])
    own, dummies = residuals(rng.normal(size=60), x, weights), np.eye(count)[codes]
    small, large = (
        sm.OLS(own.scores, weights[:, None] * columns).fit()
        for columns in (x, np.hstack([x[:, 1:2], dummies]))
    )
    for test in added_levels(own, by_level(codes, weights)), added_columns(own, dummies):
        assert test.freedom == count - 2
        assert test.p_value == pytest.approx(large.compare_f_test(small)[1] if count > 2 else 1)


def test_the_chance_of_a_correlation_is_uniform_beside_a_fitted_trend():
    rng, t = np.random.default_rng(0), np.arange(25)
    x = np.vander(t / 25, 4)
    found = [neighbours(residuals(rng.normal(size=25), x), t[:-1], t[1:]) for _ in range(400)]
    correlations, chances = np.transpose(found)
    assert abs(correlations.mean()) < 0.03  # uncorrected, it would be near -0.18
    assert stats.kstest(chances, "uniform").pvalue > 0.01


@given(st.lists(st.integers(-20, 20), min_size=3, max_size=60, unique=True), st.integers(0, 200))
def test_a_spline_holds_the_line_however_tied_the_values(distinct, ties):
    values = 1e6 + np.array(distinct + distinct[:1] * ties, float)
    basis = np.column_stack([np.ones(len(values)), spline(values, 4)])
    assert np.allclose(basis @ np.linalg.lstsq(basis, values - 1e6)[0], values - 1e6, atol=1e-6)
