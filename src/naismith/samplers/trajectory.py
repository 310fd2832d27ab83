"""One transition of the multinomial No-U-Turn sampler (Hoffman and Gelman 2014; Betancourt 2017).

The target should be near a standard Normal. That part of the dynamics is an exact rotation
(Shahbaba et al. 2014), so only the departure from it limits the step, whatever the dimension.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from naismith.arrays import Array

MAX_DEPTH = 10
_DIVERGENT_ENERGY = 1000.0

type LogDensity = Callable[[Array], tuple[float, Array]]  # its value and gradient


class PhasePoint(NamedTuple):
    position: Array
    momentum: Array
    log_density: float
    force: Array  # the gradient, less that of a standard Normal

    @classmethod
    def at(cls, target: LogDensity, position: Array) -> "PhasePoint":
        value, gradient = target(position)
        return cls(position, 0 * position, value, gradient + position)

    @property
    def energy(self) -> float:
        return 0.5 * self.momentum.dot(self.momentum) - self.log_density


class _Tree(NamedTuple):
    first: PhasePoint  # in time
    last: PhasePoint
    chosen: PhasePoint
    log_weight: float
    has_turned: bool = False


@dataclass
class Trajectory:
    """Made for one transition, after which it holds that transition's diagnostics."""

    target: LogDensity
    step_size: float
    rng: np.random.Generator
    steps: int = 0
    is_divergent: bool = False
    _acceptances: float = 0.0
    _energy: float = 0.0

    @property
    def acceptance(self) -> float:
        """The mean over its steps of the Metropolis probability."""
        return self._acceptances / self.steps

    def from_point(self, start: PhasePoint) -> PhasePoint:
        """Double the path until it turns back, and draw one of its points."""
        start = start._replace(momentum=self.rng.standard_normal(len(start.position)))
        tree, self._energy = _Tree(start, start, start, 0.0), start.energy
        for depth in range(MAX_DEPTH):
            is_forward = self.rng.random() < 0.5
            if not (added := self._beyond(tree, is_forward, depth)):
                break
            if (tree := self._joined(tree, added, is_forward, favours_added=True)).has_turned:
                break
        return tree.chosen

    def _beyond(self, tree: _Tree, is_forward: bool, depth: int) -> _Tree | None:
        """The next 2 ** depth points, or None if they diverge or turn back among themselves."""
        if not depth:
            return self._step(tree.last if is_forward else tree.first, is_forward)
        near = self._beyond(tree, is_forward, depth - 1)
        if not near or not (far := self._beyond(near, is_forward, depth - 1)):
            return None
        both = self._joined(near, far, is_forward, favours_added=False)
        return None if both.has_turned else both

    def _step(self, point: PhasePoint, is_forward: bool) -> _Tree | None:
        angle = self.step_size if is_forward else -self.step_size
        cos, sin, pushed = (
            math.cos(angle),
            math.sin(angle),
            point.momentum + angle / 2 * point.force,
        )
        position = cos * point.position + sin * pushed
        value, gradient = self.target(position)
        force = gradient + position
        momentum = cos * pushed - sin * point.position + angle / 2 * force
        new = PhasePoint(position, momentum, value, force)
        self.steps += 1
        if not abs(error := new.energy - self._energy) < math.inf or error > _DIVERGENT_ENERGY:
            self.is_divergent = True
            return None
        self._acceptances += math.exp(-max(error, 0))
        return _Tree(new, new, new, -error)

    def _joined(self, old: _Tree, added: _Tree, is_forward: bool, favours_added: bool) -> _Tree:
        gap = abs(old.log_weight - added.log_weight)
        total = max(old.log_weight, added.log_weight) + math.log1p(math.exp(-gap))
        log_chance = added.log_weight - (old.log_weight if favours_added else total)
        chosen = added.chosen if log_chance > -self.rng.standard_exponential() else old.chosen
        early, late = (old, added) if is_forward else (added, old)
        # The two further checks catch a path that has come nearly full circle.
        has_turned = _has_turned(early.first, late.last) or (
            early.first is not early.last
            and (_has_turned(early.first, late.first) or _has_turned(early.last, late.last))
        )
        return _Tree(early.first, late.last, chosen, total, has_turned)


def _has_turned(first: PhasePoint, last: PhasePoint) -> bool:
    span = last.position - first.position
    return bool(span.dot(first.momentum) < 0 or span.dot(last.momentum) < 0)
