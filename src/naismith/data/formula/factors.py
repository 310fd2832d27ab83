"""The functions that make factors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from naismith.data.formula.bases import is_set, listed_numbers
from naismith.data.formula.tree import Call, Literal, Name, children
from naismith.data.levels import (
    folded,
    in_order,
    level_name,
    meanings,
    respellings,
    spells_numbers_once,
)
from naismith.data.values import Factor, Numbers
from naismith.errors import InputError, listed, unknown

if TYPE_CHECKING:
    from naismith.data.formula.expression import Expression

CONTRASTS = ("treatment", "sum", "helmert", "poly")


def chosen(condition: Numbers, yes: Factor, no: Factor) -> Factor:
    levels = sorted({*yes.levels, *no.levels})
    one, other = (side.with_levels(levels).codes for side in (yes, no))
    return Factor(np.where(condition.gaps, -1, np.where(condition.values, one, other)), (*levels,))


def _factor(
    x: Expression,
    levels: Expression | None = None,
    labels: Expression | None = None,
    *,
    ordered: Expression | None = None,
) -> Factor:
    factor = x.factor()
    names, order = x.freeze(lambda: _naming(x, factor, levels, labels))
    factor = factor.renamed(lambda level: names.get(level, level))
    factor = factor.with_levels([*order, *factor.levels])
    return replace(factor, is_ordered=True) if is_set(ordered) else factor


def _naming(
    x: Expression, factor: Factor, levels: Expression | None, labels: Expression | None
) -> tuple[dict[str, str], list[str]]:
    """The name that each level takes, and their order."""
    names = _number_names(x, factor)
    order = [names[level] for level in (factor.present if labels else factor.levels)]
    if levels:
        written, known = [*map(level_name, levels.constants())], [*names.values()]
        spelt = respellings(meanings(written), meanings(known))
        order = [spelt.get(level, level) for level in written]
        if left_out := [level for level in factor.present if names[level] not in order]:
            raise InputError(
                f"{x.parent} leaves out {listed(map(repr, left_out))}; list every level, "
                "or remove those rows with `where`"
            )
    if labels is None:
        return names, order
    if len(texts := [*map(level_name, labels.constants())]) != len(order):
        raise InputError(f"{x.parent} has {len(order)} levels, but {len(texts)} labels")
    labelled = dict(zip(order, texts, strict=True))
    return {level: labelled.get(name, name) for level, name in names.items()}, texts


def _number_names(x: Expression, factor: Factor) -> dict[str, str]:
    """Numbers name their coefficients alike in every file: 1 and 2, or else 0.5 and 1.0.

    They stay as typed where that alone tells them apart.
    """
    as_typed = {level: level for level in factor.levels}
    numbers = meanings(factor.levels, x.scope.columns.spelling.decimal)
    exact = {level: number for level, number in numbers.items() if number is not None}
    is_declared = x.column and x.scope.columns[x.column].cells.dtype == "category"
    if is_declared or len(exact) < len(numbers) or not spells_numbers_once(numbers):
        return as_typed
    has_fractions = any(number != int(number) for number in exact.values())
    names = {
        level: str(int(number))
        if number == int(number) and (factor.baseline or not has_fractions)
        else str(float(number))
        for level, number in exact.items()
    }
    return names if len(set(names.values())) == len(names) else as_typed


def _coded(
    x: Expression, contr: Expression | None = None, *, levels: Expression | None = None
) -> Factor:
    """`C(g)`, `C(g, contr.sum)` or `C(g, Treatment("b"))`."""
    factor = _factor(x, levels)
    if contr is None:
        return factor
    node = Call(contr.node.name, ()) if isinstance(contr.node, Name) else contr.node
    if isinstance(node, Call) and (kind := node.name.removeprefix("contr.").lower()) in CONTRASTS:
        match children(node):
            case []:
                return replace(factor, contrasts=kind)
            case [Literal(baseline)] if kind == "treatment":
                return _with_baseline(x, factor, level_name(baseline))
    choices = listed(f"contr.{kind}" for kind in CONTRASTS)
    raise InputError(f"the contrasts {contr.node} are not supported; C() takes {choices}")


def _relevel(x: Expression, ref: Expression) -> Factor:
    factor = x.levels()
    match ref.constants():
        case (str(level),):
            return _with_baseline(x, factor, level_name(level))
    raise InputError(f"in {x.parent}, give the level in quotes; R would take a number as its place")


def _with_baseline(x: Expression, factor: Factor, level: str) -> Factor:
    level = respellings(meanings([level]), meanings(factor.levels)).get(level, level)
    if level not in factor.levels and not x.scope.columns.fitted:
        raise InputError(unknown(f"level of {str(x.node)!r}:", level, factor.levels))
    return replace(factor, baseline=level)


def _recased(change: Callable[[str], str]) -> Callable[[Expression], Factor]:
    def recased(x: Expression) -> Factor:
        factor = x.factor().renamed(change)
        return (
            factor if factor.is_ordered else factor.with_levels(in_order(meanings(factor.levels)))
        )

    return recased


def _cut(
    x: Expression,
    breaks: Expression,
    labels: Expression | None = None,
    include_lowest: Expression | None = None,
    right: Expression | None = None,
) -> Factor:
    values, edges = x.numbers().values, np.unique(listed_numbers(breaks))
    if len(edges) < 3:
        raise InputError(f"{x.parent} needs a list of at least three breaks, such as c(0, 18, Inf)")
    is_right = right is None or is_set(right)
    codes = np.searchsorted(edges, values, "left" if is_right else "right") - 1
    names = [f"({a:g},{b:g}]" if is_right else f"[{a:g},{b:g})" for a, b in pairwise(edges)]
    if is_set(include_lowest):
        end = 0 if is_right else len(names) - 1
        codes = np.where(values == edges[0 if is_right else -1], end, codes)
        names[end] = f"[{names[end][1:-1]}]"
    texts: Sequence[str] = [*map(level_name, labels.constants())] if labels else names
    if len(set(texts)) != len(names):
        raise InputError(f"{x.parent} needs {len(names)} different labels")
    return Factor(np.where(codes < len(names), codes, -1), tuple(texts))


FUNCTIONS: dict[str, Callable[..., Factor]] = {
    "C": _coded,
    "factor": _factor,
    **dict.fromkeys(("as.factor", "as.character"), lambda x: _factor(x)),
    **dict.fromkeys(
        ("ordered", "as.ordered"),
        lambda x, levels=None: replace(_factor(x, levels), is_ordered=True),
    ),
    "relevel": _relevel,
    "lower": _recased(folded),
    "tolower": _recased(str.lower),
    "toupper": _recased(str.upper),
    "cut": _cut,
}
# Those whose levels are still their column's.
LEVEL_FUNCTIONS = tuple(name for name in FUNCTIONS if name != "cut")
