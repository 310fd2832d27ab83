"""The sentences, from result tables made up to sit on either side of each rule."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from naismith.analysis import power_scaling, sensitivity
from naismith.config.study import Wording
from naismith.reporting.findings import comparison
from naismith.reporting.findings import sensitivity as priors
from naismith.reporting.study_view import StudyView
from naismith.reporting.tables import estimates
from naismith.reporting.words import PlainView

STATED = {"mean": 3.0, "median": 3.0, "sd": 1.0, "lower": 1.0, "upper": 5.0}


def view(rows=200, gap=10.0, se=1.0, factors=(10, 10), stated=STATED, moved=(), scaled=()):
    """Models a and b, with one grid point. `factors` are the stated Bayes factor and that there."""
    summary = pd.DataFrame([stated | {"mcse_interval": 1e-3, "mcse_median": 0.01}], ["x"])
    effects = {"x": {"column": "x", "level": ""}}
    record = {"free": ["x"], "effects": effects, "contrasts": [], "scale": "", "terms": []}
    record |= {"title": "Normal errors", "family": "normal", "formula": "y ~ x", "response": "y"}
    record |= {"cases": rows, "priors": [{"key": "slopes", "is_default": True}]}
    models = {
        name: SimpleNamespace(name=name, record=record, summary=summary, parameter=summary.T.get)
        for name in "ab"
    }
    point = {"setting": "slopes.width", "value": 4, "model": "a"}
    compared = {"model": ["a", "b"], "response": "y", "elpd_loo": [0, -gap], "elpd_se": 5.0}
    compared |= {
        "elpd_diff": [0, -gap],
        "diff_se": [0, se],
        "elpd_error": 0.001,
        "probability": 0.5,
    }
    compared |= {"log_evidence": [np.log(factors[0]), 0], "log_evidence_error": 0}
    factor = {"against": "b", "log_bayes_factor": np.log(factors[1]), "error": 0.001}
    estimate = point | stated | dict(moved) | {"parameter": "x", "method": "refitted"}
    tables = {
        "comparison": pd.DataFrame(compared),
        "bayes_factors": pd.DataFrame([point | factor]),
        "sensitivity": pd.DataFrame([estimate], columns=sensitivity.GRID_COLUMNS),
        "power_scaling": pd.DataFrame(scaled, columns=power_scaling.COLUMNS),
    }
    study = SimpleNamespace(models=models, record={"used_rows": rows}, table=tables.get)
    return StudyView(study, Wording(), 0.95, pd.DataFrame(), {}, False, [])


@pytest.mark.parametrize(
    ("rows", "se", "words"),
    [(100, 3, "clearly better"), (99, 3, "not beyond doubt"), (35, 1, "With only 35 rows")],
)
def test_few_rows_never_make_a_model_clearly_better(rows, se, words):
    found, figures = comparison.prediction(view(rows, se=se))
    assert words in found.text + figures.text and ("clearly" in found.text) == (rows >= 100)


@pytest.mark.parametrize("se", [0, 0.004, 0.049])
def test_no_standard_error_is_printed_as_zero(se):
    study = view(gap=0.01, se=se)
    _, found = comparison.prediction(study)
    assert "± 0.0" not in found.text and "under 0.1" in found.text
    assert (r"0\.1" in estimates.comparison(study)) == (se > 0)


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({"factors": (3.1, 2.7)}, "note"),
        ({"factors": (2.7, 3.1)}, "note"),
        ({"factors": (20, 2)}, "caution"),
        ({"factors": (2, 0.2)}, "caution"),
        ({"moved": {"mean": 3.9}}, "note"),
        ({"moved": {"mean": 4.0}}, "caution"),
        ({"stated": STATED | {"lower": 0.02}, "moved": {"lower": -0.02}}, "note"),
        ({"stated": STATED | {"lower": 0.3}, "moved": {"lower": -0.3}}, "caution"),
    ],
    ids=str,
)
def test_a_move_is_a_caution_and_a_drift_is_not(keys, kind):
    found, *_ = priors.sensitivity(PlainView.of(view(**keys)))
    assert found.kind == kind
    for words in ("What to do: ", "when the prior for the effects is 4 times as wide"):
        assert (words in found.text) == (kind == "caution")


@pytest.mark.parametrize(
    ("other", "agrees"),
    [({"mean": 3.4}, True), ({"mean": 3.6}, False), ({"sd": 1.3}, False), ({"lower": -0.1}, False)],
    ids=str,
)
def test_a_model_is_set_aside_only_if_it_gives_the_same_answers(other, agrees):
    study = view()
    rival = study.study.models["b"]
    rival.record, rival.summary = rival.record | {"family": "cauchy"}, rival.summary.assign(**other)
    found, _ = comparison.prediction(study)
    assert comparison.twins(study) == [rival] * agrees
    assert ("the same answers" in found.text) == agrees


def test_a_conflict_is_named_under_any_model():
    scaled = [("b", "x", 0.5, 0.5, power_scaling.CONFLICT, 9.0, 8.0, 10.0)]
    found, *_ = priors.sensitivity(view(scaled=scaled))
    assert found.kind == "caution"
    assert "prior for x under the b model conflicts with the data" in found.text
    assert "9.0 (8.0 to 10.0)" in found.text
