"""Median survival: where the rows' average survival curve falls to a half.

That is what a Kaplan-Meier curve shows. The mean of the rows' own medians is later, and far later
where a few rows are expected to last very long.
"""

from functools import cached_property

import numpy as np
from scipy.optimize.elementwise import find_root

from naismith.analysis.effects.averages import Nudge, Rows
from naismith.arrays import Array
from naismith.data.counterfactuals import Encoding, Setting
from naismith.model.families.base import Family
from naismith.model.families.observation import Observed

_STEP = 1e-5  # relative to a time


class MedianSurvival(Rows):
    """From time 0, even for rows that came under observation later."""

    def mean(self, setting: Setting) -> Array:
        self._prepare(frozenset(setting))
        return self._median(self._under(self._counterfactuals.encode(setting)))[None]

    def slope(self, nudge: Nudge, setting: Setting) -> Array:
        """How far the curve rises at the median, over how steeply it falls there."""
        self._prepare(frozenset({nudge.name, *setting}))
        below, above = (
            self._under(self._counterfactuals.encode({**setting, nudge.name: moved}))
            for moved in (nudge.below, nudge.above)
        )
        time = self._median(below)
        steps = (nudge.above - nudge.below)[self.measure.places[self.rows]]
        alive, wait = self._alive(time, below), _STEP * np.abs(time)
        rise = (self._alive(time, above) - alive) @ (self.weights / steps)
        fall = (alive - self._alive(time + wait, below)) @ self.weights / wait
        return (rise / fall)[None]

    @cached_property
    def _family(self) -> Family:
        """Of the true times, however they were observed."""
        family = self.model.family
        return family.inner if isinstance(family, Observed) else family

    def _under(self, encoding: Encoding) -> list[Array]:
        """eta and theta, each with a line for every draw."""
        natural = self.model.natural(self.draws, self._each(encoding, slice(None)) + self._rest)
        return [np.broadcast_to(own, (len(self.draws), np.shape(own)[-1])) for own in natural]

    def _alive(self, times: Array, natural: list[Array]) -> Array:
        """Draws by rows."""
        return np.exp(self._family.tails(times[:, None], self._response, *natural)[1])

    def _median(self, natural: list[Array]) -> Array:
        def excess(times: Array, draws: Array) -> Array:
            chosen = [own[draws.astype(int)] for own in natural]
            return self._alive(times, chosen) @ self.weights - 0.5

        each = self._family.quantile(0.5, self._response, *natural)
        first, last = each.min(axis=1), each.max(axis=1)
        bracket = first - _STEP * np.abs(first), last + _STEP * np.abs(last)
        draws, tolerances = np.arange(len(each)), {"xrtol": _STEP}
        return find_root(excess, bracket, args=(draws,), tolerances=tolerances).x
