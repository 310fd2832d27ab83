import numpy as np
import pytest
from scipy import stats
from support.models import build, line

from naismith.analysis.comparison import Scores, compare
from naismith.analysis.evidence import evidence
from naismith.analysis.sensitivity import along_grid
from naismith.fitting.posterior import Posterior
from naismith.model.variations import grid


def test_a_logged_response_gets_its_jacobian_and_counts_stand_apart():
    y = np.array([1.0, 3, 4, 9])
    written = {"plain": ("y", "normal"), "logged": ("log(y)", "normal"), "count": ("y", "poisson")}
    models = {k: build(f"{r} ~ 1", {"y": y}, family=f)[0] for k, (r, f) in written.items()}
    each = {"plain": stats.norm.logpdf(y, 4, 3), "logged": stats.norm.logpdf(np.log(y), 1, 1)}
    each["count"] = stats.poisson.logpmf(y, 4)
    found = compare(models, {k: Scores(v, 0, v.sum(), 0) for k, v in each.items()}).set_index(
        "model"
    )
    lognormal = stats.lognorm.logpdf(y, 1, 0, np.e).sum()
    assert np.allclose(found.loc["logged", ["elpd_loo", "log_evidence"]].tolist(), lognormal)
    odds = found.loc["logged", "probability"] / found.loc["plain", "probability"]
    assert np.log(odds) == pytest.approx(lognormal - each["plain"].sum())
    assert found.loc["count", "response"] != found.loc["plain", "response"]
    assert found.loc["count", "elpd_diff"] == 0


def test_reweighted_grid_points_match_refits():
    def fitted(sd):
        model, settings = build(
            "y ~ x", line(15), family="cauchy", priors={"slopes": f"normal(0, {sd})"}
        )
        return Posterior.fit(model, settings, 1), settings

    (fit, settings), sds = fitted(2), [0.1, 1.5, 3, 50]
    points = along_grid(fit, settings, evidence(fit), grid({"slopes.sd": sds}, [fit.model]), 0.95)
    assert [point.method for point in points] == ["refitted", *["reweighted"] * 3]
    for point, (refit, _) in zip(points, map(fitted, sds), strict=True):
        draws = refit.named["x"]
        assert point.summaries["x"]["mean"] == pytest.approx(draws.mean(), abs=0.1 * draws.std())
        assert point.summaries["x"]["sd"] == pytest.approx(draws.std(), rel=0.1)
        assert point.evidence.log_evidence == pytest.approx(evidence(refit).log_evidence, abs=0.04)
