"""Take the fitted noise out of the linear predictor, so that replicates are a fair yardstick.

Under wide priors each coefficient fits some of the data's noise, and its draws add as much again.
With p coefficients and n rows, plain replicates of a correct Normal model therefore have a variance
2pσ²/n above that of the data, and fail any check of their spread once p is large.
"""

import numpy as np

from naismith.arrays import Array, evenly
from naismith.model.model import Model

_DRAWS, _NEWTON_STEPS, _STEP = 200, 3, 1e-4
_SLIGHT = 0.9  # a pull that keeps this much is nearly linear


def deflated(model: Model, draws: Array, rows: Array) -> Array:
    """The linear predictor, draws by rows, pulled towards its mean until that excess is gone."""
    response, eta, *theta = model.at(draws, rows)
    weights, kept = _excess(model, evenly(draws, _DRAWS), rows)
    if kept >= 1:
        return eta
    signal = eta - model.design.offset[rows]
    pulled = eta - (1 - kept) * (signal - (signal @ weights)[:, None])

    def total(eta: Array) -> Array:
        return model.family.mean(response, eta, *theta).sum(axis=1, keepdims=True)

    wanted, step = total(eta), _STEP * model.spread
    # Under a curved link the pull moves the total, so restore it.
    for _ in range(1 if kept > _SLIGHT else _NEWTON_STEPS):
        found = total(pulled)
        slope = np.fmax((total(pulled + step) - found) / step, 1e-300)
        pulled += np.clip((wanted - found) / slope, -model.spread, model.spread)
    return pulled


def _excess(model: Model, draws: Array, rows: Array) -> tuple[Array, float]:
    """The rows' weights in the mean, and the share of the predictor's spread to keep.

    A replicate's errors are unrelated to its predictor. The real errors at a draw run against it,
    by about p under wide priors and by nothing where the prior is learnt, as for latent terms.
    """
    _, eta, *_ = arguments = model.at(draws, rows)
    information = np.broadcast_to(model.family.information(*arguments), eta.shape).mean(axis=0)
    weights = information / information.sum()
    signal = eta - model.design.offset[rows]
    signal -= (signal @ weights)[:, None]
    spread = (signal**2 @ information).mean()
    if not spread > 1e-12:
        return weights, 1.0
    covariance = (model.family.gradient(*arguments) * signal).sum(axis=1).mean()
    return weights, float(np.sqrt(np.clip(1 + 2 * covariance / spread, 0, 1)))
