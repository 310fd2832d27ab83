"""Each count's probability given the rest of its group, with the group's effect integrated out.

A few small counts leave that effect far from Normal, so this uses adaptive quadrature.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.model.families.discrete import Discrete
from naismith.model.model import Model

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(21)
_NEWTON_STEPS = 40


class GroupIntegrals:
    """Over the grouping with the most levels."""

    def __init__(self, model: Model, draws: Array) -> None:
        column = int(np.argmax([term.size for term in model.terms]))
        _, self._values, (sd,) = [*model.latent(draws)][column]
        self._model, self._draws, self._variance = model, draws, sd[:, None] ** 2
        self._codes = model.design.codes[:, column]
        self._order, sizes = self._codes.argsort(kind="stable"), np.bincount(self._codes)
        self.sizes, self._firsts = sizes[self._codes], (sizes.cumsum() - sizes)[self._codes]

    def left_out(self, rows: Array) -> tuple[Array, Array, Array]:
        """Draws by rows: the log probability, and the linear predictor's mean and variance."""
        sizes = self.sizes[rows]
        starts = sizes.cumsum() - sizes
        members = self._order[
            np.repeat(self._firsts[rows] - starts, sizes) + np.arange(sizes.sum())
        ]
        is_own = members == np.repeat(rows, sizes)
        whole = self._quadrature(rows, members, starts, np.ones(len(members)))[1]
        effects, rest = self._quadrature(rows, members, starts, ~is_own)
        weights = special.softmax(rest, axis=0)
        mean = (weights * effects).sum(axis=0)
        others = self._model.eta(self._draws, rows) - self._values[:, self._codes[rows]]
        log_mass = special.logsumexp(whole, axis=0) - special.logsumexp(rest, axis=0)
        return log_mass, others + mean, (weights * (effects - mean) ** 2).sum(axis=0)

    def _quadrature(
        self, rows: Array, members: Array, starts: Array, counted: Array
    ) -> tuple[Array, Array]:
        """Nodes for each row's group effect, and the log of what each adds to the integral."""
        family, (y, eta, *given) = self._model.family, self._model.at(self._draws, members)
        assert isinstance(family, Discrete)
        eta, peak = eta - self._values[:, self._codes[members]], self._values[:, self._codes[rows]]

        def summed(function: Callable[..., Array], effect: Array) -> Array:
            each = function(y, eta + np.repeat(effect, self.sizes[rows], axis=1), *given)
            return np.add.reduceat(each * counted, starts, axis=1)

        for _ in range(_NEWTON_STEPS):
            slope = summed(family.score, peak) - peak / self._variance
            precision = summed(family.information, peak) + 1 / self._variance
            peak = peak + np.clip(slope / precision, -1, 1)
            if (slope**2 < 0.01 * precision).all():
                break
        effects = peak + _NODES[:, None, None] / np.sqrt(precision)
        heights = np.array([summed(family.log_likelihood, effect) for effect in effects])
        heights -= 0.5 * (effects**2 / self._variance + np.log(precision))
        return effects, heights + (np.log(_WEIGHTS) + 0.5 * _NODES**2)[:, None, None]
