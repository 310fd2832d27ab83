"""Bridge sampling (Meng and Wong 1996) along a sequence of tempered densities."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.fitting.diagnostics import mcse


def bridge(tempering: Mapping[float, Array]) -> tuple[float, float]:
    """The log normaliser and its standard error.

    Rung t holds the log ratios of the posterior to a normalised proposal, as chains by draws
    from proposal × ratio^t. Two rungs, 0 and 1, make the ordinary bridge.
    """
    total, influence = 0.0, {t: np.zeros(ratios.shape) for t, ratios in tempering.items()}
    for low, high in pairwise(sorted(tempering)):
        below, above = (high - low) * tempering[low], (high - low) * tempering[high]
        odds = np.log(_effective(above) / _effective(below))
        value = float(np.median(above))
        for _ in range(200):
            from_below = special.expit(below - value + odds) + 1e-300
            from_above = special.expit(value - odds - above) + 1e-300
            step = float(np.log(from_below.mean() / from_above.mean()) - odds)
            value += step
            if abs(step) < 1e-6:
                break
        total += value
        influence[low] += from_below / from_below.mean()
        influence[high] -= from_above / from_above.mean()
    error = float(np.linalg.norm([mcse(series) for series in influence.values()]))
    if error > 0.5:
        # The rungs barely overlap. Jensen's inequality still puts the value between their means.
        means = {t: ratios[np.isfinite(ratios)].mean() for t, ratios in tempering.items()}
        gaps = [
            (high - low) * (means[high] - means[low]) for low, high in pairwise(sorted(tempering))
        ]
        error = max(error, float(np.sqrt(max(gaps, default=0) / 2)), max(gaps) / 4)
    return total, error


def _effective(ratios: Array) -> float:
    bounded = np.maximum(ratios, ratios.max() - 50)
    error = mcse(bounded)
    return float(bounded.var() / error**2) if error else ratios.size
