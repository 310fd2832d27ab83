"""The tree of a formula or a filter. A node's `str` is the name that coefficients go by."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from naismith.data.values import Constant

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
ORS, ANDS, NOTS = ("|", "||", "or"), ("&", "&&", "and"), ("!", "not", "~")
_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SPECIAL, _RANGE, _SIGN, _POWER, _ATOM = range(11)
_BINDING = {
    **dict.fromkeys(ORS, _OR),
    **dict.fromkeys(ANDS, _AND),
    **dict.fromkeys(COMPARISONS, _COMPARISON),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "/", "//", "%"), _PRODUCT),
    ":": _RANGE,
    "**": _POWER,
}


@dataclass(frozen=True)
class Name:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Literal:
    value: Constant  # None is R's NA

    def __str__(self) -> str:
        return "NA" if self.value is None else repr(self.value)


@dataclass(frozen=True)
class Call:
    function: str  # "[" for a list in square brackets
    arguments: tuple["Node", ...]
    options: tuple[tuple[str, "Node"], ...] = ()

    @property
    def name(self) -> str:
        """The function without its package: `splines::ns` is `ns`, and `np.log` is `log`."""
        return self.function.rpartition("::")[2].removeprefix("np.")

    def __str__(self) -> str:
        inside = ", ".join([*map(str, self.arguments), *(f"{k}={v}" for k, v in self.options)])
        return f"[{inside}]" if self.function == "[" else f"{self.function}({inside})"


@dataclass(frozen=True)
class Operation:
    operator: str
    operands: tuple["Node", ...]  # one or two
    is_bracketed: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        own, operator = _binding(self), self.operator
        if len(self.operands) == 1:
            return f"{operator}{' ' * (operator == 'not')}{_within(self.operands[0], _SIGN)}"
        left = _within(self.operands[0], own + (own in (_POWER, _COMPARISON)))
        right = _within(self.operands[1], own + (own != _POWER))
        return f"{left}:{right}" if operator == ":" else f"{left} {operator} {right}"


type Node = Name | Literal | Call | Operation


@dataclass(frozen=True)
class Equation:
    """`left ~ right`. A formula is one for the response, then one for each submodel."""

    left: Node
    right: Node


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Call):
        return (*node.arguments, *(value for _, value in node.options))
    return node.operands if isinstance(node, Operation) else ()


def walk(*nodes: Node) -> Iterator[Node]:
    """Every node, in the order written. A sum of thousands of terms is too deep for recursion."""
    waiting = list(reversed(nodes))
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(children(node))


def names_in(*nodes: Node) -> list[str]:
    """The columns that they name. After its first argument, C() names contrasts instead."""
    every = list(walk(*nodes))
    coded = (node for node in every if isinstance(node, Call) and node.name == "C")
    others = {id(node) for call in coded for node in children(call)[1:]}
    names = (node.name for node in every if isinstance(node, Name) and id(node) not in others)
    return list(dict.fromkeys(names))


def joined_by(operator: str, node: Node) -> list[Node]:
    """The operands of `a + b + c`, or just the node if it is no such chain."""
    found: list[Node] = []
    while isinstance(node, Operation) and node.operator == operator and len(node.operands) == 2:
        node, last = node.operands
        found += reversed(joined_by(operator, last))
    return [node, *reversed(found)]


def _binding(node: Node) -> int:
    if not isinstance(node, Operation):
        return _ATOM
    if len(node.operands) == 1:
        return _NOT if node.operator in ("!", "not") else _SIGN
    return _BINDING.get(node.operator, _SPECIAL)


def _within(node: Node, least: int) -> str:
    """Comparisons are always bracketed, since R and Python rank them differently against `&`."""
    binding = _binding(node)
    return f"({node})" if binding < least or binding == _COMPARISON else str(node)
