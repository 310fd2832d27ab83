"""Loops over vectors, for compiled code."""

from naismith.arrays import Array
from naismith.numerics.compiled import compiled, inlined


@compiled
def copy_into(source: Array, target: Array) -> None:
    """Slice assignment would take seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]


@inlined
def add_multiple(multiple: float, source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] += multiple * source[i]


@inlined
def dot(one: Array, other: Array) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total
