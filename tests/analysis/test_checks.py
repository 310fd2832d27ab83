import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.models import build, example, line

import naismith
from naismith.analysis import calibration
from naismith.analysis.bootstrap import bootstrap
from naismith.analysis.checks import prior_replicates
from naismith.config.bootstrap import Bootstrap
from naismith.fitting.approximations import Approximations
from naismith.samplers.field import hamiltonian
from naismith.samplers.gibbs import Gibbs


def failed(formula, frame, family):
    return set(
        naismith.fit(formula, frame, family=family).checks().query("not passes")["statistic"]
    )


def test_overdispersion_fails_the_poisson_and_passes_the_negative_binomial():
    frame = line(200).assign(y=np.random.default_rng(1).negative_binomial(2, 0.2, 200))
    assert "dispersion" in failed("y ~ x", frame, "poisson")
    assert not failed("y ~ x", frame, "negative_binomial")


def test_a_missing_square_fails_the_check_of_curvature():
    frame = line(200).eval("y = y + x ** 2")
    assert "curvature" in failed("y ~ x", frame, "normal")
    assert not failed("y ~ x + I(x ** 2)", frame, "normal")


def wide(seed):
    """1,000 rows of noise on 100 coefficients."""
    frame = pd.DataFrame(np.random.default_rng(seed).standard_normal((1000, 100))).add_prefix("x")
    return f"x0 ~ {' + '.join(frame.columns[1:])}", frame


def test_many_coefficients_leave_the_replicates_as_wide_as_the_data():
    fits = [naismith.fit(*wide(seed), family="normal", target_ess=400) for seed in range(3)]
    found = pd.concat(fit.checks() for fit in fits)
    assert found["passes"].all()
    iqr = found.query("statistic == 'iqr'")
    exact = 2 * stats.norm.ppf(0.75)  # plain replicates have √1.2 times this
    assert iqr[["lower", "upper"]].to_numpy().mean() == pytest.approx(exact, rel=0.04)


def test_small_groups_of_counts_are_calibrated_until_a_square_is_missing():
    rng, frame = np.random.default_rng(1), line(900).assign(g=np.arange(900) % 300)
    eta = 0.3 + rng.normal(0, 0.5, 300)[frame["g"]]
    for _ in range(2):
        fit = naismith.fit(
            "y ~ x + (1 | g)",
            frame.assign(y=rng.poisson(np.exp(eta))),
            family="poisson",
            target_ess=400,
        )
        assert fit.checks().set_index("statistic").loc["calibration", "passes"]
    curved = frame.assign(y=rng.poisson(np.exp(eta + frame["x"] - 0.5 * frame["x"] ** 2)))
    assert "calibration" in failed("y ~ x + (1 | g)", curved, "poisson")


def test_many_coefficients_do_not_hide_skewed_errors():
    formula, frame = wide(1)
    assert "residual_skew" in failed(formula, frame.assign(x0=np.exp(frame["x0"] / 2)), "normal")


@pytest.mark.parametrize(
    ("priors", "reason"),
    [({"slopes": "flat"}, "improper"), ({"omega": "gamma(0.01, 0.01)"}, "too vague"), ({}, "")],
)
def test_the_prior_check_is_skipped_with_its_reason(priors, reason):
    skipped = prior_replicates(Approximations(build("y ~ x", line(), priors=priors)[0], 1))[2]
    assert reason in skipped and bool(reason) == bool(skipped)


def test_maximum_likelihood_on_the_irises():
    from naismith.analysis.likelihood import maximum_likelihood

    for extra, expected in (("", -55.163), (" + petal_width", -12.951)):
        formula = f"species ~ sepal_width + sepal_length{extra}"
        model, _ = build(formula, example("iris"), where="species != 'setosa'")
        found = maximum_likelihood(model, 0.95).fit
        assert found["log_likelihood"] == pytest.approx(expected, abs=5e-4)


def test_a_row_predicts_alike_alone_or_in_a_batch_and_a_new_level_is_named():
    frame = line().assign(g=list("abc") * 10)
    fit = naismith.fit("y ~ scale(x) + poly(z, 2) + g", frame, family="student_t")
    alone, batch = (
        fit.predict(frame[4:5]).iloc[0, 1:6].astype(float),
        fit.predict(frame).iloc[4, 1:6].astype(float),
    )
    assert np.allclose(alone, batch, rtol=1e-10)
    with pytest.raises(naismith.InputError, match="column 'g' has the level 'd'"):
        fit.predict(frame.assign(g="d"))


def test_a_count_is_predicted_by_the_negative_binomial():
    fit = naismith.fit(
        "y ~ 1", {"y": [14, 22, 19]}, family="poisson", priors={"rate": "gamma(2, 1)"}
    )
    found, exact = fit.predict(pd.DataFrame({"any": [1]})).iloc[0], stats.nbinom(57, 4 / 5)
    assert found["mean"] == pytest.approx(exact.mean(), abs=0.15)
    assert np.allclose(found[["lower", "upper"]], exact.ppf([0.025, 0.975]), atol=1)


def test_the_bootstrap_of_a_mean_and_of_a_maximum():
    values = np.random.default_rng(1).random(50)
    table, _ = bootstrap(values, Bootstrap(column="y", statistics=["mean", "max"]), 1, 0.95)
    mean, top = table.iloc[0], table.iloc[1]
    assert mean["se"] == pytest.approx(values.std() / 50**0.5, rel=0.03)
    assert mean["upper"] - mean["lower"] == pytest.approx(3.92 * mean["se"], rel=0.05)
    assert top["share_at_estimate"] == pytest.approx(1 - 0.98**50, abs=0.02)
    assert top["method"] == "withheld" and np.isnan(top["lower"])


def calibrates(formula, family, sampler, replications):
    priors = {"intercept": "normal(0, 1)"} | (
        {"omega": "gamma(3, 3)"} if family == "normal" else {}
    )
    frame = line(12).assign(y=np.arange(12) % 5, g=list("abcd") * 3)
    model, _ = build(formula, frame, family=family, priors=priors)
    found = calibration.uniformity(calibration.ranks(model, [sampler], 1, range(replications)))
    assert "log likelihood" in set(found["parameter"])
    assert found["replications"].min() == replications
    return found["passes"].all()


def test_calibration_passes_gibbs_and_catches_it_broken(monkeypatch):
    assert calibrates("y ~ 1", "normal", "gibbs", 200)
    right = Gibbs.__init__

    def wrong(self, *arguments):
        right(self, *arguments)
        self.setup = self.setup._replace(shape=self.setup.shape + 2)

    monkeypatch.setattr(Gibbs, "__init__", wrong)
    assert not calibrates("y ~ 1", "normal", "gibbs", 200)


def test_calibration_passes_the_field_sampler_and_catches_it_broken(monkeypatch):
    assert calibrates("y ~ 1 + (1 | g)", "poisson", "auto", 60)
    right = hamiltonian.iterate

    def wrong(log_likelihood, gradient, system, rest, *others):
        moved = rest._replace(offsets=rest.offsets + 0.7)
        return right(log_likelihood, gradient, system, moved, *others)

    monkeypatch.setattr(hamiltonian, "iterate", wrong)
    assert not calibrates("y ~ 1 + (1 | g)", "poisson", "auto", 60)
