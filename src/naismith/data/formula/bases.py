"""Polynomials and splines. Their knots are frozen at fit time, and they extend past their ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.interpolate import BSpline

from naismith.arrays import Array
from naismith.data.formula.algebra import refuse_width
from naismith.data.formula.tree import Literal
from naismith.data.values import Basis
from naismith.errors import InputError, rows_listed

if TYPE_CHECKING:
    from naismith.data.formula.expression import Expression

_HIGHEST_DEGREE = 30


def observed(x: Expression, values: Array) -> Array:
    """The values that a function of the whole column learns from."""
    if np.ndim(values) == 0 or (found := values[~np.isnan(values)]).size < 2:
        raise InputError(f"{x.parent} needs a column with at least two values")
    if not np.isfinite(found).all():
        rows = rows_listed(x.scope.columns.rows[np.isinf(values)])
        raise InputError(f"{str(x.node)!r} is infinite in {rows}")
    return found


def is_set(option: Expression | None) -> bool:
    return option is not None and bool(option.number())


def listed_numbers(option: Expression) -> Array:
    items = option.constants()
    if not items or not all(isinstance(item, int | float) and item == item for item in items):
        raise InputError(f"in {option.parent}, {option.node} must be numbers")
    return np.array(items, float)


def _count(option: Expression, least: int) -> int:
    """A number of columns, refused before any is built if it is past the limits."""
    if (count := option.number()) % 1 or count < least:
        raise InputError(f"in {option.parent}, {option.node} must be a whole number from {least}")
    refuse_width(count, len(option.scope.columns.rows))
    return int(count)


def _degree(option: Expression | None, default: int) -> int:
    if option and _count(option, 1) > _HIGHEST_DEGREE:
        raise InputError(f"the degree of {option.parent} is above the limit of {_HIGHEST_DEGREE}")
    return _count(option, 1) if option else default


def _basis(
    x: Expression, learn: Callable[[Array], Callable[[Array], Array]], first: int, whole: bool
) -> Basis:
    """`learn` turns the fit's values into the basis, as a function. Labels start at `first`."""
    values = x.numbers().values
    basis = x.freeze(lambda: learn(observed(x, values)))
    is_finite = np.isfinite(values)
    matrix = np.asarray(basis(np.where(is_finite, values, 0.0)), float)
    matrix[~is_finite] = np.nan
    return Basis(matrix, tuple(str(first + k) for k in range(matrix.shape[1])), whole)


def _poly(
    x: Expression, degree: Expression | None = None, *, raw: Expression | None = None
) -> Basis:
    from formulaic.transforms import poly

    highest, is_raw = _degree(degree, 1), is_set(raw)

    def learn(seen: Array) -> Callable[[Array], Array]:
        if len(np.unique(seen)) <= highest:
            raise InputError(f"{x.parent} needs more than {highest} different values")
        state: dict[str, Any] = {}
        poly(seen, highest, is_raw, _state=state)
        return lambda values: poly(values, highest, is_raw, _state=state)

    return _basis(x, learn, int(not is_raw), False)


def _knots(
    x: Expression,
    seen: Array,
    degree: int,
    inner: Expression | int,
    boundary: Expression | None,
) -> Array:
    """The knot vector, from the inner knots or from their number, which go at quantiles."""
    ends = np.sort(listed_numbers(boundary)) if boundary else np.array([seen.min(), seen.max()])
    inside = seen[(seen >= ends[0]) & (seen <= ends[-1])]
    if len(ends) != 2 or not np.isfinite(ends).all() or not len(inside):
        raise InputError(f"{x.parent} needs two boundary knots, with data between them")
    if isinstance(inner, int):
        knots = np.quantile(inside, np.linspace(0, 1, inner + 2)[1:-1])
    else:
        knots = np.sort(listed_numbers(inner))
        refuse_width(len(knots), len(seen))
    if ends[0] == ends[1] or ((knots <= ends[0]) | (knots >= ends[1])).any():
        raise InputError(
            f"{x.parent} has a knot at or beyond the end of the column's range; "
            "give a lower df, or knots inside the range"
        )
    return np.concatenate([np.repeat(ends[0], degree + 1), knots, np.repeat(ends[1], degree + 1)])


