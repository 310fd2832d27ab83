"""Evaluate aliased terms with formulaic, and explain what goes wrong."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning, FormulaicError

from naismith.arrays import Array
from naismith.data.expressions import FUNCTIONS, without_aliases
from naismith.errors import InputError, rows_listed


@contextmanager
def explained() -> Iterator[None]:
    try:
        with (
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="error", category=DataMismatchWarning),
        ):
            yield
    except InputError:
        raise
    except (FormulaicError, DataMismatchWarning, SyntaxError, ValueError, TypeError) as error:
        cause = without_aliases(str(error)).strip().splitlines()[0]
        raise InputError(f"the formula cannot be evaluated: {cause}") from None


def matrix(terms: Any, aliased: pd.DataFrame) -> tuple[Array, formulaic.ModelSpec]:
    """`terms` is a formula, or the spec that an earlier call returned."""
    with explained():
        found = terms.get_model_matrix(
            aliased.reset_index(drop=True), context=FUNCTIONS, output="numpy", na_action="ignore"
        )
        values = np.ascontiguousarray(found, dtype=float)
    finite = np.isfinite(values)
    if not finite.all():
        column = int(np.argmin(finite.all(axis=0)))
        raise InputError(
            f"{column_names(found.model_spec)[column]!r} is infinite or undefined in "
            f"{rows_listed(aliased.index[~finite[:, column]])}"
        )
    return values, found.model_spec


def numbers(expression: Any, aliased: pd.DataFrame) -> tuple[Array, formulaic.ModelSpec]:
    """One column of numbers, from an aliased expression or from the spec of an earlier call."""
    if isinstance(expression, str):
        with explained():
            bare = expression if expression.isidentifier() else f"I({expression})"
            expression = formulaic.Formula(f"0 + {bare}")
    values, spec = matrix(expression, aliased)
    if column_names(spec) != (name := without_aliases(str(spec.formula)),):
        raise InputError(f"{name!r} must be one column of numbers")
    return values[:, 0], spec


def column_names(spec: formulaic.ModelSpec) -> tuple[str, ...]:
    return tuple(without_aliases(name) for name in spec.column_names)
