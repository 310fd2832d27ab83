import numpy as np
import pytest
from support.models import build, line

from naismith.analysis.outliers import without_rows
from naismith.fitting.posterior import Posterior


def test_each_model_loses_only_the_rows_that_it_flagged():
    frame = line()
    fit = Posterior.fit(*build("y ~ x", frame, priors={"intercept": "flat", "slopes": "flat"}), 1)
    flagged = {"few": {1, 2}, "many": set(range(1, 16)), "none": set()}
    found = without_rows(dict.fromkeys(flagged, fit), flagged, 0.95).query("parameter == 'x'")
    assert dict(zip(found["model"], found["rows_left_out"], strict=True)) == {"few": 2, "many": 15}
    slopes = [np.polyfit(frame["x"][k:], frame["y"][k:], 1)[0] for k in (2, 15)]
    assert list(found["mean_without"]) == pytest.approx(slopes, abs=0.015)
