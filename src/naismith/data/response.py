"""The left side of a formula: numbers, two labels, or successes in trials."""

import ast

import formulaic
import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.design import Response
from naismith.data.expressions import alias, columns_in, without_aliases
from naismith.data.matrices import column_names, matrix, numbers
from naismith.errors import InputError, listed


def trials_expression(left: formulaic.SimpleFormula) -> str | None:
    return _proportion(left)[1] if str(left).startswith("prop(") else None


def read_response(left: formulaic.SimpleFormula, aliased: pd.DataFrame) -> tuple[Array, Response]:
    name, columns = without_aliases(str(left)), tuple(columns_in(str(left)))
    if trials_expression(left):
        successes = _proportion(left)[0]
        counted = Response(without_aliases(successes), tuple(columns_in(successes)), None, True)
        return numbers(successes, aliased)[0], counted
    first = aliased[alias(columns[0])]
    if columns == (name,) and not pd.api.types.is_numeric_dtype(first):
        levels = first.astype("category").cat.categories
        if len(levels) != 2:
            raise InputError(
                f"the response {name!r} must hold numbers or two labels, but it has "
                f"{len(levels):,}: {listed(map(repr, levels))}"
            )
        labelled = Response(name, columns, None, outcomes=(str(levels[0]), str(levels[1])))
        return (first == levels[1]).to_numpy(float), labelled
    values, spec = matrix(left, aliased)
    if column_names(spec) != (name,):
        raise InputError(f"the response {name!r} must be one column of numbers")
    log_jacobian = None
    if columns == (name,):
        log_jacobian = np.zeros(len(values))
    elif len(columns) == 1:
        log_jacobian = _log_jacobian(spec, first)
    return values[:, 0], Response(name, columns, log_jacobian)


def _proportion(left: formulaic.SimpleFormula) -> tuple[str, str]:
    match ast.parse(str(left), mode="eval").body:
        case ast.Call(args=[successes, trials], keywords=[]) if columns_in(ast.unparse(successes)):
            return ast.unparse(successes), ast.unparse(trials)
    raise InputError("a binomial response is written prop(successes, trials)")


def _log_jacobian(spec: formulaic.ModelSpec, column: pd.Series) -> Array | None:
    if not pd.api.types.is_float_dtype(column):
        return None
    step = 1e-6 * column.abs().where(column != 0, column.abs().mean())
    try:
        above, below = (matrix(spec, (column + way * step).to_frame())[0][:, 0] for way in (1, -1))
    except InputError:
        return None
    slope = (above - below) / (2 * step.to_numpy())
    return np.log(np.abs(slope)) if (slope > 0).all() or (slope < 0).all() else None
