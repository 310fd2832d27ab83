"""What is known of a posterior before sampling: its modes, and a proposal that covers them."""

from functools import cached_property

import numpy as np

from naismith.arrays import Array
from naismith.model.model import Model
from naismith.model.randomness import stream
from naismith.samplers.basis import Basis
from naismith.samplers.exact import Exact
from naismith.samplers.independence import Pilot, fit_proposal
from naismith.samplers.mixture import Component, Mixture
from naismith.samplers.modes import find_modes
from naismith.samplers.newton import Mode
from naismith.samplers.ties import collapsing_ties

DISPERSION = 2.0  # of the starting points, in posterior sds
_LEAST_VALLEY = 0.5  # in logs; a peak with less of a dip beside it is a shoulder of its neighbour
_LEAST_START_MASS = 1e-3


class Landscape:
    """Each part is worked out on first use, from a random stream of its own."""

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self.seed = model, seed

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.model)

    @cached_property
    def exact(self) -> Exact:
        return Exact(self.model, self.basis)

    @cached_property
    def ties(self) -> Array:
        return collapsing_ties(self.model, self.basis, stream(self.seed, "ties"))

    @cached_property
    def peaks(self) -> list[Mode]:
        return find_modes(self.model, self.basis, stream(self.seed, "modes"))

    @cached_property
    def modes(self) -> list[Mode]:
        """The peaks that a real valley separates from every larger one."""
        modes: list[Mode] = []
        for peak in self.peaks:
            if all(self._valley(peak, mode) > _LEAST_VALLEY for mode in modes):
                modes.append(peak)
        return modes

    @cached_property
    def approximation(self) -> Mixture:
        return self._mixture(self.peaks)

    @cached_property
    def pilot(self) -> Pilot:
        return fit_proposal(self.model, self.approximation, stream(self.seed, "pilot"))

    def mode_of(self, points: Array) -> Array:
        """The mode that each point belongs to."""
        return self._mixture(self.modes).log_terms(points).argmax(axis=0)

    def start(self, chain: int, rng: np.random.Generator) -> Array:
        """Chains take the modes in turn, so that R-hat exposes a sampler that cannot cross."""
        least = self.modes[0].log_mass + np.log(_LEAST_START_MASS)
        modes = [mode for mode in self.modes if mode.log_mass > least]
        mode = modes[chain % len(modes)]
        jump = mode.factor @ rng.standard_normal(len(mode.point))
        points = mode.point + np.outer([DISPERSION, 1, 0.1, 0], jump)
        plausible = self.model.log_density(points) > mode.height - 50 - 10 * len(jump)
        return points[plausible.argmax()]

    def _mixture(self, modes: list[Mode]) -> Mixture:
        # Posteriors approach the Normal as rows accumulate, and the proposal's tails follow.
        df = float(np.clip(4 + (len(self.model.x) - len(self.model.free)) / 10, 4, 200))
        shares = np.exp([mode.log_mass - modes[0].log_mass for mode in modes])
        shares = np.maximum(shares / shares.sum(), 0.05)
        return Mixture([Component(m.point, m.factor, df) for m in modes], shares / shares.sum())

    def _valley(self, one: Mode, other: Mode) -> float:
        path = np.linspace(one.point, other.point, 21)
        return min(one.height, other.height) - float(self.model.log_density(path, True).min())
