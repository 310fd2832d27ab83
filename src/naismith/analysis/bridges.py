"""The proposals and draws that bridge sampling needs, for each kind of posterior.

Each route draws until the error is under `aim` or the budget is spent.
"""

import numpy as np
from scipy import special

from naismith.analysis.ladder import bridge
from naismith.arrays import Array, blocks, evenly
from naismith.fitting.landscape import Landscape
from naismith.fitting.posterior import Posterior
from naismith.model.families.continuous import Continuous
from naismith.model.randomness import stream
from naismith.model.target import Target
from naismith.samplers.field.cavities import cavities
from naismith.samplers.field.hamiltonian import Approximation, Hamiltonian
from naismith.samplers.field.scale_mixture import ScaleMixture
from naismith.samplers.field.sites import sites_from_draws
from naismith.samplers.field.tuning import fitted_mixture
from naismith.samplers.mixture import Component, Mixture
from naismith.threads import in_parallel

# The budget: this many evaluations, or this many multiplications, whichever comes first.
MOST_PROPOSALS, MOST_WORK = 2_000_000, 4e11
_MOST_RUNGS, _RUNG_SPREAD, _FIRST_SWEEPS = 40, 1.2, 150
# Cells of a mixing precision's prior probability. Outliers lie in the first, tiny ones.
_CELLS = np.concatenate([[0], np.geomspace(1e-14, 0.03, 24), np.linspace(0.06, 1, 16)])


