"""Climb to a mode of the posterior, and measure its curvature there."""

from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array
from naismith.model.target import Target

_LENGTHS = np.array([0.0, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 1.0, 2.0])
_PROBE = 0.01
_MOST_STEPS = 60


@dataclass(frozen=True)
class Mode:
    point: Array
    factor: Array  # a square root of the inverse curvature
    log_density: float

    @property
    def log_mass(self) -> float:
        """Laplace's approximation, up to a constant."""
        return self.log_density + float(np.linalg.slogdet(self.factor)[1])

    def distance(self, point: Array) -> float:
        return float(np.linalg.norm(np.linalg.solve(self.factor, point - self.point)))


def find_mode(target: Target, point: Array, factor: Array) -> Mode:
    """Newton's method, in coordinates that each step whitens anew, so units never matter."""
    log_density = float(target.log_density(point[None], smooth=True)[0])
    for _ in range(_MOST_STEPS if len(point) else 0):
        probes = np.vstack([point, point + _PROBE * factor.T])
        with np.errstate(all="ignore"):
            gradients = target.gradient(probes, 1e-3 * np.linalg.norm(factor, axis=1)) @ factor
        if not np.isfinite(gradients).all():
            factor = factor / 10
            continue
        curvature = (gradients[0] - gradients[1:]) / _PROBE
        sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        # Absolute values lead uphill from a saddle; the bound tames a flat direction.
        rescale = axes / np.sqrt(np.maximum(np.abs(sizes), 0.04))
        factor, slope = factor @ rescale, gradients[0] @ rescale
        trials = point + np.outer(_LENGTHS, factor @ slope)
        densities = target.log_density(trials, smooth=True)
        point, gain = trials[densities.argmax()], densities.max() - log_density
        log_density = densities.max()
        if gain < 0.005 and (sizes > 0.25).all() and (sizes < 100).all():
            break
    return Mode(point, factor, float(log_density))
