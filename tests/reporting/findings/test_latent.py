"""The sentences about slopes, smooths and series."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.models import line

import naismith
from naismith.analysis.latent import correlations
from naismith.config.study import Wording
from naismith.model.description import describe
from naismith.reporting.findings.latent import terms
from naismith.reporting.study_view import StudyView


def finding(formula, frame, **keys):
    fit = naismith.fit(formula, frame, **keys)
    tables = {"latent": fit.latent(), "correlations": correlations(fit._posterior)}
    record = json.loads(json.dumps(describe(fit._posterior.model)))
    model = SimpleNamespace(
        name="a", record=record, table=tables.get, parameter=fit.summary().T.get
    )
    study = SimpleNamespace(
        models={"a": model},
        record={"columns": {"day": {"is_date": True}}},
        table={"comparison": pd.DataFrame({"model": ["a"]})}.get,
    )
    (found,) = terms(StudyView(study, Wording(), 0.95, pd.DataFrame(), {}, False, []))
    return found


def test_slopes_on_dates_are_given_by_the_year():
    frame = line(24).assign(g=np.arange(24) % 4, day=pd.date_range("2020", periods=24, freq="MS"))
    text = finding("y ~ (day | g)", frame, priors={"sd(day | g)": 2 / 365.25}).text
    assert "deviation of 2 a year (fixed), so about 95% of levels lie within 3.9 of" in text
    assert "where day is 1970-01-01, far from the data" in text


@pytest.mark.parametrize(
    ("term", "cycles", "is_caution"),
    [("s(t)", 0, False), ("s(t)", 2, False), ("s(t, k=6)", 2, True), ("s(t)", 30, True)],
)
def test_a_basis_that_is_too_small_is_a_caution(term, cycles, is_caution):
    frame = (
        line(500).assign(t=np.linspace(0, 2 * np.pi, 500)).eval(f"y = 2 * sin({cycles} * t) + z")
    )
    found = finding(f"y ~ {term}", frame)
    assert (found.kind == "caution") == ("k may be too small" in found.text) == is_caution


def test_a_series_says_what_leave_one_out_measures():
    frame = line(24).assign(day=pd.date_range("2020", periods=24, freq="QS"))
    text = finding("y ~ ar1(day)", frame, priors={"ar1.rho": 0.5}).text
    assert "one quarter apart have a correlation of 0.5" in text and "not forecasting" in text
