"""Find the posterior's modes. Heavy tails, or a prior at odds with the data, can make several."""

from collections.abc import Callable

import numpy as np

from naismith.approximation.basis import Basis
from naismith.approximation.newton import Mode, find_mode
from naismith.approximation.reweighting import Reweighting
from naismith.arrays import Array
from naismith.model.model import Model
from naismith.model.parameters import Parameter
from naismith.model.target import Target

MOST_MODES = 8
_NEGLIGIBLE = 14.0  # in logs: under a millionth of the main mode's mass
_EM_STEPS = 40
_SCALE_TRIALS = np.array([1.0, 0.5, 0.8, 0.95, 1.05, 1.25, 2.0, 8.0])


def find_modes(model: Model, basis: Basis, rng: np.random.Generator) -> list[Mode]:
    """The modes that matter, the largest first."""
    return find_modes_from(model, *_starts(model, basis, rng))


def find_modes_from(target: Target, starts: Array, factors: Callable[[int], Array]) -> list[Mode]:
    densities = target.log_density(starts, smooth=True)
    modes: list[Mode] = []
    tried: list[Mode] = []
    for k in np.argsort(-densities):
        hopeless = densities[k] < densities.max() - 2 * _NEGLIGIBLE - len(target.free)
        if hopeless or len(tried) >= 2 * MOST_MODES:
            break
        if any(known.distance(starts[k]) < 1 for known in modes + tried):
            continue
        tried.append(Mode(starts[k], factors(k), densities[k]))
        mode = find_mode(target, starts[k], tried[-1].factor)
        if all(
            min(known.distance(mode.point), mode.distance(known.point)) > 0.5 for known in modes
        ):
            modes.append(mode)
    modes.sort(key=lambda mode: -mode.log_mass)
    return [mode for mode in modes[:MOST_MODES] if mode.log_mass >= modes[0].log_mass - _NEGLIGIBLE]


def _starts(
    model: Model, basis: Basis, rng: np.random.Generator
) -> tuple[Array, Callable[[int], Array]]:
    u, sigma = (_local_fits if model.family.scale else _plain_fits)(model, basis, rng)
    p = len(model.coefficients)
    states = np.empty((len(u), len(model.parameters)))
    inverse_sds = np.sqrt(basis.conditional(sigma[:, None])[1])  # of u
    margins = 1 / np.sqrt(
        inverse_sds**2 @ basis.inverse**2
    )  # each coefficient's sd, given the others
    for k, w in enumerate(u @ basis.transform.T):
        states[k, :p] = _within_bounds(
            model, w, inverse_sds[k][:, None] * basis.inverse, margins[k] / 2
        )
    for j, hyper in enumerate(model.family.hyperparameters, start=p):
        guess = sigma if hyper.start is None else np.full(len(u), hyper.start)
        states[:, j] = model.parameters[j].inside(guess, 0.1 * guess)
    points = model.unconstrain(states)

    def factor(k: int) -> Array:
        """A rough covariance root at start k, which Newton's method then corrects."""
        root = np.eye(len(model.free)) / np.sqrt(len(model.x))
        nudged = states[k] + np.append(1e-3 * margins[k], np.zeros(len(model.hyperparameters)))
        stretch = (model.unconstrain(nudged[None])[0] - points[k])[:p] / (1e-3 * margins[k])
        root[:p, :p] = stretch[:, None] * basis.transform / inverse_sds[k]
        return root

    return points, factor


def _within_bounds(model: Model, w: Array, root: Array, margins: Array) -> Array:
    """Move coefficients inside their priors' ranges, and let the others make up for it.

    Moved alone, one of two correlated coefficients would spoil the fit. `root` is a square root
    of their precision.
    """
    bounded = [j for j in model.bounded if j < len(w)]
    moved, is_held = w.copy(), np.zeros(len(w), bool)
    while True:
        wanted = moved.copy()
        for j in bounded:
            moved[j] = model.coefficients[j].inside(wanted[j], margins[j])
        if not (moved != wanted)[~is_held].any():
            return moved
        is_held |= moved != wanted
        gap, free = root[:, is_held] @ (w - moved)[is_held], root[:, ~is_held] * margins[~is_held]
        moved[~is_held] = w[~is_held] + margins[~is_held] * np.linalg.lstsq(free, gap)[0]