def direct(landscape: Landscape, states: Array, aim: float) -> tuple[float, float]:
    """Half of each chain shapes the proposal; the other half meets its draws on the bridge."""
    target, rng = landscape.searched, stream(landscape.seed, "evidence")
    chains, length, width = states.shape
    budget = int(np.clip(MOST_WORK / target.work, 400, MOST_PROPOSALS))
    fitting = target.points(evenly(states[:, : length // 2].reshape(-1, width), 8000), rng)
    mixture = landscape.approximation
    for components in (1, 2):
        mixture = fitted_mixture(mixture, target, fitting, components)
    proposal = mixture.defended()

    most = max(8, budget // 3 // chains)
    held = evenly(states[:, length // 2 :].swapaxes(0, 1), most).swapaxes(0, 1)
    posterior_ratios = _log_ratios(target, proposal, target.points(held.reshape(-1, width), rng))
    proposal_ratios, wanted = np.empty(0), min(budget, 2000)
    while True:
        for part in blocks(wanted - len(proposal_ratios), width):
            points = rng.permutation(proposal.draw(part.stop - part.start, rng))
            proposal_ratios = np.append(proposal_ratios, _log_ratios(target, proposal, points))
        value, error = bridge({0: proposal_ratios[None], 1: posterior_ratios.reshape(chains, -1)})
        if error < aim or wanted >= budget:
            return value, error
        wanted = min(budget, int(wanted * np.clip(1.2 * (error / aim) ** 2, 1.5, 10)))


def _log_ratios(target: Target, proposal: Mixture, points: Array) -> Array:
    return target.log_density(points) - proposal.log_density(points)


def tempered(posterior: Posterior, aim: float) -> tuple[float, float]:
    """From the posterior down to the Gaussian field, in rungs close enough to overlap."""
    model, field, rng = posterior.model, posterior.landscape.field, stream(posterior.seed, "ladder")
    own, mixture, points = _fitted_to_draws(posterior, rng)
    sampler = Hamiltonian(own, mixture.defended())
    chain = sampler.placed(points[-1], np.zeros(field.pattern.size))
    chains, ladder, temper = {}, {}, 1.0
    while True:
        sampler.run(
            chain, _FIRST_SWEEPS * (2 if temper == 1 else 1) // 2, rng, adapt=True, temper=temper
        )
        ladder[temper] = sampler.run(chain, _FIRST_SWEEPS, rng, temper=temper)[2]
        chains[temper], chain = chain, type(chain)(*map(np.copy, chain))
        if temper == 0:
            break
        # The median deviation ignores the rare far-out proposal, which the bridge also does.
        spread = 1.5 * np.median(np.abs(ladder[temper] - np.median(ladder[temper])))
        temper = max(0.0, temper - max(_RUNG_SPREAD / (spread + 1e-9), 1 / _MOST_RUNGS))

    budget = int(min(MOST_PROPOSALS, MOST_WORK / own.work)) // len(ladder)
    rngs = dict(zip(ladder, rng.spawn(len(ladder)), strict=True))
    while True:
        value, error = bridge({t: ratios[None] for t, ratios in ladder.items()})
        done = len(ladder[1])
        if error < aim or done >= budget:
            return value, error
        more = min(budget, int(done * np.clip(1.2 * (error / aim) ** 2, 1.3, 10))) - done

        def longer(t: float, more: int = more) -> Array:
            runs = (
                sampler.run(chains[t], s.stop - s.start, rngs[t], temper=t)
                for s in blocks(more, len(model.parameters) + 8)
            )
            return np.concatenate([ratios for _, _, ratios in runs])

        for t, ratios in zip(ladder, in_parallel(longer, ladder), strict=True):
            ladder[t] = np.append(ladder[t], ratios)


def over_precisions(posterior: Posterior, aim: float) -> tuple[float, float]:
    """For t errors: integrate the field out, and propose each row's precision given the rest."""
    model, rng = posterior.model, stream(posterior.seed, "precisions")
    family, (own, mixture, _) = model.family, _fitted_to_draws(posterior, rng)
    assert isinstance(family, Continuous)
    sampler, budget = (
        ScaleMixture(own, mixture),
        int(max(400, 10 * MOST_WORK / posterior.landscape.draw_work)),
    )
    draws = evenly(posterior.run.draws, budget // 2)
    means, variances = cavities(model, None, evenly(draws, 100), rng)
    squares = (model.design.y - means.mean(axis=0))[:, None] ** 2
    blur, widths = (np.median(variances, axis=0) + means.var(axis=0))[:, None], np.diff(_CELLS)

    def log_ratio(point: Array, draw: Array | None) -> float:
        state = np.append(np.zeros(len(model.coefficients)), own.place(point[None])[0])[None]
        scale, nu = model.given(state, model.design.known)
        half = nu.item() / 2
        with np.errstate(all="ignore"):
            spread = blur + np.reshape(scale, (-1, 1)) ** 2 * half / special.gammaincinv(
                half, _CELLS[1:] - widths / 2
            )
            tilt = np.log(widths) - 0.5 * (squares / spread + np.log(spread))
            chances = 0.99 * np.nan_to_num(special.softmax(tilt, axis=1)) + 0.01 * widths
        if draw is None:
            cell = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(chances), 1))).sum(axis=1)
            z = (
                special.gammaincinv(half, _CELLS[cell] + widths[cell] * rng.random(len(cell)))
                / half
            )
        else:
            z = np.ravel(family.precisions(rng, *model.at(draw[None])) * scale**2)
            cell = np.searchsorted(_CELLS[1:-1], special.gammainc(half, half * z))
        odds = np.log(widths[cell] / chances[np.arange(len(cell)), cell]).sum()
        return (
            sampler.weigh(point, z, rng, draw).log_weight
            + odds
            - sampler.proposal.log_density(point[None])[0]
        )

    points = own.points(draws[:, : len(model.parameters)], rng)
    above, below = np.array([[*map(log_ratio, points, draws)]]), []
    while True:
        below += [
            log_ratio(point, None)
            for point in rng.permutation(sampler.proposal.draw(budget // 4, rng))
        ]
        value, error = bridge({0: np.array([below]), 1: above})
        if error < aim or len(below) >= budget // 2:
            return value, error


def _fitted_to_draws(
    posterior: Posterior, rng: np.random.Generator
) -> tuple[Approximation, Mixture, Array]:
    """Sites and a proposal for the hyperparameters, with the points that it was fitted to."""
    field = posterior.landscape.field
    own = Approximation(field, sites_from_draws(posterior.model, posterior.run.draws, field.offset))
    points = own.points(evenly(posterior.run.pooled, 20_000), rng)
    rough = Component(points.mean(axis=0), np.diag(points.std(axis=0) + 1e-9), own.tail_weight)
    mixture = Mixture([rough], np.ones(1))
    for components in (1, 2, 3):
        mixture = fitted_mixture(mixture, own, points, components)
    return own, mixture, points
