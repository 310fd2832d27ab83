"""Let formulas and filters name any column.

formulaic and pandas evaluate Python, where `stack.loss`, `yield` and `my column` are not names.
Each column is given a safe alias before they see it, and gets its own name back afterwards.
"""

import re

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from naismith.data.columns import folded, level_name
from naismith.errors import InputError, unknown

_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')"""
    r"|`(?P<quoted>[^`]*)`"
    r"|(?<![\w.])(?P<name>[^\W\d][\w.]*)(?P<role>\s*\(|\s*=(?!=))?"
    r"|(?P<caret>\^)"
)
_ALIAS = re.compile(r"_c([0-9a-f]+)_")
_WORDS = {"and", "or", "not", "in", "True", "False", "None"}
_R_WORDS = {"TRUE": "True", "FALSE": "False"}
_MODULES = ("np.", "contr.")


def _as_levels(values: pd.Series, *contrasts: object, **options: object) -> object:
    if pd.api.types.is_float_dtype(values) and (values % 1 == 0).all():
        values = values.astype("int64")
    return TRANSFORMS["C"](values, *contrasts, **options)


FUNCTIONS = {
    # lag is left out: its value for a row would depend on the rows around it.
    **{name: TRANSFORMS[name] for name in ("I", "log", "log2", "log10", "exp")},
    **{name: TRANSFORMS[name] for name in ("center", "scale", "standardize", "poly")},
    **{name: TRANSFORMS[name] for name in ("bs", "cr", "cc", "Treatment", "Sum", "Helmert")},
    **{name: getattr(np, name) for name in ("sqrt", "log1p", "abs", "sin", "cos")},
    "C": _as_levels,
    "factor": _as_levels,
    "lower": lambda values: values.map(level_name).map(folded),
    "offset": lambda values: values,
}
LEVEL_FUNCTIONS = ("C", "factor", "lower")


def alias(column: str) -> str:
    return f"_c{column.encode().hex()}_"


def with_aliases(expression: str) -> str:
    def replace(token: re.Match[str]) -> str:
        name, role = token["name"], (token["role"] or "").strip()
        if token["caret"]:
            return "**"  # a power in R, but exclusive-or in Python
        if token["quoted"] is not None:
            return alias(token["quoted"].strip())
        if token["text"] or role == "=" or name in _WORDS or name.startswith(_MODULES):
            return token[0]
        if role == "(":
            if name not in (known := [*FUNCTIONS, "prop", "gp", "car"]):
                advice = "; a column with a space or brackets in its name goes in `backticks`"
                raise InputError(unknown("function", name, known) + advice * (token["role"] != "("))
            return token[0]
        return _R_WORDS.get(name) or alias(name)

    return _TOKEN.sub(replace, expression)


def without_aliases(text: str) -> str:
    return _ALIAS.sub(lambda found: bytes.fromhex(found[1]).decode(), text)


def columns_in(aliased: str) -> list[str]:
    return list(dict.fromkeys(without_aliases(found[0]) for found in _ALIAS.finditer(aliased)))
