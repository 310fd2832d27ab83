import numpy as np
from scipy import stats
from support.models import build, line

from naismith.analysis.assumptions.residuals import binary_residuals, left_out
from naismith.fitting.posterior import Posterior


def test_left_out_rows_follow_the_closed_form():
    frame = line(25)
    model, settings = build("y ~ 1", frame, priors={"intercept": "flat", "sigma": 2})
    draws = Posterior.fit(model, settings, 1).run.draws
    others = (frame.y.sum() - frame.y) / 24
    exact = stats.norm.cdf(frame.y, others, 2 * np.sqrt(25 / 24))
    assert np.abs(left_out(model, draws, np.arange(25))[0] - exact).max() < 0.005


def test_binary_residuals_are_standard_at_every_chance():
    rng = np.random.default_rng(0)
    for chance in (0.02, 0.3, 0.5, 0.85):
        y = rng.random(40_000) < chance
        found = binary_residuals(np.where(y, 1, 1 - chance), np.where(y, chance, 1 - chance), rng)
        assert abs(found.mean()) < 0.02 and abs(found.std() - 1) < 0.02
        assert found[y].min() >= found[~y].max()
