"""Change a formula through its tree, and write the result as a user would type it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from naismith.data.formula.parser import parse_condition, parse_formula
from naismith.data.formula.tree import (
    NOTS,
    Call,
    Equation,
    Literal,
    Name,
    Node,
    Operation,
    joined_by,
    names_in,
    walk,
)
from naismith.errors import InputError

ONE = Literal(1)
_SPELLINGS = {"**": "^", ":": ":"}  # and no spaces round them


@dataclass(frozen=True)
class Draft:
    """A formula to amend. Each method returns a new one, and `str` gives its text."""

    equations: tuple[Equation, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(parse_formula(text))

    @property
    def terms(self) -> list[Node]:
        """What `+` joins in the response's formula."""
        return joined_by("+", self.equations[0].right)

    def plus(self, term: Node, parameter: str = "") -> Self:
        """With a term added to the response's formula, or to a parameter's submodel."""
        if parameter and Name(parameter) not in [own.left for own in self.equations[1:]]:
            return type(self)((*self.equations, Equation(Name(parameter), term)))
        return self._with_terms(lambda terms: [*(t for t in terms if t != ONE), term], parameter)

    def replacing(self, is_old: Callable[[Node], bool], new: Node) -> Self:
        """With `new` in place of the chosen terms, or at the end if there are none."""

        def changed(terms: list[Node]) -> list[Node]:
            found = [new if is_old(term) else term for term in terms]
            return list(dict.fromkeys([*found, new]))

        return self._with_terms(changed)

    def substituting(self, old: Node, new: Node) -> Self:
        """Wherever `old` is a variable of the response's fixed terms, interactions included."""

        def changed(node: Node) -> Node:
            if isinstance(node, Operation) and node.operator not in ("|", "||"):
                return replace(node, operands=tuple(map(changed, node.operands)))
            return new if node == old else node

        draft = self._with_terms(lambda terms: [*map(changed, terms)])
        return draft if draft != self else self.plus(removed(old)).plus(new)  # `.` held it

    def modified(self, modifier: Call) -> Self:
        """With a modifier of the response, such as `weights(w)`."""
        main, *others = self.equations
        left: Node = Operation("|", (main.left, modifier))
        match main.left:
            case Operation("|", (outcome, given), is_bracketed=False):
                left = Operation("|", (outcome, Operation("+", (given, modifier))))
        return type(self)((replace(main, left=left), *others))

    def __str__(self) -> str:
        return "; ".join(f"{written(own.left)} ~ {_sum(own.right)}" for own in self.equations)

    def _with_terms(self, change: Callable[[list[Node]], list[Node]], parameter: str = "") -> Self:
        place = [own.left for own in self.equations].index(Name(parameter), 1) if parameter else 0
        equations = list(self.equations)
        right, *terms = change(joined_by("+", equations[place].right))
        for term in terms:
            right = Operation("+", (right, term))
        equations[place] = replace(equations[place], right=right)
        return type(self)(tuple(equations))


def removed(term: Node) -> Node:
    return Operation("-", (term,))


def varying(coefficients: Node, grouping: Node, bar: str = "|") -> Node:
    """`(coefficients | grouping)`."""
    return Operation(bar, (coefficients, grouping), is_bracketed=True)


def is_only_of(term: Node, column: str) -> bool:
    """Whether a term is the column or a function of it alone, such as `I(x^2)`."""
    is_offset = any(isinstance(node, Call) and node.name == "offset" for node in walk(term))
    return not isinstance(term, Operation) and not is_offset and names_in(term) == [column]


def written(node: Node) -> str:
    """Text that parses to this tree. Unlike its `str`, it keeps brackets and backticks."""
    match node:
        case Name(name):
            return name if _is_bare(name) else f"`{name}`"
        case Literal(str(text)):
            return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
        case Literal(value):
            is_word = isinstance(value, bool)
            return "Inf" if value == math.inf else str(node).upper() if is_word else str(node)
        case Call(function, arguments, options):
            parts = [*map(written, arguments), *(f"{k}={written(v)}" for k, v in options)]
            return f"[{', '.join(parts)}]" if function == "[" else f"{function}({', '.join(parts)})"
        case Operation(operator, (operand,)):
            text = f"{operator}{' ' * (operator in NOTS and operator.isalpha())}{written(operand)}"
        case Operation(operator, operands):
            text = _SPELLINGS.get(operator, f" {operator} ").join(map(written, operands))
    return f"({text})" if node.is_bracketed else text


def _sum(right: Node) -> str:
    """Term by term, since a sum of thousands is too deep for recursion."""
    parts = []
    while isinstance(right, Operation) and right.operator in "+-" and not right.is_bracketed:
        if len(right.operands) == 1:
            break
        sign, (right, last) = right.operator, right.operands
        if sign == "+" and isinstance(last, Operation) and last == removed(last.operands[0]):
            sign, last = "-", last.operands[0]
        parts.append(f" {sign} {written(last)}")
    return written(right) + "".join(reversed(parts))


def _is_bare(name: str) -> bool:
    try:
        return parse_condition(name) == Name(name)
    except InputError:
        return False
