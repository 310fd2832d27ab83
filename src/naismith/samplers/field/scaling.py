"""Let the pseudo-observations follow the hyperparameters, so that the law of ξ need not.

Any scaling leaves the posterior exact. A good one lets the hyperparameters jump into their tails,
and out again.
"""

import numpy as np

from naismith.arrays import Array
from naismith.model.links import IDENTITY
from naismith.model.model import Model

_FOLLOWING = 0.75  # of the way: neighbours in a field pin each other's size a little


class Scaling:
    """Precision goes against the family's noise. But where rows give only a value's sign, as one
    yes or no does, they say as much in units of its prior sd, however large that is."""

    def __init__(self, model: Model, typical: Array) -> None:
        """`typical` holds the hyperparameters at which the pseudo-observations were fitted."""
        self._model, response = model, model.design.response
        self._row = response.take(response.spaced_cases(1))
        # The levels that the data do pin would suffer for it, so they must be few.
        self._share = _FOLLOWING * max(0, 5 * _share_unbounded(model) - 4)
        self._typical = self._sds(typical[None])

    def at(self, hyper: Array) -> tuple[Array, Array]:
        """What multiplies their sds, and what multiplies their means."""
        with np.errstate(all="ignore"):
            ratios = np.nan_to_num(self._sds(hyper) / self._typical, nan=1).clip(1e-3, 1e3)
        reach = ratios[1] ** self._share
        return ratios[0] ** (1 - self._share) * reach, reach

    def _sds(self, hyper: Array) -> Array:
        """Of a typical row's noise, and of that plus its latent values."""
        model, family = self._model, self._model.family
        states = np.hstack([np.zeros((len(hyper), len(model.coefficients))), hyper])
        centres = np.array([[[own.centre]] for own in model.defaults]).repeat(len(hyper), axis=1)
        eta, *theta = model.natural(states, centres)
        if family.link is IDENTITY:  # where the errors may have no variance
            noise = np.broadcast_to(family.error_scale(self._row, *theta), eta.shape)[:, 0]
        else:
            noise = family.noise_variance(self._row, eta, *theta)[:, 0] ** 0.5
        sds = [
            own[0] for k, (*_, own) in enumerate(model.latent(states)) if k in model.sparse_terms
        ]
        return np.array([noise, np.linalg.norm([noise, *sds], axis=0)])


def _share_unbounded(model: Model) -> float:
    """The share of the finest term's levels whose rows all lie at one open end of the response."""
    if not model.sparse_terms:
        return 0.0
    codes = max((model.design.placements[k].codes for k in model.sparse_terms), key=np.max)
    ends = model.family.open_ends(model.design.response)
    is_unbounded = np.logical_or(*(np.bincount(codes, ~is_at_end) == 0 for is_at_end in ends))
    return float(is_unbounded[np.bincount(codes) > 0].mean())