def _plain_fits(model: Model, basis: Basis, rng: np.random.Generator) -> tuple[Array, Array]:
    """Without a σ to estimate: least squares on the link's scale, the prior, and subsets."""
    hyper = [hyper.start or model.spread for hyper in model.family.hyperparameters]
    rough = np.append(basis.transform @ basis.conditional(model.spread)[0], hyper)
    response, _, *theta = model.at(rough[None])
    eta = (model.family.working_response(model.design) + model.design.offset)[None]
    noise = float(model.family.information(response, eta, *theta).mean() ** -0.5)
    u = np.vstack([basis.conditional(noise * widened)[0] for widened in (1, 1e6)])
    if model.family.tail:
        u = np.vstack([u, Reweighting(model, basis, rng).subset_fits()])
    elif model.has_gaussian_priors:
        u = u[:1]  # the priors then add no mode of their own
    return u, np.full(len(u), noise)


def _local_fits(model: Model, basis: Basis, rng: np.random.Generator) -> tuple[Array, Array]:
    """Coefficients in the basis, and σ, after EM from least squares, the prior and subsets."""
    search = Reweighting(model, basis, rng)
    u = np.vstack(
        [basis.conditional(1e-3 * model.spread)[0], basis.conditional(1e6 * model.spread)[0]]
    )
    family = model.family
    assert family.scale
    scale, nu = model.hyperparameters[model.position(family.scale)], 1e6
    if family.tail:
        u = np.vstack([u, search.subset_fits()])
        tail = model.hyperparameters[model.position(family.tail)].prior
        # Heavier tails make more modes, so search near the heaviest that the prior allows.
        nu = float(tail.quantile(np.array(1e-4)))
        nu = nu if tail.spec.is_fixed else max(nu, 1.0)
    residuals = np.abs(search.residuals(u))
    floor = 1e-13 * (model.spread + np.abs(search.y).mean())
    rank = min(len(search.y) - 1, u.shape[1] + (len(search.y) - u.shape[1]) // 4)
    sigma = np.maximum(np.sort(residuals, axis=1)[:, rank], floor)
    for step in range(_EM_STEPS):
        squares = search.residuals(u) ** 2
        weights = search.each * (nu + 1) / (nu + squares / sigma[:, None] ** 2)
        previous = sigma
        sigma = np.maximum(
            _best_scale(scale, sigma, (weights * squares).sum(1), len(model.x)), floor
        )
        u = search.solve(weights / sigma[:, None] ** 2, basis.prior**2)
        if step % 4 == 3:
            keep = _distinct(search.residuals(u), sigma)
            u, sigma, previous = u[keep], sigma[keep], previous[keep]
            if np.allclose(sigma, previous, rtol=2e-3, atol=0):
                break
    return u, sigma


def _best_scale(scale: Parameter, sigma: Array, squares: Array, n: int) -> Array:
    """EM's update of σ under any prior: the best of the likelihood's choice and some neighbours."""
    if scale.is_fixed:
        return np.full(len(sigma), scale.state(np.array(scale.prior.spec.values[0])))
    trials = np.column_stack([np.sqrt(squares / n) + 1e-100, np.outer(sigma, _SCALE_TRIALS)])
    trials = scale.inside(trials, 1e-3 * trials)
    values = scale.value(trials)
    prior = scale.prior.log_density(values.ravel()).reshape(trials.shape) + np.log(values)
    densities = prior - n * np.log(trials) - 0.5 * squares[:, None] / trials**2
    return trials[np.arange(len(trials)), densities.argmax(axis=1)]


def _distinct(residuals: Array, sigma: Array) -> Array:
    """The fits that have not yet met another."""
    remaining, kept = np.arange(len(sigma)), []
    while len(remaining):
        first = remaining[0]
        kept.append(first)
        gaps = np.abs(residuals[remaining] - residuals[first]).max(axis=1)
        apart = (gaps > 0.3 * sigma[first]) | (
            np.abs(np.log(sigma[remaining] / sigma[first])) > 0.2
        )
        remaining = remaining[apart]
    return np.array(kept)