def _inner(df: Expression | None, knots: Expression | None, without: int) -> Expression | int:
    """`without` is the number of columns that the spline has with no inner knot."""
    if df and knots:
        raise InputError(f"{df.parent} takes df or knots, not both")
    return knots or (_count(df, without) - without if df else 0)


def _bs(
    x: Expression,
    df: Expression | None = None,
    knots: Expression | None = None,
    degree: Expression | None = None,
    intercept: Expression | None = None,
    boundary_knots: Expression | None = None,
    *,
    include_intercept: Expression | None = None,
) -> Basis:
    """B-splines, as in R's splines package. Past an end, the last polynomial piece goes on."""
    order, whole = _degree(degree, 3), is_set(intercept or include_intercept)

    def learn(seen: Array) -> Callable[[Array], Array]:
        vector = _knots(x, seen, order, _inner(df, knots, order + whole), boundary_knots)
        return BSpline(vector, np.eye(len(vector) - order - 1)[:, int(not whole) :], order)

    return _basis(x, learn, int(not whole), whole)


def _ns(
    x: Expression,
    df: Expression | None = None,
    knots: Expression | None = None,
    *,
    boundary_knots: Expression | None = None,
) -> Basis:
    """Natural cubic splines, as in R's splines package: straight at and past each end."""

    def learn(seen: Array) -> Callable[[Array], Array]:
        vector = _knots(x, seen, 3, _inner(df, knots, 1), boundary_knots)
        cubics, ends = np.eye(len(vector) - 4)[:, 1:], vector[[0, -1]]
        bends = BSpline(vector, cubics, 3)(ends, nu=2)
        spline = BSpline(vector, cubics @ np.linalg.qr(bends.T, mode="complete")[0][:, 2:], 3)

        def basis(values: Array) -> Array:
            nearest = np.clip(values, *ends)
            return spline(nearest) + (values - nearest)[:, None] * spline(nearest, nu=1)

        return basis

    return _basis(x, learn, 1, False)


def _cardinal(is_cyclic: bool) -> Callable[..., Basis]:
    """mgcv's cubic regression splines, whose coefficients are the curve's heights at the knots."""

    def spline(
        x: Expression,
        df: Expression | None = None,
        knots: Expression | None = None,
        lower_bound: Expression | None = None,
        upper_bound: Expression | None = None,
        constraints: Expression | None = None,
    ) -> Basis:
        from formulaic.transforms import TRANSFORMS

        if constraints and constraints.node != Literal("center"):
            raise InputError(f'in {x.parent}, the constraints can only be "center"')

        def learn(seen: Array) -> Callable[[Array], Array]:
            options: dict[str, Any] = {
                "df": df and _count(df, 2),
                "knots": knots and listed_numbers(knots),
                "lower_bound": lower_bound and lower_bound.number(),
                "upper_bound": upper_bound and upper_bound.number(),
                "constraints": constraints and "center",
                "_state": {},
            }
            transform = TRANSFORMS["cc" if is_cyclic else "cr"]
            try:
                transform(seen, **options)
            except ValueError as error:
                raise InputError(f"{x.parent}: {' '.join(str(error).split())}") from None
            return lambda values: np.column_stack([*transform(values, **options).values()])

        return _basis(x, learn, 1, constraints is None)

    return spline


FUNCTIONS: dict[str, Callable[..., Basis]] = {
    "poly": _poly,
    "bs": _bs,
    "ns": _ns,
    "cr": _cardinal(is_cyclic=False),
    "cc": _cardinal(is_cyclic=True),
}
