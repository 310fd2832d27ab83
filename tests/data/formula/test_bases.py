import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from support.designs import Prepared, sample, span_alike

from naismith import InputError

X = sample()["x"].to_numpy()
BEYOND = np.array([-1, 0, 7, 9.0])


def with_new_rows(term):
    prepared = Prepared(f"y ~ {term}")
    return np.vstack([prepared.design.x, prepared.new(x=BEYOND).x]), np.append(X, BEYOND)


def test_bs_spans_the_truncated_powers_past_its_range_too():
    basis, x = with_new_rows("bs(x, df=5)")
    bends = [np.maximum(x - knot, 0) ** 3 for knot in np.quantile(X, [1 / 3, 2 / 3])]
    assert span_alike(basis, np.column_stack([np.vander(x, 4), *bends]))


@pytest.mark.parametrize("term", ["ns(x, 4)", "cr(x, df=5)"])
def test_natural_splines_span_those_of_scipy_and_go_on_straight(term):
    basis, x = with_new_rows(term)
    natural = CubicSpline(np.quantile(X, np.linspace(0, 1, 5)), np.eye(5), bc_type="natural")
    end = np.clip(x, X.min(), X.max())
    expected = natural(end) + (x - end)[:, None] * natural(end, 1)
    assert basis.shape[1] == 5
    assert np.allclose(basis @ np.linalg.lstsq(basis, expected)[0], expected)


@pytest.mark.parametrize("term", ["bs(x, df=3000)", "ns(x, 1e9)", "cr(x, df=3000)"])
def test_a_huge_basis_is_refused_before_it_is_built(term):
    with pytest.raises(InputError, match="limits are 2,000 predictors"):
        Prepared(f"y ~ {term}")
