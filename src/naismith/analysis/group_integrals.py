"""Each count's probability given the rest of its group, with the group's effect integrated out.

A few small counts leave that effect far from Normal, so this uses adaptive quadrature.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.model.model import Model

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(21)
_NEWTON_STEPS = 40


class GroupIntegrals:
    """Over the first value of each level of one term, given all the other values."""

    @staticmethod
    def term_of(model: Model, draws: Array) -> int | None:
        """Of the terms that say how one value depends on the others, that with the most levels."""
        levels = {
            k: len(term.structure.levels)
            for k, (term, values, hyper) in enumerate(model.latent(draws[:1]))
            if k in model.sparse_terms and term.full_conditional(values, *hyper)
        }
        return max(levels, key=lambda k: levels[k], default=None)

    def __init__(self, model: Model, draws: Array) -> None:
        k = self.term_of(model, draws)
        assert k is not None
        term, values, hyper = [*model.latent(draws)][k]
        conditional = term.full_conditional(values, *hyper)
        assert conditional
        self._model, self._draws, (self._mean, self._variance) = model, draws, conditional
        self._values, self._loadings = values[:, :: term.width], model.loadings[k][:, 0]
        self._codes = model.design.placements[k].codes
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
        with_row = self._quadrature(rows, members, starts, np.ones(len(members)))[1]
        effects, without_row = self._quadrature(rows, members, starts, ~is_own)
        weights = special.softmax(without_row, axis=0)
        mean = (weights * effects).sum(axis=0)
        loadings, now = self._loadings[rows], self._values[:, self._codes[rows]]
        eta = self._model.eta(self._draws, rows) + loadings * (mean - now)
        variance = loadings**2 * (weights * (effects - mean) ** 2).sum(axis=0)
        log_mass = special.logsumexp(with_row, axis=0) - special.logsumexp(without_row, axis=0)
        return log_mass, eta, np.maximum(variance, 1e-100)

    def _quadrature(
        self, rows: Array, members: Array, starts: Array, counted: Array
    ) -> tuple[Array, Array]:
        """Nodes for each row's group effect, and the log of what each adds to the integral."""
        family, (response, eta, *theta) = self._model.family, self._model.at(self._draws, members)
        loadings, levels = self._loadings[members], self._codes[rows]
        eta = eta - loadings * self._values[:, self._codes[members]]
        mode, mean, variance = (a[:, levels] for a in (self._values, self._mean, self._variance))

        def summed(function: Callable[..., Array], effect: Array, order: int = 0) -> Array:
            """A derivative of this order in eta gains that power of the loadings."""
            moved = eta + loadings * np.repeat(effect, self.sizes[rows], axis=1)
            each = function(response, moved, *theta) * (counted * loadings**order)
            return np.add.reduceat(each, starts, axis=1)

        longest_step = 1 / np.maximum(np.maximum.reduceat(np.abs(loadings), starts), 1e-100)
        for _ in range(_NEWTON_STEPS):
            gradient = summed(family.gradient, mode, 1) - (mode - mean) / variance
            precision = summed(family.information, mode, 2) + 1 / variance
            mode = mode + np.clip(gradient / precision, -longest_step, longest_step)
            if (gradient**2 < 0.01 * precision).all():
                break
        effects = mode + _NODES[:, None, None] / np.sqrt(precision)
        logs = np.array([summed(family.log_likelihood, effect) for effect in effects])
        logs -= 0.5 * ((effects - mean) ** 2 / variance + np.log(precision))
        return effects, logs + (np.log(_WEIGHTS) + 0.5 * _NODES**2)[:, None, None]
