"""The No-U-Turn sampler (Hoffman and Gelman 2014), from nutpie.

It shares no accept step or proposal with the other samplers, which makes it a check on them all.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from naismith.approximation.newton import Mode
from naismith.arrays import Array, evenly
from naismith.model.target import Target
from naismith.samplers.base import Sampler

_LEAST_TUNING = 50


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
        """The states at all the positions, and whole draws at those that `whole` lists."""


class Preconditioned(Density):
    """A target, measured from one of its modes."""

    def __init__(self, target: Target, mode: Mode) -> None:
        self.target, self.mode, self.size = target, mode, len(mode.point)
        self._steps = 1e-4 * np.linalg.norm(mode.factor, axis=1)

    def value_and_gradient(self, position: Array) -> tuple[float, Array]:
        point = (self.mode.point + self.mode.factor @ position)[None]
        gradient = self.target.gradient(point, self._steps)[0] @ self.mode.factor
        return self.target.log_density(point)[0], gradient

    def position_of(self, point: Array, rng: np.random.Generator) -> Array:
        return np.linalg.solve(self.mode.factor, point - self.mode.point)

    def draws(
        self, positions: Array, whole: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        states = self.target.evaluate(self.mode.point + positions @ self.mode.factor.T, rng=rng)[0]
        return states, self.target.complete(states[whole], rng)


@dataclass
class Position:
    position: Array
    warmup: int
    kept: Array | None = None
    divergences: int = 0


class Nuts(Sampler):
    """nutpie cannot resume a chain, so each stretch tunes afresh from where the last one ended."""

    method = "nuts"
    default_warmup = 300
    most_draws_for_each = 25

    def __init__(self, density: Density, most_kept: int = 0, acceptance: float = 0.8) -> None:
        self.density, self.most_kept, self.acceptance = density, most_kept, acceptance

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Position:
        return Position(self.density.position_of(point, rng), max(warmup, _LEAST_TUNING))

    def draw(self, position: Position, states: Array, rng: np.random.Generator) -> None:
        import nutpie
        from nutpie.compiled_pyfunc import from_pyfunc

        size, start = self.density.size, position.position
        compiled = from_pyfunc(
            size,
            lambda: self._quietly,
            lambda *seeds: lambda x: {"x": x.copy()},
            *([np.dtype(float)], [(size,)], ["x"]),
            make_initial_point_fn=lambda seed: start.copy(),
        )
        trace = nutpie.sample(
            compiled,
            draws=len(states),
            tune=position.warmup,
            chains=1,
            seed=int(rng.integers(2**31)),
            target_accept=self.acceptance,
            save_warmup=False,
            progress_bar=False,
        )
        positions = trace.posterior["x"].to_numpy()[0]
        whole = evenly(np.arange(len(states)), self.most_kept)
        states[:], kept = self.density.draws(positions, whole, rng)
        earlier = kept[:0] if position.kept is None else position.kept
        position.position = positions[-1]
        position.kept = evenly(np.vstack([earlier, kept]), self.most_kept)
        position.divergences += int(trace.sample_stats["diverging"].sum())

    def divergences(self, position: Position) -> int:
        return position.divergences

    def draws(
        self, position: Position, states: Array, most: int, rng: np.random.Generator
    ) -> Array:
        return evenly(np.asarray(position.kept), most)

    def _quietly(self, position: Array) -> tuple[float, Array]:
        """A trajectory that overflows is a divergence, which nutpie counts."""
        with np.errstate(all="ignore"):
            value, gradient = self.density.value_and_gradient(position)
        return float(value) if np.isfinite(gradient).all() else -np.inf, gradient
