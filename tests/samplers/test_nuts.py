import numpy as np
import pytest
from scipy import stats
from support.models import build, grid_map, line

from naismith.fitting.approximations import Approximations
from naismith.fitting.diagnostics import mcse
from naismith.fitting.engines import engines_for
from naismith.fitting.posterior import Posterior
from naismith.samplers.independence import Independence
from naismith.samplers.nuts import Density, Nuts, Preconditioned

BOUNDED = {"intercept": "student_t(4, 0, 2)", "slopes": "half_normal(3)"}


class Gammas(Density):
    """The logs of independent Gamma variables, which are skewed and of unlike widths."""

    shapes, size = np.array([1.0, 3, 50]), 3

    def value_and_gradient(self, position):
        return self.shapes @ position - np.exp(position).sum(), self.shapes - np.exp(position)

    def position_of(self, point, rng):
        return point

    def draws(self, positions, whole, rng):
        return np.exp(positions), np.exp(positions[whole])


def test_a_resumed_chain_has_the_quantiles_of_its_target():
    sampler, rng, states = Nuts(Gammas()), np.random.default_rng(1), np.empty((6000, 3))
    position = sampler.start(np.zeros(3), 300, rng)
    for part in np.split(states, 3):
        sampler.draw(position, part, rng)
    for level in (0.03, 0.5, 0.97):
        for is_under in (states < stats.gamma.ppf(level, Gammas.shapes)).T:
            assert abs(is_under.mean() - level) < 4 * mcse(1.0 * is_under[None])


@pytest.mark.parametrize(
    ("formula", "family", "priors"),
    [
        ("y ~ x", "student_t", BOUNDED),
        ("y ~ x + (1 + x | g)", "normal", {}),
        ("y ~ x + z + (1 + x | g)", "normal", BOUNDED),
        ("y ~ x + (1 | g)", "ordinal", {"slopes": "half_normal(3)"}),
        ("y ~ x + car(g)", "poisson", BOUNDED),
        ("y ~ x; sigma ~ z + (1 | g)", "normal", {"sigma.slopes": "half_normal(1)"}),
    ],
)
def test_gradients_match_finite_differences(formula, family, priors, tmp_path):
    frame = line(45).assign(y=lambda f: f["y"].abs().round(), g=list("012345678") * 5)
    grid_map(edges := tmp_path / "edges.csv", 3)
    keys = {"neighbors": edges} if "car" in formula else {}
    found = Approximations(build(formula, frame, family=family, priors=priors, **keys)[0], 1)
    density = next(next(engines_for(found, "nuts")).samplers(found, 0)).density
    position = np.random.default_rng(1).standard_normal(density.size)
    above, below = (
        np.array(
            [density.value_and_gradient(position + way * move)[0] for move in np.eye(len(position))]
        )
        for way in (1e-5, -1e-5)
    )
    gradient = density.value_and_gradient(position)[1]
    assert gradient == pytest.approx((above - below) / 2e-5, abs=1e-4)


def test_divergences_fail_the_verdict(monkeypatch):
    right = Preconditioned.value_and_gradient

    def with_a_cliff(self, position):
        value, gradient = right(self, position)
        return value - 1e4 * (2 < position[0] < 2.2), gradient

    monkeypatch.setattr(Preconditioned, "value_and_gradient", with_a_cliff)
    fit = Posterior.fit(*build("y ~ x", line(), samplers="nuts", target_ess=400, warmup=60), 1)
    assert fit.run.divergences and "ended in a divergence" in fit.problems[0]
    assert [attempt["method"] for attempt in fit.run.tried] == ["nuts"]


def test_auto_falls_back_on_nuts(monkeypatch):
    monkeypatch.setattr(Independence, "draw", lambda self, at, states, rng: states.fill(np.nan))
    keys = {"family": "poisson", "priors": {"rate": "gamma(2, 1)"}, "target_ess": 400}
    model, settings = build("y ~ 1", {"y": [1, 4, 2, 0]}, **keys)
    monkeypatch.setattr("naismith.samplers.field.hamiltonian.Hamiltonian.draw", Independence.draw)
    fit = Posterior.fit(model, settings, 1)
    assert [attempt["method"] for attempt in fit.run.tried] == ["independence", "hamiltonian"]
    assert fit.run.method == "nuts" and not fit.problems
    rates = np.exp(fit.run.states[..., 0])
    assert abs(rates.mean() - (2 + 7) / (1 + 4)) < 4 * mcse(rates)


@pytest.mark.parametrize(
    ("formula", "family", "priors"),
    [
        ("y ~ x + (1 | g)", "normal", BOUNDED),
        ("y ~ x + ar1(t)", "student_t", {"sigma": "gamma(30, 30)", "ar1.rho": 0.5}),
    ],
)
def test_nuts_agrees_with_auto_on_latent_terms(formula, family, priors):
    frame = line().assign(g=list("abcde") * 6, t=range(30))
    keys = {"family": family, "priors": priors, "samplers": ["auto", "nuts"], "target_ess": 500}
    assert not Posterior.fit(*build(formula, frame, **keys), 1).problems
