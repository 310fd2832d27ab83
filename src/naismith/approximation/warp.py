"""Pull in the long tails of single coordinates, so that an elliptical proposal can fit them.

A scale whose posterior reaches zero has an exponential tail in its log, and that is the square
of a Normal tail. So a coordinate is modelled as centre + slope · z + bend · z |z|, with a bend
for each side.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import optimize, special

from naismith.arrays import Array

_SCORES = np.array([-2.4, -2.0, -1.5, -1.0, -0.5, 0.5, 1.0, 1.5, 2.0, 2.4])


@dataclass(frozen=True)
class Warp:
    # For each warped column: the centre, the slope, and the bends below and above.
    shapes: dict[int, tuple[float, ...]] = field(default_factory=dict)

    @classmethod
    def fitted(cls, points: Array, weights: Array, columns: Array) -> Self:
        shapes, levels = {}, special.ndtr([0, *_SCORES])
        terms = np.column_stack(
            [_SCORES, np.minimum(_SCORES, 0) * -_SCORES, np.maximum(_SCORES, 0) ** 2]
        )
        for column in map(int, columns):
            centre, *found = np.quantile(
                points[:, column], levels, weights=weights, method="inverted_cdf"
            )
            least = 0.3 * (found[5] - found[4])
            if least > 0:
                gaps = (np.array(found) - centre - least * _SCORES) / np.abs(_SCORES)
                slope, *bends = optimize.nnls(terms / np.abs(_SCORES)[:, None], gaps)[0]
                shapes[column] = centre, least + slope, *bends
        return cls(shapes)

    def straighten(self, points: Array) -> tuple[Array, Array | float]:
        """Each point's z, and the log Jacobian of that map."""
        if not self.shapes:
            return points, 0.0
        straight, stretch = points.copy(order="F"), np.ones(len(points))
        for column, (centre, slope, below, above) in self.shapes.items():
            gap = points[:, column] - centre
            root = np.sqrt(slope**2 + 4 * np.maximum(-below * gap, above * gap))
            straight[:, column] = 2 * gap / (slope + root)
            stretch *= root
        return straight, -np.log(stretch)

    def bend(self, straight: Array) -> Array:
        points = straight.copy(order="F") if self.shapes else straight
        for column, (centre, slope, below, above) in self.shapes.items():
            z = straight[:, column]
            points[:, column] = centre + z * (slope + np.maximum(-below * z, above * z))
        return points
