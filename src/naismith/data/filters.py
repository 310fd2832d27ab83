"""A study's `where`. A comparison that could never match is a mistake, not a filter."""

import ast
from collections.abc import Iterator
from typing import Any

import pandas as pd

from naismith.data.columns import Spelling, clean_column, find_column, without_case_twins
from naismith.data.expressions import FUNCTIONS, alias, columns_in, with_aliases, without_aliases
from naismith.errors import InputError, unknown

_EQUALITIES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_ISO_DATE = r"\d{4}-\d\d-\d\d.*"
_EXAMPLE = 'write a condition on columns, such as year == 2024 and species != "setosa"'


class Filter:
    def __init__(self, text: str) -> None:
        self._aliased = with_aliases(text)
        self.columns = columns_in(self._aliased)
        try:
            tree = ast.parse(self._aliased.replace("&", " and ").replace("|", " or "), mode="eval")
        except SyntaxError:
            raise InputError(_EXAMPLE) from None
        self._literals = list(_literals(tree))
        quoted = [side for side, value, _ in self._literals if isinstance(value, str)]
        self.text_columns = columns_in(" ".join(quoted))

    def decide(self, raw: pd.DataFrame, spelling: Spelling) -> pd.Series:
        """Whether each row passes. It is missing where the condition's columns are."""
        cleaned = {
            alias(name): clean_column(find_column(raw, name), name in self.text_columns, spelling)
            for name in self.columns
        }
        frame = pd.DataFrame(cleaned, index=raw.index).dropna()
        frame = frame.astype(dict.fromkeys(frame.select_dtypes("boolean"), bool))
        for side, value, is_equality in self._literals:
            values = _evaluated(frame, side)
            _check(values.rename(without_aliases(side)), value, is_equality, side in frame)
        if not pd.api.types.is_bool_dtype(result := _evaluated(frame, self._aliased)):
            raise InputError(_EXAMPLE)
        return result.astype("boolean").reindex(raw.index)


def _literals(tree: ast.AST) -> Iterator[tuple[str, Any, bool]]:
    """Each constant, what it is compared with, and whether the two must be equal to match."""
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Compare)):
        sides = [node.left, *node.comparators]
        for operator, *pair in zip(node.ops, sides, sides[1:], strict=False):
            for one, other in (pair, pair[::-1]):
                for item in getattr(other, "elts", [other]) if columns_in(ast.unparse(one)) else ():
                    if isinstance(item, ast.Constant):
                        yield ast.unparse(one), item.value, isinstance(operator, _EQUALITIES)


def _check(values: pd.Series, literal: Any, is_equality: bool, is_column: bool) -> None:
    name, is_numeric = values.name, pd.api.types.is_numeric_dtype(values)
    if is_numeric and isinstance(literal, str):
        raise InputError(f"{name!r} holds no text, so it never equals {literal!r}")
    if is_numeric:
        return
    levels = pd.Series((without_case_twins(values) if is_column else values).unique(), dtype="str")
    if not isinstance(literal, str):
        raise InputError(f'{name!r} holds levels, so write "{literal}" in quotes')
    if is_equality and literal not in set(levels):
        raise InputError(unknown(f"level of {name!r}:", literal, levels))
    if not is_equality and not pd.Series([literal, *levels]).str.fullmatch(_ISO_DATE).all():
        raise InputError(f"{name!r} holds text, which has an order only as dates like 2024-01-31")


def _evaluated(frame: pd.DataFrame, aliased: str) -> pd.Series:
    levels = {"lower": FUNCTIONS["lower"], "C": lambda values: values}
    try:
        result = frame.eval(aliased, engine="python", resolvers=[levels])
    except Exception as error:  # it is the user's own Python, so it can raise anything
        raise InputError(f"cannot be evaluated: {without_aliases(str(error))}") from None
    if not isinstance(result, pd.Series):
        raise InputError(_EXAMPLE)
    return result
