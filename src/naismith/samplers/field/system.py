"""The arrays that describe a Gaussian field to compiled code.


A *setting* is the weight of each part of the precision, followed by the hyperparameters.
The first weight multiplies the pseudo-observations' precision, and the second is 1. The last
multiplies their natural mean.
"""

from typing import Any, NamedTuple

import numpy as np

from naismith.arrays import Array
from naismith.linalg.sparsity import Pattern
from naismith.linalg.vectors import add_multiple, dot
from naismith.numerics.compiled import compiled, inlined
from naismith.samplers.field.assembly import FieldDesign


class Apart(NamedTuple):
    """What a field needs if its factor is not that of its precision, as when it is in parts.

    Its Gaussian is then found from a fixed centre, with the factor standing for the curvature.
    """

    centres: Array  # the centre, and what a unit of each threshold adds
    trades: Array  # lines of the field along which the coefficients undo what the parts do
    ends: Array  # the two variables of each of the prior's entries
    design: FieldDesign
    precision: Array  # of the pseudo-observations
    members: Array  # Vecchia's neighbours of each site,
    distances: Array  # the distances among them,
    positions: Array  # and where the factor stores each one's weight


class System(NamedTuple):
    """The field's precision and natural mean, from the pseudo-observations and from the prior."""

    pattern: Pattern
    data_precision: Array  # laid out like a factor
    data_natural_mean: Array
    prior_natural_mean: Array
    pulls: Array  # what a unit of each threshold adds to it; they are the first hyperparameters
    positions: Array  # the prior's precision, entry by entry
    entries: Array
    parts: Array
    constraints: Array  # unit vectors that the field must be orthogonal to
    first_hyper: int  # in a setting
    distances: Array  # between the sites of a Gaussian process; empty if there is none
    kernel: int
    process_start: int  # its first variable
    process_sd: int  # the position of its sd among the hyperparameters; its range is next
    # An `Apart`, or None if the factor is exact. A function that is handed None compiles without
    # the code for parts, which is why some take this beside the system.
    apart: Any


class Conditional(NamedTuple):
    """The field is L⁻ᵀ S (shift + ξ), plus any `centre`. ξ is standard Normal, and S multiplies by
    `scales` along `normals`: by 0 for a constraint, and by much for a trade."""

    factor: Array
    shift: Array
    normals: Array
    scales: Array
    work: Array
    covariance: Array
    centre: Array
    root: Array  # Vecchia's factor of a Gaussian process's precision


@inlined
def with_data(system: System, precision: Array, natural_mean: Array) -> System:
    """The same prior under other pseudo-observations. Compiled code has no `_replace`."""
    return System(system.pattern, precision, natural_mean, *system[3:])


@inlined
def mean_weight(system: System, setting: Array) -> float:
    return setting[system.first_hyper - 1]


@inlined
def add_pulls(system: System, setting: Array, sign: float, out: Array) -> None:
    for k in range(len(system.pulls)):
        add_multiple(sign * setting[0] * setting[system.first_hyper + k], system.pulls[k], out)


@inlined
def _counts(apart: Apart | None) -> tuple[int, int, int]:
    if apart is None:
        return 0, 0, 0
    return 1, len(apart.trades), len(apart.members)


@compiled
def workspace(system: System) -> Conditional:
    size, (is_centred, trades, sites) = len(system.data_natural_mean), _counts(system.apart)
    count = len(system.constraints) + trades
    return Conditional(
        np.empty(len(system.data_precision)),
        np.empty(size),
        np.empty((count, size)),
        np.zeros(count),
        np.zeros(size),
        np.empty(system.distances.shape),
        np.empty(size * is_centred),
        np.empty(system.pattern.starts[sites]),
    )


@compiled
def stretch(normals: Array, scales: Array, vector: Array) -> None:
    for k in range(len(normals)):
        add_multiple((scales[k] - 1) * dot(normals[k], vector), normals[k], vector)
