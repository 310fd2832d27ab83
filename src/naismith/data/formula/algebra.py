"""Expand the right side of a formula into terms, by the rules of R's `terms.formula`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from naismith.data.formula.tree import (
    COMPARISONS,
    Call,
    Literal,
    Name,
    Node,
    Operation,
    walk,
)
from naismith.errors import InputError

MAX_PREDICTORS = 2000
MAX_CELLS = 500_000_000
DOT = Name(".")
LATENT_FUNCTIONS = ("gp", "car", "s", "ar1")

# The variables that are multiplied together, in the order written.
type Term = tuple[Node, ...]


@dataclass(frozen=True)
class Bar:
    """`(1 + x | g)`. `a/b` after the bar makes one of these for `a` and one for `a:b`."""

    slopes: "Terms"
    grouping: Term
    is_correlated: bool  # False after ||
    written: str


@dataclass(frozen=True)
class Terms:
    has_intercept: bool
    fixed: tuple[Term, ...]  # main effects first, then interactions by their order
    offsets: tuple[Call, ...]
    latent: tuple[Bar | Call, ...]
    # All that were named, in the order written. As in R, one that `-` removes still needs a value.
    variables: tuple[Node, ...]


def expand(right: Node, dot: Sequence[str] = ()) -> Terms:
    """`dot` holds the columns that `.` stands for."""
    expansion = _Expansion(dot)
    fixed: list[Term] = []
    offsets: list[Call] = []
    latent: list[Bar | Call] = []
    for term in sorted(expansion.terms(right), key=len):
        if not any(map(_stands_alone, term)):
            fixed.append(term)
        elif len(term) > 1:
            alone = next(filter(_stands_alone, term))
            raise InputError(f"{_written(alone)} must stand by itself, joined by +")
        elif isinstance(node := term[0], Operation):
            latent += _bars(node)
        elif isinstance(node, Call) and node.name == "offset":
            offsets.append(node)
        elif isinstance(node, Call):
            latent.append(node)
    variables = tuple(node for node in expansion.variables if not _stands_alone(node))
    return Terms(expansion.has_intercept, tuple(fixed), tuple(offsets), tuple(latent), variables)


def refuse_width(predictors: float, rows: int) -> None:
    if predictors > MAX_PREDICTORS or predictors * rows > MAX_CELLS:
        raise InputError(
            f"the formula makes about {predictors:,.0f} predictors on {rows:,} rows; "
            f"the limits are {MAX_PREDICTORS:,} predictors and {MAX_CELLS:,} cells"
        )


class _Expansion:
    def __init__(self, dot: Sequence[str]) -> None:
        self._dot = dot
        self.has_intercept = True
        self.variables: dict[Node, None] = {}

    def terms(self, node: Node, is_added: bool = True) -> list[Term]:
        """The last 0 or 1 decides the intercept, however deep in brackets it stands."""
        signed = []
        while isinstance(node, Operation) and node.operator in ("+", "-"):
            signed.append((node.operator, node.operands[-1]))
            if len(node.operands) == 1:
                break
            node = node.operands[0]
        else:
            if not signed:
                return self._product(node, is_added)
            signed.append(("+", node))
        found: dict[frozenset[Node], Term] = {}
        for sign, operand in reversed(signed):
            own = _distinct(self.terms(operand, is_added == (sign == "+")))
            if sign == "+":
                found |= {key: term for key, term in own.items() if key not in found}
                _refuse_too_many(found)
            elif own:
                _refuse_idle_removal(operand, own, found)
                found = {key: term for key, term in found.items() if key not in own}
        return list(found.values())

    def _product(self, node: Node, is_added: bool) -> list[Term]:
        match node:
            case Literal(0 | 1 as value):
                self.has_intercept = bool(value) == is_added
                return []
            case Name("."):
                return [self._variable(Name(name)) for name in self._dot]
            case Operation("**", (base, power)):
                return _power(node, self.terms(base, is_added), power)
            case Operation(":" | "*" | "/" | "%in%" as operator, operands):
                left, right = (self.terms(operand, is_added) for operand in operands)
                if not (left and right):
                    raise InputError(f"{node} crosses a term with a constant; write I({node})")
                return list(_distinct(_crossed(operator, left, right)).values())
            case Operation("|" | "||", is_bracketed=False):
                raise InputError("a group term goes in brackets, as in (1 | g)")
            case Operation(operands=(_, _), is_bracketed=False):
                raise InputError(f"as a term, {node} needs I() round it")
        if isinstance(node, Literal):
            raise InputError(f"the term {node} names no column; a name can go in `backticks`")
        return [self._variable(node)]

    def _variable(self, node: Node) -> Term:
        self.variables[node] = None
        return (node,)


def _crossed(operator: str, left: list[Term], right: list[Term]) -> Iterable[Term]:
    if operator == "/":
        return chain(left, _products([tuple(chain(*left))], right))
    if operator == "%in%":
        return _products(left, [tuple(chain(*right))])
    return chain(left, right, _products(left, right)) if operator == "*" else _products(left, right)


def _products(left: list[Term], right: list[Term]) -> Iterable[Term]:
    return (tuple(dict.fromkeys(one + other)) for one in left for other in right)


def _power(node: Node, base: list[Term], power: Node) -> list[Term]:
    """Outside a function, x^2 crosses x with itself, which is just x."""
    times = power.value if isinstance(power, Literal) else None
    if len(base) < 2 or not isinstance(times, int) or times < 1:
        raise InputError(f"{node} would fit no curve; write I({node})")
    found = base
    for _ in range(min(times, len(base)) - 1):
        found = list(_distinct(_products(base, found)).values())
    return found


def _distinct(terms: Iterable[Term]) -> dict[frozenset[Node], Term]:
    found: dict[frozenset[Node], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
        _refuse_too_many(found)
    return found


def _refuse_too_many(terms: dict[frozenset[Node], Term]) -> None:
    if len(terms) > MAX_PREDICTORS:
        raise InputError(f"the formula makes more than the limit of {MAX_PREDICTORS:,} predictors")


def _refuse_idle_removal(
    operand: Node, removed: dict[frozenset[Node], Term], found: dict[frozenset[Node], Term]
) -> None:
    if any(isinstance(node, Call) and node.name == "offset" for node in walk(operand)):
        raise InputError("R adds an offset even after a minus; to subtract it, write + offset(-w)")
    if not removed.keys() & found.keys():
        raise InputError(
            f"- {operand} removes nothing, since no such term comes before it; write a difference "
            "inside I(), and a name with a dash in `backticks`"
        )


def _stands_alone(node: Node) -> bool:
    if isinstance(node, Call):
        return node.name in ("offset", *LATENT_FUNCTIONS)
    if not (isinstance(node, Operation) and node.operator in ("|", "||")):
        return False
    # With a comparison beside it, the bar is a logical or.
    return not any(getattr(side, "operator", "") in (*COMPARISONS, "&") for side in node.operands)


def _bars(node: Operation) -> list[Bar]:
    slopes, groups = map(expand, node.operands)
    is_sum = any(getattr(part, "operator", "") in ("+", "-") for part in walk(node.operands[1]))
    if is_sum or not groups.fixed or groups.latent or groups.offsets:
        raise InputError(f"{_written(node)}: after the bar write a column, a:b or a/b")
    return [Bar(slopes, term, node.operator == "|", _written(node)) for term in groups.fixed]


def _written(node: Node) -> str:
    return f"({node})" if isinstance(node, Operation) else str(node)
