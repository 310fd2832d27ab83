"""R's operators, with its logic of missing values.

A comparison that could never match is a mistake, and is refused.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.dates import read_dates
from naismith.data.formula.tree import ANDS, NOTS, ORS, Literal
from naismith.data.levels import level_name, meanings, recognised, respellings
from naismith.data.values import Constant, Constants, Factor, Numbers, Value
from naismith.errors import InputError, unknown

if TYPE_CHECKING:
    from naismith.data.formula.expression import Expression

_ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    **dict.fromkeys(("%%", "%"), np.mod),
    **dict.fromkeys(("%/%", "//"), np.floor_divide),
}
_COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LONGEST_RANGE = 1_000_000


def apply(operator: str, left: Expression, right: Expression | None = None) -> Value:
    if right is None:
        values = left.numbers().values
        if operator in NOTS:
            return _boolean(values == 0, np.isnan(values))
        return Numbers(-values if operator == "-" else values)
    if operator in _ARITHMETIC:
        one, other = left.numbers(), right.numbers()
        is_date = operator in ("+", "-") and (one.kind == "date") != (other.kind == "date")
        values = _ARITHMETIC[operator](one.values, other.values)
        return Numbers(values, "date" if is_date else "number")
    if operator in ANDS + ORS:
        return _logic(operator in ORS, left.numbers(), right.numbers())
    if operator in _COMPARISONS:
        if isinstance(left.node, Literal):
            return _compare(_MIRRORED.get(operator, operator), right, left)
        return _compare(operator, left, right)
    if operator in ("%in%", "in", "not in"):
        items = right.constants()
        found, gaps = _among(left, [item for item in items if item is not None])
        if operator == "%in%":  # which, in R, is never missing
            return _boolean(np.where(gaps, None in items, found), False)
        return _boolean(found == (operator == "in"), gaps)
    if operator == ":":
        first, last = left.number(), right.number()
        if abs(last - first) > _LONGEST_RANGE:
            raise InputError(f"{left.parent} is longer than the limit of {_LONGEST_RANGE:,}")
        steps = np.arange(int(abs(last - first) + 1e-10) + 1)
        return Constants(tuple((first + np.copysign(steps, last - first)).tolist()))
    raise InputError(f"R's operator {operator} is not supported")


def in_days(context: Expression, text: Constant) -> float | None:
    """A quoted date, or None if the text is not one."""
    written = pd.Series([str(text)], dtype="str")
    try:
        found = read_dates(written, context.scope.columns.spelling.dates)
    except InputError:
        return None
    return None if found is None else float(found[0])


def _boolean(is_true: Array, gaps: Array | bool) -> Numbers:
    return Numbers(np.where(gaps, np.nan, is_true), "boolean")


def _logic(is_or: bool, *sides: Numbers) -> Numbers:
    """One true side settles an or, and one false side an and, even if the other is missing."""
    one, other = (~side.gaps & ((side.values != 0) == is_or) for side in sides)
    is_settled = one | other
    return _boolean(is_settled == is_or, ~is_settled & (sides[0].gaps | sides[1].gaps))


def _compare(operator: str, left: Expression, right: Expression) -> Numbers:
    compare, is_equality = _COMPARISONS[operator], operator in ("==", "!=")
    if isinstance(right.node, Literal) and (constant := right.node.value) is not None:
        if is_equality:
            found, gaps = _among(left, [constant])
            return _boolean(found == (operator == "=="), gaps)
        is_ranked = isinstance(constant, str) and isinstance(left.term(), Factor)
        if is_ranked or isinstance(left.vector(), Factor):
            factor = left.levels()
            fitted = left.freeze(lambda: factor)
            if not fitted.is_ordered:
                raise InputError(f"{str(left.node)!r} holds levels; give their order in `levels`")
            ranks = factor.with_levels(fitted.levels)
            place = fitted.levels.index(_level(left, constant, fitted.levels))
            return _boolean(compare(ranks.codes, place), ranks.gaps)
        numbers = left.numbers()
        return _boolean(compare(numbers.values, _number(left, numbers, constant)), numbers.gaps)
    one, other = left.vector(), right.vector()
    if isinstance(one, Numbers) and isinstance(other, Numbers):
        if (one.kind == "date") != (other.kind == "date"):
            raise InputError(
                f'{left.parent} compares a date with a number; write a date as "2024-01-31"'
            )
        return _boolean(compare(one.values, other.values), one.gaps | other.gaps)
    if not is_equality:
        raise InputError(f"{left.parent} needs numbers or dates on both sides")
    one, other = left.levels(), right.levels()
    is_same = one.codes == other.with_levels(one.levels).codes
    return _boolean(is_same == (operator == "=="), one.gaps | other.gaps)


def _among(subject: Expression, items: Sequence[Constant]) -> tuple[Array, Array]:
    """Whether each row's value is one of the items, and whether it has no value."""
    are_days = all(isinstance(item, str) and in_days(subject, item) is not None for item in items)
    # An integer too long for a float is an identifier.
    is_text = any(isinstance(i, str) or (isinstance(i, int) and i > 2**53) for i in items)
    if (are_days or not is_text) and isinstance(numbers := subject.vector(), Numbers):
        sought = [_number(subject, numbers, item) for item in items]
        return np.isin(numbers.values, sought), numbers.gaps
    factor = subject.levels()
    known = subject.freeze(lambda: factor.levels)
    places = recognised(str(subject.node), factor, known, subject.scope.columns.rows)
    return np.isin(places, [known.index(_level(subject, i, known)) for i in items]), factor.gaps


def _number(subject: Expression, numbers: Numbers, item: Constant) -> float:
    name = str(subject.node)
    if numbers.kind == "date":
        if not isinstance(item, str) or (day := in_days(subject, item)) is None:
            raise InputError(f'{name!r} holds dates; compare it with one such as "2024-01-31"')
        return day
    if isinstance(item, str):
        raise InputError(f"{name!r} holds numbers, so write {item} without quotes")
    return float(item or 0)


def _level(subject: Expression, item: Constant, known: Sequence[str]) -> str:
    level = level_name(item)
    level = respellings(meanings([level]), meanings(known)).get(level, level)
    if level not in known:
        raise InputError(unknown(f"level of {str(subject.node)!r}:", level, known))
    return level
