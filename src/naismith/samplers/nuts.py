"""The No-U-Turn sampler: its densities, its warm-up and its chains.

It shares no accept step with the other samplers, which makes it a check on them all.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from naismith.approximation.chart import Chart
from naismith.arrays import Array
from naismith.model.target import Target
from naismith.samplers.base import Thinning
from naismith.samplers.trajectory import PhasePoint, Trajectory

_MOST_STEP = 1.2  # three such steps make the half turn that ends a path on a Normal target
_WINDOWS = 0.1, 0.3, 0.6, 1.0  # the ends of the warm-up's stages; the middle two fit the metric
_LEAST_WINDOW = 20


class Density(ABC):
    """A log density on all of real space, in coordinates whose posterior sds are near 1."""

    size: int

    @abstractmethod
    def value_and_gradient(self, position: Array) -> tuple[float, Array]: ...

    @abstractmethod
    def position_of(self, point: Array, rng: np.random.Generator) -> Array:
        """From a starting point, of which only the last coordinates may be given."""

    @abstractmethod
    def draws(
        self, positions: Array, whole: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The states at all the positions, and whole draws at those that `whole` marks."""


class Preconditioned(Density):
    """A target, in a chart's coordinates."""

    def __init__(self, target: Target, chart: Chart) -> None:
        self.target, self.chart, self.size = target, chart, len(chart.factor)
        self._steps = 1e-4 * chart.sds

    def value_and_gradient(self, position: Array) -> tuple[float, Array]:
        point = self.chart.points(position)[None]
        value, gradient = self.target.log_density(point), self.target.gradient(point, self._steps)
        return self.chart.pull_back(position, value[0], gradient[0])

    def position_of(self, point: Array, rng: np.random.Generator) -> Array:
        return self.chart.position(point)

    def draws(
        self, positions: Array, whole: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        states = self.target.evaluate(self.chart.points(positions), rng=rng)[0]
        return states, self.target.complete(states[whole], rng)


@dataclass(frozen=True)
class Standardised:
    """A density at centre + scales · z, as a function of z. This is the diagonal metric."""

    density: Density
    centre: Array
    scales: Array

    def __call__(self, z: Array) -> tuple[float, Array]:
        value, gradient = self.density.value_and_gradient(self.position(z))
        return value, gradient * self.scales

    def position(self, z: Array) -> Array:
        return self.centre + self.scales * z

    def refitted(self, moments: Array) -> "Standardised":
        """From the mean of z and of its gradient, and of their squares: 2 by 2 by size.

        Minimising Fisher's divergence, as nutpie does, is exact for a Normal from any two draws.
        """
        (mean, slope), (spread, steepness) = moments[0], moments[1] - moments[0] ** 2
        variance = np.where((spread > 0) & (steepness > 0), np.sqrt(spread / steepness), 1)
        centre = self.position(mean + variance * slope)
        return Standardised(self.density, centre, self.scales * np.sqrt(variance))


@dataclass
class Position:
    target: Standardised
    point: PhasePoint
    step_size: float
    kept: Array = field(default_factory=lambda: np.empty(0))
    divergences: int = 0


class Nuts(Thinning):
    method = "nuts"
    default_warmup = 300
    most_draws_for_each = 25

    def __init__(self, density: Density, most_kept: int = 0, acceptance: float = 0.8) -> None:
        self.density, self.most_kept, self.acceptance = density, most_kept, acceptance
        self.size = density.size

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Position:
        target = Standardised(self.density, np.zeros(self.size), np.ones(self.size))
        with np.errstate(all="ignore"):
            chain = Position(
                target, PhasePoint.at(target, self.density.position_of(point, rng)), 0.5
            )
            for stage, count in enumerate(np.diff(np.rint(warmup * np.array([0, *_WINDOWS])))):
                moments = self._adapt_step(chain, int(count), rng)
                if stage in (1, 2) and count >= _LEAST_WINDOW:
                    position, new = chain.target.position(chain.point.position), chain.target
                    chain.target = new = new.refitted(moments)
                    chain.point = PhasePoint.at(new, (position - new.centre) / new.scales)
        return chain

    def advance(
        self, position: Position, is_kept: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        found = np.empty((len(is_kept), self.size))
        with np.errstate(all="ignore"):
            for row in found:
                position.divergences += self._move(position, rng).is_divergent
                row[:] = position.target.position(position.point.position)
        return self.density.draws(found, is_kept, rng)

    def divergences(self, position: Position) -> int:
        return position.divergences

    def _move(self, chain: Position, rng: np.random.Generator) -> Trajectory:
        trajectory = Trajectory(chain.target, chain.step_size * rng.uniform(0.9, 1.1), rng)
        chain.point = trajectory.from_point(chain.point)
        return trajectory

    def _adapt_step(self, chain: Position, count: int, rng: np.random.Generator) -> Array:
        """Dual averaging over `count` draws. Returns the moments that refit the metric."""
        moments = np.zeros((2, 2, self.density.size))
        anchor = averaged = math.log(chain.step_size)
        shortfall = 0.0
        for t in range(1, count + 1):
            shortfall += (self.acceptance - self._move(chain, rng).acceptance - shortfall) / (
                t + 10
            )
            log_step = min(anchor - 10 * math.sqrt(t) * shortfall, math.log(_MOST_STEP))
            averaged += (log_step - averaged) * t**-0.75
            chain.step_size = math.exp(log_step)
            seen = np.array([chain.point.position, chain.point.force - chain.point.position])
            moments += np.array([seen, seen**2]) / count
        chain.step_size = math.exp(averaged)
        return moments
