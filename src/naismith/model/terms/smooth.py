"""Penalised cubic regression splines, in their mixed-model form (Wood 2017, section 5.8).

The prior penalises the integrated squared second derivative. What it leaves free, a straight line,
is among the ordinary predictors. The rest is spanned by columns whose values are independent.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicSpline

from naismith.arrays import Array, evenly
from naismith.data.structures import Curve, Placement
from naismith.errors import InputError
from naismith.model.parameters import Hyperparameter
from naismith.model.terms.base import Block, LatentTerm

DEFAULT_KNOTS, LEAST_KNOTS, LEAST_DISTINCT, MAX_VALUES = 20, 3, 4, 2000
_CENTRING_ROWS = 20_000
# A curve that turns often needs an sd well above its own spread, as the prior favours slow turns.
_UNIT = 2.5


class Smooth(LatentTerm):
    """Its sd is the root mean square of the curve's departure from a line, under the prior."""

    kind = "smooth"
    equation = r"U_{jk} \sim \mathrm{Normal}(0, TAU)"
    is_dense = True

    def __init__(self, structure: Curve, fitted: Placement, prefix: str = "") -> None:
        super().__init__(structure, fitted, prefix)
        self._is_cyclic = structure.period is not None
        self.title = f"a penalised {'cyclic ' * self._is_cyclic}cubic spline"
        x, period = fitted.covariates[:, 0], structure.period
        distinct = np.unique(x if period is None else (x / period % 1).round(9) % 1 * period)
        self.knots, self._distinct = self._chosen_knots(distinct, len(x)), len(distinct)
        self.width = len(self.knots) - 2  # a cycle's last knot is its first, and it has no slope
        if self.size > MAX_VALUES:
            raise InputError(
                f"{structure.name} has {self.size:,} coefficients over all its levels; "
                f"the limit is {MAX_VALUES:,}. Lower its k"
            )
        self._spline = self._whitened_spline()
        # Take from each level's curve the line that fits it over that level's rows.
        self._projections, squares = np.zeros((len(structure.levels), 2, self.width)), []
        for level, line in enumerate(self._projections):
            x = evenly(np.sort(fitted.covariates[fitted.codes == level, 0]), _CENTRING_ROWS)
            line[:] = np.linalg.lstsq(self._null_space(x), self._basis(x))[0]
            squares.append(((self._basis(x) - self._null_space(x) @ line) ** 2).sum(axis=1))
        self._root_mean_square = np.sqrt(np.concatenate(squares).mean())

    @cached_property
    def hyperparameters(self) -> tuple[Hyperparameter, ...]:
        return (self._scale(f"sd({self.structure.name})", _UNIT),)

    def loadings(self, placement: Placement) -> Array:
        x = placement.covariates[:, 0]
        columns = self._basis(x)
        for j, along in enumerate(self._null_space(x).T):
            columns -= along[:, None] * self._projections[placement.codes, j]
        return columns / self._root_mean_square

    @property
    def blocks(self) -> list[Block]:
        return [Block([sparse.eye_array(self.size)])]

    def precision(self, *hyper: Array) -> tuple[list[Array], Array]:
        return [hyper[0] ** -2], -2 * self.size * np.log(hyper[0])

    def prior_draws(self, rng: np.random.Generator, *hyper: Array) -> Array:
        return hyper[0][:, None] * rng.standard_normal((len(hyper[0]), self.size))

    @property
    def level_names(self) -> Array:
        each = range(1, self.width + 1)
        return np.array([f"{level} {k}".strip() for level in self.structure.levels for k in each])

    def details(self) -> dict[str, Any]:
        return {
            "knots": len(self.knots) - self._is_cyclic,
            "distinct": self._distinct,
            "period": self.structure.period,
            "summand": r"b_i^\top U_{j[i]}",
        }

    def _chosen_knots(self, distinct: Array, rows: int) -> Array:
        """At quantiles of the distinct values. A cycle ends on a copy of its first."""
        period, asked, name = self.structure.period, self.structure.knots, self.structure.name
        if len(distinct) < LEAST_DISTINCT:
            column = self.structure.columns[0]
            raise InputError(
                f"{name} needs at least {LEAST_DISTINCT} distinct values, but there are "
                f"{len(distinct)}; write {column} for a line, or C({column}) for a factor"
            )
        # mgcv counts both ends of a cycle, so `s(month, bs="cc", k=12)` must be allowed.
        if asked is not None and not LEAST_KNOTS <= asked <= len(distinct) + self._is_cyclic:
            raise InputError(
                f"the k of {name} must be from {LEAST_KNOTS} to the number of distinct values, "
                f"{len(distinct):,}"
            )
        default = min(DEFAULT_KNOTS, max(2 * LEAST_DISTINCT, rows // 2))
        count = min(asked or default, len(distinct), MAX_VALUES + 3)
        if period is None:
            return np.quantile(distinct, np.linspace(0, 1, count))
        return np.quantile(np.append(distinct, distinct[0] + period), np.linspace(0, 1, count + 1))

    def _whitened_spline(self) -> CubicSpline:
        """Curves on the knots, scaled to run from 0 to 1, whose penalty matrix is the identity."""
        knots, count = self._scaled(self.knots), len(self.knots)
        heights, ends = np.eye(count), "natural"
        if self._is_cyclic:
            heights, ends = np.eye(count - 1)[np.arange(count) % (count - 1)], "periodic"
        # Second derivatives are linear between knots, so two Gauss points integrate them exactly.
        widths = np.diff(knots)
        nodes = np.concatenate([knots[:-1] + widths * (0.5 + way / 12**0.5) for way in (-1, 1)])
        curvatures = CubicSpline(knots, heights, bc_type=ends)(nodes, 2)
        _, sizes, axes = np.linalg.svd(curvatures * np.sqrt(np.tile(widths, 2) / 2)[:, None], False)
        return CubicSpline(knots, heights @ (axes.T / sizes.clip(1e-300))[:, : self.width], 0, ends)

    def _scaled(self, x: Array) -> Array:
        return (x - self.knots[0]) / np.ptp(self.knots)

    def _basis(self, x: Array) -> Array:
        """Past the last knot, a curve goes straight on."""
        scaled = self._scaled(x)
        if self._is_cyclic:
            return self._spline(scaled)
        inside = np.clip(scaled, 0, 1)
        columns, beyond = self._spline(inside), scaled != inside
        columns[beyond] += (scaled - inside)[beyond, None] * self._spline(inside[beyond], 1)
        return columns

    def _null_space(self, x: Array) -> Array:
        return np.column_stack([np.ones(len(x)), self._scaled(x) * (not self._is_cyclic)])
