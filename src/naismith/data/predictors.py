"""The columns whose effects are reported, and the values that each is set to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from naismith.arrays import Array, evenly
from naismith.data.encoder import Encoder
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.right_side import column_of
from naismith.data.formula.tree import Call, Name, Node, Operation, names_in, walk
from naismith.data.formula.variables import Variable
from naismith.data.levels import as_factor, level_name
from naismith.data.values import Factor, Numbers

QUARTILES = 0.25, 0.5, 0.75
_FEW_VALUES = 4


@dataclass(frozen=True)
class SameAs:
    """Stands for whatever one of the fitted rows holds, counted from 0."""

    row: int


@dataclass(frozen=True)
class Predictor:
    name: str
    # A factor's levels, in order. For a number, its quartiles, or all its values if it has few.
    values: dict[str, SameAs | float]
    counts: Array  # the cases at each level; for a number, ones
    numbers: Numbers | None = None  # each fitted row's; None for a factor
    codes: Array | None = None  # each fitted row's level; None for a number
    has_few_values: bool = False
    partners: tuple[str, ...] = ()  # the predictors that it interacts with
    varies_by: tuple[str, ...] = ()  # the groupings in which it has a random slope
    is_straight: bool = False  # whether it enters only as it is, or in other units

    def rows_at(self, level: str) -> Array | slice:
        """Those that have a factor's level. For a number, all."""
        return slice(None) if self.codes is None else self.codes == [*self.values].index(level)

    @property
    def telling_rows(self) -> Array:
        """A few thousand rows that span a number's values, with both its ends."""
        assert self.numbers
        return evenly(np.argsort(self.numbers.values), 2000)

    def commonest(self, most: int) -> dict[str, SameAs | float]:
        """Some of `values`, still in order. The first, which is the baseline, always stays."""
        kept = {0, *(1 + np.argsort(-self.counts[1:], kind="stable")[: most - 1]).tolist()}
        return {level: own for k, (level, own) in enumerate(self.values.items()) if k in kept}


def predictors(encoder: Encoder, cases: Array) -> list[Predictor]:
    """The columns of every side's fixed terms, smooths and random slopes, as they are written.

    `cases` is the number that each fitted row stands for.
    """
    scope, terms = encoder.scope.on(encoder.scope.columns), list(_terms(encoder))
    nodes: dict[str, dict[Node, None]] = {}
    partners: dict[str, set[str]] = {}
    written = [node for side in encoder.sides for node, _ in side.written.readings]
    for term in terms:
        for node in term:
            for name in encoder.scope.columns_in(node):
                nodes.setdefault(name, {})[node] = None
                partners.setdefault(name, set()).update(names_in(*term))
    names = [name for name in encoder.scope.columns_in(*written) if name in nodes]
    variables = {own.node: own for side in encoder.sides for own in side.matrix.variables}
    smooths = (t for side in encoder.sides for t in side.written.latent if t.is_population)
    found, smoothed = [], names_in(*(term.arguments[0] for term in smooths))
    for name in names:
        own = list(nodes[name])
        if factor := _levels(name, own, variables, scope):
            predictor = _factor(name, factor, cases)
        else:
            predictor = _number(name, scope(Name(name)).numbers(), cases)
        others = tuple(other for other in names if other != name and other in partners[name])
        is_straight = all(_is_straight(node, name) for node in own) and name not in smoothed
        found.append(
            replace(
                predictor,
                partners=others,
                is_straight=is_straight,
                varies_by=_groupings(encoder, name),
            )
        )
    return found


def _terms(encoder: Encoder) -> Iterator[tuple[Node, ...]]:
    for side in encoder.sides:
        yield from side.written.terms.fixed
        for term in side.written.latent:
            if term.is_population:
                yield tuple(term.arguments)
            else:
                yield from ((node,) for node, how in term.readings if how is Expression.term)


def _groupings(encoder: Encoder, name: str) -> tuple[str, ...]:
    found: list[Node] = []
    for term in (term for side in encoder.sides for term in side.written.latent):
        if name in names_in(*(node for node, how in term.readings if how is Expression.term)):
            found += [node for node, how in term.readings if how is not Expression.term]
    return tuple(names_in(*found))


def _is_straight(node: Node, name: str) -> bool:
    match node:
        case Call("I" | "scale" | "center" | "standardize", (inner,)):
            return _is_straight(inner, name)
        case Operation("+" | "-" | "*" | "/" as operator, (left, right)):
            if name not in names_in(right):
                return _is_straight(left, name)
            return operator != "/" and name not in names_in(left) and _is_straight(right, name)
    return node == Name(name)


def _levels(
    name: str, nodes: list[Node], variables: dict[Node, Variable], scope: Scope
) -> Factor | None:
    """None for a number. One that is a factor anywhere, as in C(dose), has only its own values."""
    if len(nodes) == 1 and names_in(*nodes) == [name] and nodes[0] in variables:
        only = variables[nodes[0]]
        if only.contrasts:  # the formula tells no more apart than these, as with cut(age, ...)
            return Factor(only.evaluate(scope), _level_names(only))
    column = scope.columns[name]
    coded = [n for n in walk(*nodes) if isinstance(n, Call) and column_of(n) == name]
    if coded or column.numbers is None or column.numbers.kind == "boolean":
        return scope(coded[0] if coded else Name(name)).factor().as_fitted(name)
    if column.is_factor and Name(name) in nodes:
        return scope(Name(name)).factor().as_fitted(name)
    return None


def _level_names(variable: Variable) -> tuple[str, ...]:
    node = variable.node
    if not variable.is_boolean or isinstance(node, Name):
        return variable.labels
    test = node.arguments[0] if isinstance(node, Call) and node.name == "I" else node
    return f"not {test}", str(test)


def _factor(name: str, factor: Factor, cases: Array) -> Predictor:
    rows = np.empty(len(factor.levels), int)
    rows[factor.codes] = np.arange(len(cases))
    values = dict(zip(factor.levels, map(SameAs, rows.tolist()), strict=True))
    return Predictor(name, {**values}, np.bincount(factor.codes, cases), codes=factor.codes)


def _number(name: str, numbers: Numbers, cases: Array) -> Predictor:
    x = numbers.values
    if np.isnan(x).any():  # as is.na(x) allows
        x, cases = x[~np.isnan(x)], cases[~np.isnan(x)]
    chosen = np.unique(x[:1000])
    has_few = len(chosen) <= _FEW_VALUES and len(chosen := np.unique(x)) <= _FEW_VALUES
    if not has_few:
        chosen = np.unique(_quartiles(x, cases))
        if len(chosen) == 1:  # most rows hold one value
            chosen = np.unique([chosen[0], np.quantile(x[x != chosen[0]], 0.5, method="lower")])
    names = map(level_name, chosen)
    if numbers.kind == "date":
        names = map(str, as_factor(Numbers(chosen, "date")).levels)
    values = dict(zip(names, chosen.tolist(), strict=True))
    return Predictor(name, {**values}, np.ones(len(values)), numbers, has_few_values=has_few)


def _quartiles(x: Array, cases: Array) -> Array:
    """Values that the data hold, so that every transform is defined at them."""
    weights = cases if np.ptp(cases) else None
    return np.quantile(x, QUARTILES, method="inverted_cdf", weights=weights)
