import numpy as np
import pytest
from support.models import build, line

import naismith


def test_effective_degrees_of_freedom_are_the_trace_of_the_hat_matrix():
    frame = line(80).eval("y = y + 2 * sin(3 * x)")
    priors = {"intercept": "flat", "slopes": "flat", "sigma": 1, "sd(s(x))": 2}
    model = build("y ~ s(x)", frame, priors=priors)[0]
    x = np.hstack([model.design.x, model.loadings[0]])
    penalty = np.diag([0, 0, *[0.25] * model.terms[0].width])
    exact = np.trace(np.linalg.solve(x.T @ x + penalty, x.T @ x)) - 1
    found = naismith.fit("y ~ s(x)", frame, priors=priors).latent()
    assert found["effective_df"].item() == pytest.approx(exact, abs=0.4)


@pytest.mark.parametrize(("cycles", "is_missed"), [(2, False), (25, True)])
def test_residuals_show_turns_that_the_basis_cannot_follow(cycles, is_missed):
    frame = line(600).assign(t=np.linspace(0, 2 * np.pi * cycles, 600)).eval("y = sin(t) + z")
    assert (naismith.fit("y ~ s(t)", frame).latent()["residual_z"].item() > 3.5) == is_missed
