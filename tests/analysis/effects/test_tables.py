"""Marginal means and effects against sums written out by hand, on the same draws."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special

import naismith
from naismith.analysis.effects import Effects, questions, tables

pytestmark = pytest.mark.filterwarnings("ignore::naismith.Caution")


def sample(n=120, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.uniform(1, 5, n),
            "z": rng.normal(size=n),
            "a": rng.choice(list("pqr"), n),
            "b": rng.choice(list("uv"), n),
            "g": np.arange(n) % 8,
            "n": rng.integers(1, 30, n),
        }
    )
    eta = 0.4 * frame.x - 1 + frame.z * (frame.b == "v") + 0.5 * (frame.a == "q")
    return frame.assign(
        y=np.exp(eta / 2 + 0.2 * rng.normal(size=n)),
        k=rng.binomial(frame.n, special.expit(eta)),
        count=rng.poisson(frame.n * np.exp(eta / 2)),
    )


D = sample()


def fitted(formula, frame=D, **keys):
    return naismith.fit(formula, frame, seed=1, **{"target_ess": 1000} | keys)


def row(table, predictor, **keys):
    keys = {"predictor": predictor, "by": ""} | keys
    (found,) = table[(table[list(keys)] == pd.Series(keys)).all(axis=1)].to_dict("records")
    return found


def assert_draws(found, draws):
    """The two may thin the posterior differently."""
    assert found["mean"] == pytest.approx(draws.mean(), abs=0.1 * draws.std())
    assert found["sd"] == pytest.approx(draws.std(), rel=0.08)


def test_a_linear_model_has_the_contrasts_of_least_squares():
    effects = fitted("y ~ x + a * b", family="normal").marginal_effects()
    ols, share = smf.ols("y ~ x + a * b", D).fit(), (D.b == "v").mean()
    for keys, contrast in [
        ({"predictor": "x"}, "x"),
        ({"predictor": "b", "by": "a = r"}, "b[T.v] + a[T.r]:b[T.v]"),
        ({"predictor": "a", "level": "q", "against": "p"}, f"a[T.q] + {share} * a[T.q]:b[T.v]"),
        ({"predictor": "a", "level": "r", "against": "q", "by": "b = u"}, "a[T.r] - a[T.q]"),
    ]:
        found, known = row(effects, **keys), ols.t_test(contrast)
        assert found["mean"] == pytest.approx(known.effect.item(), abs=0.12 * known.sd.item())
        assert found["sd"] == pytest.approx(known.sd.item(), rel=0.08)


def test_trials_give_probabilities_weighted_as_their_expanded_rows_would_be():
    fit = fitted("k | trials(n) ~ log(x) + b")
    beta = {
        name: own.to_numpy().reshape(-1, 1) for name, own in fit.to_datatree().posterior.items()
    }

    def chance(is_v):
        return special.expit(
            beta["Intercept"] + beta["log(x)"] * np.log(D.x.values) + beta["b[T.v]"] * is_v
        )

    weights, own = D.n.to_numpy() / D.n.sum(), chance((D.b == "v").to_numpy())
    effects = fit.marginal_effects()
    assert_draws(row(fit.marginal_means(), "b", level="v"), chance(1) @ weights)
    assert_draws(row(effects, "b"), (chance(1) - chance(0)) @ weights)
    assert_draws(row(effects, "x"), (own * (1 - own) * beta["log(x)"] / D.x.values) @ weights)
    ratio = np.median(chance(1) @ weights / (chance(0) @ weights))
    assert row(effects, "b")["ratio"] == pytest.approx(ratio, rel=0.005)


@pytest.mark.parametrize(
    ("formula", "family", "undo"),
    [
        ("y ~ poly(x, 2) * b + (1 + x | g)", "normal", None),
        ("y ~ s(x, by=b) + b + (1 | g)", "normal", None),
        ("count ~ x + b * z + offset(log(x)) + offset(log(n))", "poisson", None),
        ("log(y + 1) ~ x * b + (0 + x | g)", "normal", np.expm1),
        ("sqrt(y) ~ I(x - mean(x)) + b", "normal", np.square),
    ],
)
def test_setting_a_predictor_is_predicting_edited_rows(formula, family, undo):
    fit = fitted(formula, family=family)

    def average(**changes):
        return (undo or np.asarray)(fit.expected(D.assign(**changes))).mean(axis=1)

    effects, means = fit.marginal_effects(), fit.marginal_means()
    assert_draws(row(means, "b", level="u"), average(b="u"))
    assert_draws(row(effects, "b"), average(b="v") - average(b="u"))
    assert_draws(row(effects, "x"), (average(x=D.x + 1e-4) - average(x=D.x - 1e-4)) / 2e-4)
    middle = means.query("predictor == 'x' and by == ''").iloc[1]
    assert_draws(middle, average(x=float(middle["level"])))


@pytest.mark.parametrize("formula", ["k | trials(n) ~ log(x) + z * b", "log(y) ~ x + z + (1 | g)"])
def test_a_sample_of_many_rows_gives_what_all_of_them_do(monkeypatch, formula):
    fit = fitted(formula, sample(3000).assign(g=np.arange(3000) % 30))
    own = fit._diagnosis

    def with_work(each):
        monkeypatch.setattr(tables, "_WORK_EACH", each)
        effects = Effects(own.posterior, own.prepared, own.settings.recipe, 0.95, is_overall=True)
        return pd.concat([effects.means, effects.effects])

    sampled, whole = with_work(5e5), with_work(3e6)
    assert (abs(sampled["mean"] - whole["mean"]) < 0.05 * whole["sd"]).all()
    assert np.allclose(sampled["sd"], whole["sd"], rtol=0.08)


def test_each_category_has_its_own_effect():
    fit = fitted("a ~ x + b", family="categorical")
    gaps = (fit.expected(D.assign(b="v")) - fit.expected(D.assign(b="u"))).mean(axis=1)
    for k, outcome in enumerate("pqr"):
        assert_draws(row(fit.marginal_effects(), "b", outcome=outcome), gaps[:, k])


def test_a_row_counts_as_many_times_as_its_weight():
    fit = fitted("y | weights(n) ~ x * b", family="normal")
    gaps = fit.expected(D.assign(b="v")) - fit.expected(D.assign(b="u"))
    assert_draws(row(fit.marginal_effects(), "b"), gaps @ D.n.to_numpy() / D.n.sum())


def test_a_refit_without_a_row_averages_over_the_rows_that_it_kept():
    frame = D.assign(y=D.y.mask(D.index == 3))
    own = fitted("y ~ I(x^2)", frame, family="normal")._diagnosis
    kept = frame.dropna().x.to_numpy() < 3
    rest = own.posterior.refit(own.posterior.model.on_rows(kept), "test")
    effects = Effects(rest, own.prepared, own.settings.recipe, 0.95, is_overall=True).effects
    assert_draws(row(effects, "x"), 2 * frame.dropna().x[kept].mean() * rest.named["I(x ** 2)"])


def test_an_empty_cell_leaves_out_only_what_needs_it():
    fit = fitted("y ~ a * b", D[(D.a != "p") | (D.b != "v")], family="normal")
    effects = fit.marginal_effects()
    assert list(effects.query("predictor == 'b'")["by"]) == ["a = q", "a = r"]
    assert list(effects.query("predictor == 'a' and by == ''")["level"]) == ["r"]
    assert "no overall mean" in " ".join(fit.findings())


@pytest.mark.parametrize(
    ("right", "levels"),
    [
        ("cut(x, c(0, 2, 3, 9))", ["(0,2]", "(2,3]", "(3,9]"]),
        ("I(x > 3)", ["not x > 3", "x > 3"]),
        ("C(dose)", ["0.5", "1.0", "2.0"]),
        ("dose + I(C(dose) == 1):z", ["0.5", "1.0", "2.0"]),
        ("flag", ["False", "True"]),
        ("relevel(a, ref='r')", ["r", "p", "q"]),
    ],
)
def test_a_column_that_the_formula_makes_a_factor_has_levels(right, levels):
    frame = D.assign(dose=np.resize([2, 0.5, 1], len(D)), flag=D.z > 0)
    fit = fitted(f"y ~ {right}", frame, family="normal")
    means = fit.marginal_means().query("by == '' and predictor != 'z'")
    assert list(means["level"]) == levels
    assert fit.plot().axes and fit.findings()


@pytest.mark.parametrize("right", ["round(x)", "sqrt(x)"])
def test_a_number_with_no_derivative_gets_differences_between_its_quartiles(right):
    fit = fitted(f"y ~ {right}", D.assign(x=D.x - D.x.min()), family="normal")
    effects, shape = fit.marginal_effects(), getattr(np, right[:-3])
    gaps = shape(effects["level"].astype(float)) - shape(effects["against"].astype(float))
    assert len(effects) == 3
    assert np.allclose(effects["mean"], gaps * fit.summary().loc[right, "mean"], rtol=0.01)


def test_a_date_has_a_slope_by_the_day_and_means_at_dates():
    frame = D.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta((D.x * 300).round(), "D"))
    fit = fitted("y ~ day * b", frame, family="normal")
    slope = row(fit.marginal_effects(), "day", by="b = u")
    assert slope["mean"] == pytest.approx(fit.summary().loc["day", "mean"], rel=0.01)
    assert fit.marginal_means().query("predictor == 'day'")["level"].str.match(r"202\d-").all()
    assert "day a year later" in " ".join(fit.findings()) and fit.plot().axes


def test_a_predictor_of_the_spread_alone_has_no_effect_on_the_mean():
    fit = fitted("y ~ x; sigma ~ b", family="normal")
    assert list(fit.marginal_effects()["predictor"]) == ["x"]
    assert "standard deviation of the errors is multiplied" in " ".join(fit.findings())


def test_many_levels_keep_the_tables_small_and_say_so(monkeypatch):
    monkeypatch.setattr(questions, "MOST_LEVELS", 30)
    fit = fitted("y ~ C(g)", D.assign(g=np.arange(len(D)) % 40), family="normal")
    effects, text = fit.marginal_effects(), " ".join(fit.findings())
    assert len(effects) == 29 and set(effects["against"]) == {"0"}
    assert "30 commonest of the 40" in text and "with the first alone" in text
