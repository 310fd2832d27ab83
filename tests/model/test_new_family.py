import numpy as np
import pytest
from scipy import stats
from support.models import assert_moments, line, on_grid

import naismith
from naismith.config.families import FAMILIES


def test_one_module_and_one_table_entry_make_a_family(monkeypatch):
    monkeypatch.setitem(FAMILIES, "logistic", ("support.logistic_errors:LogisticErrors",))
    frame, priors = line(20), {"intercept": "normal(0, 2)", "sigma": "half_normal(2)"}
    fit = naismith.fit(
        "y ~ 1", frame, family="logistic", priors=priors, samplers=["auto", "metropolis"]
    )
    log_evidence, moments = on_grid(
        lambda Intercept, sigma: (
            sum(stats.logistic.logpdf(y, Intercept, sigma) for y in frame["y"])
            + stats.norm.logpdf(Intercept, 0, 2)
            + stats.halfnorm.logpdf(sigma, 0, 2)
        ),
        Intercept=np.linspace(-3, 4, 200),
        sigma=np.linspace(0.1, 4, 200),
    )
    assert_moments(fit, moments)
    assert fit.evidence().log_evidence == pytest.approx(log_evidence, abs=0.03)
    assert fit.checks()["passes"].all() and len(fit.predict(frame)) == 20
    grouped = naismith.fit("y ~ x + (1 | g)", frame.assign(g=list("abcd") * 5), family="logistic")
    assert grouped.loo().elpd > fit.loo().elpd
    with pytest.raises(naismith.InputError, match="gibbs sampler does not apply"):
        naismith.fit("y ~ 1", frame, family="logistic", samplers="gibbs")
