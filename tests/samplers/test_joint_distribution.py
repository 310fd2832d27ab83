"""Geweke's (2004) test, in the form with independent replicates.

Draw θ from the prior and y given θ, then run the sampler from θ. If each step keeps the posterior,
the result has the joint distribution of (θ, y) again: θ follows its prior, and fits y no better
and no worse than before. Standing still keeps it too, so each parameter must also travel.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.models import build, line

from naismith.approximation.basis import Basis
from naismith.approximation.mixture import Component, Mixture
from naismith.samplers import polya_gamma
from naismith.samplers.exact import Exact
from naismith.samplers.gibbs import Gibbs
from naismith.samplers.independence import Independence
from naismith.samplers.metropolis import Metropolis

REPLICATES, STEPS, LEVEL = 600, 25, 1e-3
LEAST_TRAVEL = 0.05  # in quantiles of the prior; a fresh draw from it would travel a third
NORMALS = {"intercept": "normal(0.5, 1)", "slopes": "normal(0, 1)"}
CONJUGATE = NORMALS | {"omega": "gamma(3, 3)"}
ODD = {"intercept": "student_t(4, 0, 1)", "slopes": "half_normal(1)", "sigma": "lognormal(0, 0.5)"}


def least_p_value(family, priors, make):
    frame = line(5).assign(y=[0, 1, 1, 0, 1])
    formula = "prop(y, 4) ~ x" if family == "binomial" else "y ~ x"
    model, rng = build(formula, frame, family=family, priors=priors)[0], np.random.default_rng(7)
    starts, ends, gains = model.prior_draws(REPLICATES, rng), [], []
    for start in starts[:, None]:
        y = model.family.simulate(rng, *model.at(start))[0]
        twin, states = (
            replace(model, design=model.design.with_values(y)),
            np.empty((STEPS, start.size)),
        )
        sampler = make(twin)
        sampler.draw(sampler.start(twin.unconstrain(start, rng)[0], 0, rng), states, rng)
        ends.append(states[-1])
        gains.append(np.diff(twin.log_likelihood(np.vstack([start, states[-1:]])))[0])
    travel = stats.rankdata(np.vstack([starts, ends]), axis=0).reshape(2, REPLICATES, -1)
    if np.abs(travel[1] - travel[0]).mean(axis=0)[model.free].min() < LEAST_TRAVEL * 2 * REPLICATES:
        return 0.0
    fresh = model.prior_draws(20 * REPLICATES, rng)
    tests = [stats.ks_2samp(np.array(ends)[:, j], fresh[:, j]) for j in model.free]
    return min(test.pvalue for test in [*tests, stats.wilcoxon(gains)])


def exact(model):
    return Exact(model, Basis.of(model))


def gibbs(model):
    return Gibbs(model, Basis.of(model))


def augmented(model):
    return polya_gamma.PolyaGamma(model, Basis.of(model))


def metropolis(model):
    return Metropolis(model, 0.5 * np.eye(len(model.free)))


def independence(model, kind=Mixture):
    size = len(model.free)
    return Independence(model, kind([Component(np.zeros(size), 0.8 * np.eye(size), 4)], np.ones(1)))


@pytest.mark.parametrize(
    ("family", "priors", "make"),
    [
        ("normal", CONJUGATE, exact),
        ("normal", CONJUGATE, gibbs),
        ("normal", ODD, gibbs),
        ("cauchy", CONJUGATE, gibbs),
        ("student_t", ODD, gibbs),
        ("student_t", CONJUGATE | {"nu": "discrete_gamma(2, 0.5, 20)"}, gibbs),
        ("bernoulli", NORMALS, augmented),
        ("binomial", NORMALS | {"slopes": "half_normal(1)"}, augmented),
        ("cauchy", CONJUGATE, metropolis),
        ("student_t", ODD | {"nu": "discrete_gamma(2, 0.5, 20)"}, metropolis),
        ("negative_binomial", NORMALS, metropolis),
        ("cauchy", CONJUGATE, independence),
        ("poisson", {"rate": "gamma(3, 2)", "slopes": "normal(0, 1)"}, independence),
    ],
)
def test_the_sampler_keeps_the_joint_distribution(family, priors, make):
    assert least_p_value(family, priors, make) > LEVEL


def with_a_wrong_scale(model):
    sampler = gibbs(model)
    sampler.setup = sampler.setup._replace(shape=sampler.setup.shape + 1)
    return sampler


def with_a_wrong_prior_mean(model):
    basis = Basis.of(model)
    return Exact(model, replace(basis, centre=-3 * basis.centre))


def with_a_wrong_ratio(model):
    """The Jacobian of ω's log is left out, which lowers its prior's shape by one."""
    twin = replace(model)
    twin.table[2, 1] -= 1
    return metropolis(twin)


def without_the_proposal_density(model):
    class Forgetful(Mixture):
        def log_density(self, points):
            return np.zeros(len(points))

    return independence(model, Forgetful)


@pytest.mark.parametrize(
    ("family", "make"),
    [
        ("cauchy", with_a_wrong_scale),
        ("normal", with_a_wrong_prior_mean),
        ("cauchy", with_a_wrong_ratio),
        ("cauchy", without_the_proposal_density),
    ],
)
def test_a_broken_conditional_is_caught(family, make):
    assert least_p_value(family, CONJUGATE, make) < LEVEL


@pytest.mark.parametrize("steps", [[0, 0, 0], [0.5, 0, 0.5], [1e-4, 1e-4, 1e-4]], ids=str)
def test_a_sampler_that_stands_still_is_caught(steps):
    class Still:
        def __init__(self, model):
            self.twin = model

        def start(self, point, warmup, rng):
            return point

        def draw(self, position, states, rng):
            """Each move is a valid Metropolis step, of these sizes."""
            for state in states:
                points = np.array([position, position + steps * rng.standard_normal(3)])
                found, density = self.twin.evaluate(points)
                chosen = int(density[1] - density[0] > -rng.standard_exponential())
                position, state[:] = points[chosen], found[chosen]

    assert least_p_value("normal", CONJUGATE, Still) < LEVEL


def test_broken_polya_gamma_draws_are_caught(monkeypatch):
    right = polya_gamma.draw_precisions
    monkeypatch.setattr(polya_gamma, "draw_precisions", lambda n, eta, rng: right(2 * n, eta, rng))
    assert least_p_value("binomial", NORMALS, augmented) < LEVEL
