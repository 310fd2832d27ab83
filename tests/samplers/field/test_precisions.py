import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from naismith.samplers.field.precisions import carry


@given(st.floats(-12, 3), st.floats(0.5, 300), st.floats(0.2, 5))
def test_carrying_is_reversible_and_counts_its_jacobian(log_z, nu, times):
    def carried(z, old, new):
        ratio = carry(np.array([z]), old, new, out := np.empty(1))
        return out[0], ratio

    z, new_nu = np.exp(log_z), nu * times
    moved, ratio = carried(z, nu, new_nu)
    assert carried(moved, new_nu, nu) == pytest.approx((z, -ratio), rel=1e-7, abs=1e-9)
    above, below = (carried(z * (1 + way), nu, new_nu)[0] for way in (1e-5, -1e-5))
    before, after = (
        stats.gamma.logpdf(x, v / 2, scale=2 / v) for x, v in ((z, nu), (moved, new_nu))
    )
    assert ratio == pytest.approx(after - before + np.log((above - below) / (2e-5 * z)), abs=1e-4)
