"""Each row's linear predictor given the other rows, with the latent values integrated out.

It is exact for continuous families: a t is Normal given its mixing precisions. For counts it
rests on the Gaussian sites (Vehtari et al. 2016).
"""

import numpy as np

from naismith.arrays import Array
from naismith.model.cholesky import selected_inverse, solve_back
from naismith.model.families.continuous import Continuous
from naismith.model.model import Model
from naismith.model.target import Target
from naismith.samplers.basis import gaussian_stand_ins
from naismith.samplers.field.conditional import colour, condition, workspace
from naismith.samplers.field.field import Field, Sites
from naismith.samplers.field.kriging import Kriging
from naismith.samplers.field.sites import sites_from_draws


def cavities(
    model: Model, target: Target | None, draws: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Means and variances, draws by rows, given each draw's coefficients and hyperparameters.

    Without latent terms, it is the coefficients that are integrated out.
    """
    if not model.terms:
        return _over_coefficients(model, draws, rng)
    family, p, n = model.family, len(model.coefficients), len(model.x)
    means, variances = np.empty((2, len(draws), n))
    field = None if isinstance(target, Kriging) else Field(model, None)
    fixed = None if isinstance(family, Continuous) else sites_from_draws(model, draws, np.zeros(n))
    for k, draw in enumerate(draws[:, None]):
        offset = model.fixed_eta(draw)[0]
        if isinstance(family, Continuous):
            weights = family.precisions(rng, *model.at(draw))[0]
            sites = Sites(weights, weights * (model.design.y - offset))
        elif fixed:
            sites = Sites(fixed.weights, fixed.pulls - fixed.weights * offset)
        if field:
            mean, variance = _moments(field, sites, draw[:, p : len(model.parameters)])
        elif isinstance(target, Kriging):
            mean, variance = (part[0, model.design.codes[:, 0]] for part in target.moments(draw))
        # Divide the row's own site out of its posterior.
        left = np.maximum(1 - variance * sites.weights, 1e-14)
        means[k], variances[k] = offset + (mean - variance * sites.pulls) / left, variance / left
    return means, variances


def _over_coefficients(model: Model, draws: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """From a basis of the residuals' space, which keeps the digits of a leverage near 1."""
    assert isinstance(model.family, Continuous)
    (n, p), y, (centres, roots) = model.x.shape, model.design.y, gaussian_stand_ins(model)
    means, variances = np.empty((2, len(draws), n))
    for k, weights in enumerate(model.family.precisions(rng, *model.at(draws))):
        root = np.sqrt(weights)
        stacked = np.vstack([root[:, None] * model.x, np.diag(roots)])
        rest = np.linalg.qr(stacked, mode="complete")[0][:, p:]
        residuals = rest[:n] @ (np.append(root * (y - model.offset), roots * centres) @ rest)
        left = np.clip((rest[:n] ** 2).sum(axis=1), 1e-30, 1)
        means[k], variances[k] = y - residuals / (root * left), (1 - left) / (weights * left)
    return means, variances


def _moments(field: Field, sites: Sites, hyper: Array) -> tuple[Array, Array]:
    system, setting = field.system(sites), field.settings(hyper)[0][0]
    setting[0] = 1  # these sites already carry the noise's scale
    given, x = workspace(system), np.empty(field.pattern.size)
    condition(system, setting, given)
    inverse = selected_inverse(field.pattern, given.factor)
    variance = sum((2 - (a == b)) * inverse[at] for (a, b), at in field.pair_positions.items())
    for normal in given.normals:
        lost = normal.copy()
        solve_back(field.pattern, given.factor, lost, 0)
        variance -= lost[field.variables].sum(axis=0) ** 2
    colour(field.pattern, given, np.zeros(len(x)), x, 0)
    return x[field.variables].sum(axis=0), np.maximum(variance, 1e-300)
