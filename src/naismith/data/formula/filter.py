"""A study's `where`."""

import numpy as np

from naismith.arrays import Array
from naismith.data.columns import Columns
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.parser import parse_condition
from naismith.data.formula.support import refuse_unknown_functions
from naismith.data.formula.tree import names_in
from naismith.data.values import Numbers
from naismith.errors import InputError, rows_listed


class Filter:
    def __init__(self, text: str) -> None:
        self._condition = parse_condition(text)
        refuse_unknown_functions(self._condition)
        self.columns = names_in(self._condition)

    def decide(self, columns: Columns) -> tuple[Array, Array]:
        """The rows that pass, and those that a missing value leaves undecided."""
        scope = Scope(columns)
        found = scope(self._condition).vector()
        if not (isinstance(found, Numbers) and found.kind == "boolean" and np.ndim(found.values)):
            raise InputError(
                'write a condition on columns, such as year == 2024 and species != "setosa"'
            )
        undecided = found.gaps
        if undecided.any():
            undefined = undecided & ~scope.gaps(self._condition, Expression.vector)
            if undefined.any():
                raise InputError(f"it is undefined in {rows_listed(columns.rows[undefined])}")
        return found.values == 1, undecided
