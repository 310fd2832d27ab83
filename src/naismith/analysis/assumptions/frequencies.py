"""Is the file a table of frequencies, each of whose rows stands for many cases?"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals
from naismith.data.formula.tree import Call, Name
from naismith.data.unused import Candidate

_COUNT = r"freq\w*|fr|counts?|n|num(ber)?|cases|wt|weights?|total|people|persons"
# Of the cells that the other columns could make, the least share that have a row.
_FILLED_IF_NAMED, _FILLED = 0.2, 0.9


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    response, n = examined.model.design.response, len(examined.rows)
    if examined.is_weighted or response.has_trials or response.has_se:
        return
    counts = [own for own in examined.unused if _could_count(own)]
    counts.sort(key=lambda own: not own.is_called(_COUNT))
    is_found = False
    for column in counts:
        is_table = not is_found and _is_table(examined, column)
        is_found |= is_table
        yield Trial(
            column.name,
            is_table,
            None,
            f"The rows look like a table, with {column.name} as its frequencies, "
            f"but the model takes them for {n:,} single cases.",
            Remedy(str(examined.draft.modified(Call("weights", (Name(column.name),))))),
        )


def _could_count(column: Candidate) -> bool:
    """Not so the codes of a design, which run evenly through consecutive numbers."""
    values = column.values
    if column.kind != "number" or column.has_gaps or not column.is_whole or values.min() < 0:
        return False
    is_code = np.ptp(values) < column.distinct and np.ptp(np.bincount(column.codes)) == 0
    return bool(values.max() > 1 and not is_code)


def _is_table(examined: Examined, counts: Candidate) -> bool:
    """The response is crossed with the other columns, with one row for each cell."""
    n, y, is_named = len(examined.rows), examined.response, counts.is_called(_COUNT)
    others = [own for own in examined.others if own is not counts and 1 < own.distinct <= n / 2]
    if not others:  # a tally of one column
        is_tally = y.distinct == n and y.is_whole and not examined.predictors
        return is_tally and counts.is_called(r"freq\w*|counts?|n")
    if y.distinct > n / 2:
        return False
    # The fewest columns that tell the rows apart; others may be labels or shares of the same cells.
    cells, sizes = y.codes, [y.distinct]
    for own in sorted(others, key=lambda own: (own.name not in examined.used, own.distinct)):
        finer = pd.factorize(cells * n + own.codes)[0]
        if finer.max() > cells.max():
            cells, sizes = finer, [*sizes, own.distinct]
    return cells.max() == n - 1 and n >= math.prod(sizes) * (
        _FILLED_IF_NAMED if is_named else _FILLED
    )


ONE_CASE_A_ROW = Assumption(
    "one_case_a_row",
    _trials,
    "{} does not look like the frequencies of a table.",
    "No column that the model leaves out could hold frequencies, or the model has its own.",
    is_decisive=True,
)
