"""The marginal likelihood: exact where it can be, otherwise by bridge sampling."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from naismith.arrays import Array, blocks, evenly
from naismith.config.model import Sampling
from naismith.errors import InputError, listed
from naismith.fitting.diagnostics import mcse
from naismith.fitting.landscape import Landscape
from naismith.fitting.posterior import Posterior
from naismith.fitting.sampling import sample
from naismith.model.model import Model
from naismith.model.propriety import improper_parameters
from naismith.model.randomness import stream, subseed
from naismith.samplers.exact import is_conjugate
from naismith.samplers.mixture import Mixture

TARGET_ERROR = 0.01
_AIM = 0.007  # leaves room for a prior's reweighting, and for the error of the error
# The budget: this many proposals, or this many multiplications, whichever comes first.
MOST_PROPOSALS, MOST_WORK = 2_000_000, 4e11
_LONGER_RUN = Sampling(target_ess=30_000, max_draws=50_000)


@dataclass(frozen=True)
class Evidence:
    log_evidence: float
    error: float  # a standard error; 0 where the value is exact
    method: str


def improper_priors(model: Model) -> list[str]:
    return list(dict.fromkeys(f"{p.key}: {p.prior.spec}" for p in improper_parameters(model)))


def evidence(posterior: Posterior) -> Evidence:
    if improper := improper_priors(posterior.model):
        raise InputError(f"the evidence is undefined under an improper prior ({listed(improper)})")
    return log_normaliser(posterior)


def log_normaliser(posterior: Posterior, aim: float = _AIM) -> Evidence:
    """The log integral of prior times likelihood, whether or not the prior is normalised."""
    model = posterior.model
    if not len(model.free):
        return Evidence(float(model.log_likelihood(posterior.run.pooled[:1])[0]), 0.0, "exact")
    if is_conjugate(model):
        return Evidence(posterior.landscape.exact.scale.log_integral, 0.0, "exact")
    found = _bridge_sampling(posterior.landscape, posterior.run.states, aim)
    if found.error > max(aim, TARGET_ERROR) and posterior.affordable_refits >= 8:
        # More proposals have stopped helping, so the chains are what is short.
        landscape = Landscape(model, subseed(posterior.seed, "longer run"))
        longer = sample(landscape, "auto", _LONGER_RUN, posterior.threads)
        if not longer.problems:
            found = _bridge_sampling(landscape, longer.states, aim)
    return found


def _bridge_sampling(landscape: Landscape, states: Array, aim: float) -> Evidence:
    """Half of each chain shapes the proposal; the other half meets its draws on the bridge."""
    model, rng = landscape.model, stream(landscape.seed, "evidence")
    (chains, length, width), (n, p) = states.shape, model.x.shape
    budget = int(np.clip(MOST_WORK / (n * (p + 10) + 20 * p * p), 4000, MOST_PROPOSALS))
    fitting = model.points(evenly(states[:, : length // 2].reshape(-1, width), 20_000), rng)
    mixture = landscape.approximation
    for _ in range(4):
        mixture = mixture.refitted(fitting, np.ones(len(fitting)))
    proposal = mixture.defended()

    held = evenly(states[:, length // 2 :].swapaxes(0, 1), budget // 4 // chains).swapaxes(0, 1)
    posterior_ratios = _log_ratios(model, proposal, model.points(held.reshape(-1, width), rng))
    proposal_ratios, wanted = np.empty(0), 2000
    while True:
        for part in blocks(wanted - len(proposal_ratios), width):
            points = proposal.draw(part.stop - part.start, rng)
            proposal_ratios = np.append(proposal_ratios, _log_ratios(model, proposal, points))
        value, error = _bridge(posterior_ratios.reshape(chains, -1), proposal_ratios)
        if error < aim or wanted >= budget:
            return Evidence(value, error, "bridge sampling")
        wanted = min(budget, int(wanted * np.clip(1.2 * (error / aim) ** 2, 1.5, 10)))


def _log_ratios(model: Model, proposal: Mixture, points: Array) -> Array:
    return model.log_density(points) - proposal.log_density(points)


def _bridge(posterior_ratios: Array, proposal_ratios: Array) -> tuple[float, float]:
    """Meng and Wong's (1996) optimal bridge, with Frühwirth-Schnatter's (2004) error."""
    spread, error = posterior_ratios.var(), mcse(posterior_ratios)
    effective = spread / error**2 if error else posterior_ratios.size
    odds = np.log(effective / len(proposal_ratios))
    value = float(np.median(posterior_ratios))
    for _ in range(200):
        from_proposal = special.expit(proposal_ratios - value + odds) + 1e-300
        from_posterior = special.expit(value - odds - posterior_ratios) + 1e-300
        step = float(np.log(from_proposal.mean() / from_posterior.mean()) - odds)
        value += step
        if abs(step) < 1e-6:
            break
    errors = (
        (from_proposal / from_proposal.mean()).std() / np.sqrt(len(from_proposal)),
        mcse(from_posterior / from_posterior.mean()),
    )
    return value, float(np.hypot(*errors))
