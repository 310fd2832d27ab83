"""Find coefficients that the data would send to infinity (Albert and Anderson 1984)."""

from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array, evenly

_TOLERANCE = 1e-7
_BATCH = 500


@dataclass(frozen=True)
class Separation:
    columns: list[int]  # the coefficients that grow
    rows: Array  # those that are then fitted perfectly


def separation(x: Array, may_fall: Array, may_rise: Array) -> Separation | None:
    """A direction that moves some rows the way that they want to go, and no row against it."""
    if not x.shape[1] or not (may_fall | may_rise).any():
        return None
    constant = np.ptp(x, axis=0) == 0
    x = x - x.mean(axis=0) * ~constant * (x[0, constant] != 0).any()
    x = x / np.maximum(np.abs(x).max(axis=0), 1e-300)
    wish = may_rise.astype(float) - may_fall
    if (whole := _direction(x, wish)) is None:
        return None
    # Name one predictor where it does as well alone, with the intercept.
    for column in np.argsort(-np.abs(whole.direction) * ~constant)[:3]:
        alone = _direction(x[:, constant | (np.arange(len(constant)) == column)], wish)
        if alone is not None and len(alone.rows) >= len(whole.rows):
            return Separation([int(column)], alone.rows)
    grows = (np.abs(whole.direction) > _TOLERANCE) & ~constant
    return Separation(np.flatnonzero(grows if grows.any() else constant).tolist(), whole.rows)


@dataclass(frozen=True)
class _Found:
    direction: Array
    rows: Array


def _direction(x: Array, wish: Array) -> _Found | None:
    """A solution leaves some rows on its boundary. Further ones free those that can be."""
    direction, moved = np.zeros(x.shape[1]), np.zeros(len(x), bool)
    while (step := _programme(x, wish, (wish * ~moved) @ x)) is not None:
        if not (gained := (wish * (x @ step) > 10 * _TOLERANCE) & ~moved).any():
            break
        direction, moved = direction + step, moved | gained
    return _Found(direction, np.flatnonzero(moved)) if moved.any() else None


def _programme(x: Array, wish: Array, gain: Array) -> Array | None:
    """Solved on few rows, adding those that object, so that it costs little when there are many."""
    from scipy.optimize import linprog

    active = np.concatenate([evenly(np.flatnonzero(wish == way), _BATCH) for way in (-1, 0, 1)])
    while gain.any():
        free, held = active[wish[active] != 0], active[wish[active] == 0]
        limits = -wish[free, None] * x[free], np.zeros(len(free)), x[held], np.zeros(len(held))
        best = linprog(-gain, *limits, bounds=(-1, 1))
        if not best.success or -best.fun < 10 * _TOLERANCE:
            return None
        against = np.where(wish == 0, np.abs(x @ best.x), -wish * (x @ best.x))
        against[active] = 0
        if against.max() <= _TOLERANCE:
            return best.x
        worst = np.argsort(-against)[:_BATCH]
        active = np.append(active, worst[against[worst] > _TOLERANCE])
    return None
