"""The closed table of functions. Each takes its arguments unevaluated, under R's names for them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.data.formula import bases, factors
from naismith.data.formula.operators import in_days
from naismith.data.formula.tree import Call, Literal, Name
from naismith.data.values import Constants, Factor, Kind, Numbers, Value
from naismith.errors import InputError

if TYPE_CHECKING:
    from naismith.data.formula.expression import Expression

type Function = Callable[..., Value]


def function_named(call: Call) -> Function:
    if call.name not in FUNCTIONS:
        # No nearest name is offered: a near spelling is as a rule another function.
        raise InputError(
            f"the function {call.function}() is not supported here; compute the column beforehand, "
            "or, if this is a column's name, put it in `backticks`"
        )
    return FUNCTIONS[call.name]


def _elementwise(function: Callable[[Array], Array]) -> Function:
    return lambda x: Numbers(function(x.numbers().values))


def _log(x: Expression, base: Expression | None = None) -> Numbers:
    values = x.numbers().values
    if base is None:
        return Numbers(np.log(values))
    bases = base.numbers().values
    # These two are exact at whole powers, as they are in R.
    exact = np.where(bases == 10, np.log10(values), np.log2(values))
    return Numbers(np.where(np.isin(bases, (2, 10)), exact, np.log(values) / np.log(bases)))


def _round(x: Expression, digits: Expression | None = None) -> Numbers:
    """As in R 4: the nearer of the two candidates as floats, and the even one in a tie."""
    values, scale = x.numbers().values, np.power(10.0, round(digits.number()) if digits else 0)
    floor = np.floor(values * scale)
    below, above = floor / scale, np.ceil(values * scale) / scale
    down, up = values - below, above - values
    return Numbers(np.where((down < up) | ((down == up) & (floor % 2 == 0)), below, above))


def _parallel(function: np.ufunc) -> Function:
    def extreme(x: Expression, *others: Expression) -> Numbers:
        each = [argument.numbers() for argument in (x, *others)]
        return Numbers(reduce(function, (own.values for own in each)), _dated(each[0]))

    return extreme


def _ifelse(test: Expression, yes: Expression, no: Expression) -> Value:
    condition, one, other = test.numbers(), yes.vector(), no.vector()
    if isinstance(one, Factor) or isinstance(other, Factor):
        return factors.chosen(condition, yes.factor(), no.factor())
    values = np.where(condition.values != 0, one.values, other.values)
    kinds = {own.kind for own, side in ((one, yes), (other, no)) if side.node != Literal(None)}
    kind = kinds.pop() if len(kinds) == 1 else "number"
    return Numbers(np.where(condition.gaps, np.nan, values), kind)


def _is_na(x: Expression) -> Numbers:
    return Numbers(np.asarray(x.vector().gaps, float), "boolean")


def _as_date(x: Expression) -> Numbers:
    if not isinstance(x.node, Literal) and (numbers := x.numbers()).kind == "date":
        return Numbers(np.floor(numbers.values), "date")
    if not isinstance(x.node, Literal) or (day := in_days(x, x.node.value)) is None:
        raise InputError(f'{x.parent} needs a column of dates, or one such as "2024-01-31"')
    return Numbers(np.array(day), "date")


def _whole_column(function: Callable[[Array], Any], keeps_dates: bool = True) -> Function:
    """Frozen at fit time. Gaps are skipped, whatever `na.rm` says."""

    def summary(x: Expression, *, na_rm: Expression | None = None) -> Numbers:
        numbers = x.numbers()
        found = x.freeze(lambda: function(bases.observed(x, numbers.values)))
        return Numbers(np.array(found, float), _dated(numbers) if keeps_dates else "number")

    return summary


def _quantile(x: Expression, probs: Expression, *, na_rm: Expression | None = None) -> Value:
    shares, numbers = bases.listed_numbers(probs), x.numbers()
    if not ((shares >= 0) & (shares <= 1)).all():
        raise InputError(f"in {x.parent}, the probabilities must lie from 0 to 1")
    found = x.freeze(lambda: np.quantile(bases.observed(x, numbers.values), shares))
    if len(found) == 1:
        return Numbers(np.array(found[0]), _dated(numbers))
    return Constants(tuple(found.tolist()))


def _scale(
    x: Expression, center: Expression | None = None, scale: Expression | None = None
) -> Numbers:
    """Each option is true, false, or the number to use."""

    def stated(option: Expression | None, if_false: float) -> float | None:
        if option and option.numbers().kind != "boolean":
            return option.number()
        return None if option is None or option.number() else if_false

    def learn() -> tuple[float, float]:
        seen, middle, spread = bases.observed(x, values), stated(center, 0), stated(scale, 1)
        middle = seen.mean() if middle is None else middle
        if spread is None:
            spread = np.sqrt(np.sum((seen - middle) ** 2) / (len(seen) - 1))
        return middle, spread

    values = x.numbers().values
    middle, spread = x.freeze(learn)
    return Numbers((values - middle) / spread)


def _centred(spread: Callable[[Array], Any]) -> Function:
    def centred(x: Expression) -> Numbers:
        values = x.numbers().values
        middle, unit = x.freeze(lambda: ((seen := bases.observed(x, values)).mean(), spread(seen)))
        return Numbers((values - middle) / unit)

    return centred


def _list(*items: Expression) -> Constants:
    for item in items:
        if isinstance(item.node, Name) and item.column:
            raise InputError(f"{item.parent} takes constants; text goes in quotes")
    return Constants(tuple(constant for item in items for constant in item.constants()))


def _dated(numbers: Numbers) -> Kind:
    return "date" if numbers.kind == "date" else "number"


_SAME_IN_NUMPY = (
    *("log2", "log10", "log1p", "exp", "expm1", "sqrt", "square", "abs", "sign", "floor", "ceil"),
    *("trunc", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh"),
    *("acosh", "atanh", "arcsin", "arccos", "arctan", "arcsinh", "arctanh", "cbrt"),
)
FUNCTIONS: dict[str, Function] = {
    **{name: _elementwise(getattr(np, name)) for name in _SAME_IN_NUMPY},
    "ceiling": _elementwise(np.ceil),
    "qlogis": _elementwise(special.logit),
    "plogis": _elementwise(special.expit),
    "qnorm": _elementwise(special.ndtri),
    "pnorm": _elementwise(special.ndtr),
    "log": _log,
    "round": _round,
    **dict.fromkeys(("pmin", "minimum"), _parallel(np.minimum)),
    **dict.fromkeys(("pmax", "maximum"), _parallel(np.maximum)),
    **dict.fromkeys(("ifelse", "where"), _ifelse),
    "is.na": _is_na,
    "I": lambda x: x.vector(),
    **dict.fromkeys(("as.numeric", "as.double"), _elementwise(np.asarray)),
    "as.integer": _elementwise(np.trunc),
    "as.Date": _as_date,
    **dict.fromkeys(("c", "["), _list),
    **{name: _whole_column(getattr(np, name)) for name in ("mean", "median", "min", "max")},
    "sum": _whole_column(np.sum, keeps_dates=False),
    "sd": _whole_column(partial(np.std, ddof=1), keeps_dates=False),
    "var": _whole_column(partial(np.var, ddof=1), keeps_dates=False),
    "quantile": _quantile,
    "scale": _scale,
    "center": _centred(lambda values: 1.0),
    "standardize": _centred(np.std),
    **factors.FUNCTIONS,
    **bases.FUNCTIONS,
}
