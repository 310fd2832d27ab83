import numpy as np
import pytest
from scipy import stats
from support.models import build, line

from naismith.analysis.latent import correlations, latent_values
from naismith.fitting.posterior import Posterior


def correlation(groups, **keys):
    frame = line(24).assign(g=np.arange(24) % groups, s=2.0)
    fit = Posterior.fit(*build("y ~ x + (1 | g)", frame, draws=50, **keys), 1)
    return correlations(fit)["value"]


def test_under_t_errors_it_is_a_share_of_the_variance():
    found = correlation(6, family="student_t", priors={"sigma": 1, "sd(g)": 1, "nu": 3})
    assert found.mean() == pytest.approx(1 / (1 + stats.t.var(3)))


@pytest.mark.parametrize(
    "keys", [{"family": "cauchy"}, {"family": "student_t", "priors": {"nu": 2}}]
)
def test_errors_without_a_variance_give_none(keys):
    assert correlation(6, **keys).empty


def test_weights_count_as_cases():
    frame = line(24).assign(g=np.arange(24) % 4, w=np.repeat([1, 9], 12), z=np.repeat([0, 2], 12))
    priors = {"sigma": 1, "sd(g)": 1, "sd(z | g)": 1}
    model = build("y | weights(w) ~ x + (z || g)", frame, family="normal", priors=priors, draws=50)
    fit = Posterior.fit(*model, 1)
    assert set(latent_values(fit, 0.95)["count"]) == {30}
    assert correlations(fit)["value"].mean() == pytest.approx((1 + 1.8**2) / (1 + 3.6 + 1))


def test_one_row_a_group_gives_none_unless_the_noise_is_known():
    assert correlation(24, family="normal").empty
    assert correlation(24, family="normal", se="s", priors={"sd(g)": 1}).mean() == pytest.approx(
        0.2
    )
