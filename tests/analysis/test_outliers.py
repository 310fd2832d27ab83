import numpy as np
import pandas as pd
import pytest
from support.models import build, line

import naismith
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


def test_a_weighted_table_judges_an_outlier_as_its_expanded_rows_do():
    table = pd.DataFrame({"y": [*np.linspace(-1, 1, 20), 3], "n": [2] * 20 + [1]})
    keys = {"family": "student_t", "priors": {"nu": 3}}
    short = naismith.fit("y | weights(n) ~ 1", table, **keys).outliers()
    long = naismith.fit("y ~ 1", table.loc[table.index.repeat(table["n"])], **keys).outliers()
    assert short["outlier"].sum() == long["outlier"].sum() == 1
    assert short["tail_probability"][0] == pytest.approx(long["tail_probability"][0], rel=0.1)
