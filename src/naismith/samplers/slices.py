"""Slice sampling (Neal 2003), for conditionals that are no standard distribution."""

from typing import Any

import numpy as np

from naismith.numerics.compiled import inlined

_MOST_STEPS = 64


def slice_sampler(log_density: Any) -> Any:
    """A compiled update for `log_density(x, given)`, by stepping out and shrinking."""

    def update(x: float, width: float, given: Any, rng: np.random.Generator) -> float:
        level = log_density(x, given) - rng.standard_exponential()
        left = x - width * rng.random()
        right = left + width
        steps_left = int(_MOST_STEPS * rng.random())
        for _ in range(steps_left):
            if not log_density(left, given) > level:
                break
            left -= width
        for _ in range(_MOST_STEPS - 1 - steps_left):
            if not log_density(right, given) > level:
                break
            right += width
        for _ in range(4 * _MOST_STEPS):
            candidate = left + (right - left) * rng.random()
            if log_density(candidate, given) > level:
                return candidate
            left, right = (candidate, right) if candidate < x else (left, candidate)
        return x

    return inlined(update)
