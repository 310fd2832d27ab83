"""From the text of a formula or a filter to its tree."""

import math
import re
from dataclasses import replace
from functools import cache, reduce
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from naismith.data.formula.tree import Call, Equation, Literal, Name, Node, Operation, children
from naismith.errors import InputError

MAX_LENGTH, MAX_DEPTH = 100_000, 150
_WORDS = {"TRUE": True, "True": True, "FALSE": False, "False": False, "NA": None, "Inf": math.inf}


def parse_formula(text: str) -> tuple[Equation, ...]:
    if "~" not in text.lstrip()[1:]:
        raise InputError("a formula has one response, as in `y ~ x1 + x2`")
    equations = _parsed(text, "formula", "a formula is written as in `y ~ x1 + x2`")
    for equation in equations:
        _refuse_depth(equation.left, are_terms=False)
        _refuse_depth(equation.right, are_terms=True)
    return equations


def parse_condition(text: str) -> Node:
    advice = 'write a condition on columns, such as year == 2024 and species != "setosa"'
    condition = _parsed(text, "condition", advice)
    _refuse_depth(condition, are_terms=False)
    return condition


def _refuse_depth(root: Node, are_terms: bool) -> None:
    """Trees are evaluated by recursion, except for a sum of terms, which may be of any length."""
    waiting = [(root, 0, are_terms)]
    while waiting:
        node, depth, are_terms = waiting.pop()
        if depth > MAX_DEPTH:
            raise InputError(f"it nests more than the limit of {MAX_DEPTH} operations")
        operator = node.operator if isinstance(node, Operation) else None
        are_terms &= operator in ("+", "-", "*", ":", "/", "**", "%in%")
        for place, child in enumerate(parts := children(node)):
            is_chain = are_terms and operator in ("+", "-") and place == 0 and len(parts) == 2
            waiting.append((child, depth + (not is_chain), are_terms))


def _parsed(text: str, start: str, advice: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than the limit of {MAX_LENGTH:,} characters")
    try:
        return _parser().parse(text, start)
    except UnexpectedInput as error:
        if getattr(getattr(error, "token", None), "type", "") == "$END":
            raise InputError(f"it ends too soon, or a bracket is not closed; {advice}") from None
        rest = text[error.pos_in_stream :]
        if rest.startswith(("$", "[")):
            advice = f"R's {rest[0]} is not supported; name each column by itself"
        elif re.match(r"[\w(]", rest):
            advice += ", with `backticks` round a name that is not one word"
        raise InputError(f"cannot be read from {rest[:20]!r}; {advice}") from None


@cache
def _parser() -> Lark:
    starts = ["formula", "condition"]
    return Lark.open("grammar.lark", __file__, parser="lalr", start=starts, transformer=_Nodes())


@v_args(inline=True)
class _Nodes(Transformer):
    """One method for each rule of the grammar."""

    equation = Equation

    def formula(self, *equations: Equation) -> tuple[Equation, ...]:
        return equations

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return Operation("**" if operator == "^" else str(operator), (left, right))

    def unary(self, operator: Token, operand: Node) -> Node:
        return Operation(str(operator), (operand,))

    def comparator(self, *words: Token) -> str:
        return " ".join(words)

    def comparisons(self, *parts: Any) -> Node:
        """`1 < x < 3` is `1 < x & x < 3`."""
        each = (Operation(parts[k], (parts[k - 1], parts[k + 1])) for k in range(1, len(parts), 2))
        return reduce(lambda left, right: Operation("&", (left, right)), each)

    def brackets(self, inside: Node) -> Node:
        return replace(inside, is_bracketed=True) if isinstance(inside, Operation) else inside

    def items(self, *items: Node) -> Node:
        return Call("[", items)

    def option(self, key: Token, value: Node) -> tuple[str, Node]:
        return str(key), value

    def call(self, function: Token, *given: Any) -> Node:
        options = tuple(part for part in given if isinstance(part, tuple))
        if len(dict(options)) < len(options):
            raise InputError(f"{function}() is given the same option twice")
        arguments = tuple(part for part in given if not isinstance(part, tuple))
        return Call(str(function), arguments, options)

    def number(self, token: Token) -> Node:
        digits = token.removesuffix("L")
        return Literal(int(digits) if digits.isdigit() and len(digits) < 300 else float(digits))

    def text(self, token: Token) -> Node:
        return Literal(re.sub(r"""\\(["'\\])""", r"\1", token[1:-1]))

    def name(self, token: Token) -> Node:
        return Literal(_WORDS[token]) if token in _WORDS else Name(str(token))

    def quoted_name(self, token: Token) -> Node:
        return Name(token[1:-1].strip())
