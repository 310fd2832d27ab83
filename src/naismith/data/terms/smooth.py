"""`s(x)`: a penalised smooth, perhaps cyclic, perhaps one for each level of a factor."""

from collections.abc import Sequence

import numpy as np

from naismith.data.formula.algebra import Term
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.tree import Call, Literal, names_in
from naismith.data.levels import recognised
from naismith.data.structures import NEW, Curve, Placement
from naismith.data.terms.base import Locator, WrittenTerm, options_of
from naismith.data.values import Factor, Numbers
from naismith.errors import InputError, rows_listed

# mgcv's bases for an ordinary smooth and for a cyclic one. Each is fitted in the one basis here.
_PLAIN, _CYCLIC = ("tp", "ts", "cr", "cs", "ps", "bs"), ("cc", "cp")


class SmoothTerm(WrittenTerm):
    is_population = True

    def __init__(self, call: Call) -> None:
        self._call, self._options = call, options_of(call, ("k", "by", "period", "bs"))
        if len(call.arguments) != 1:
            raise InputError(
                f"{call}: a smooth takes one column. Name its options, as in s(x, k=10), "
                "and for a surface write gp(x, z)"
            )
        basis = self._options.get("bs", Literal("tp"))
        if not (isinstance(basis, Literal) and basis.value in _PLAIN + _CYCLIC):
            raise InputError(f"{call}: that basis is not supported; for groups write (1 | g)")
        (self._x,), self._by = call.arguments, self._options.get("by")
        self._is_cyclic = "period" in self._options or basis.value in _CYCLIC
        self._name = f"s({self._x})"
        self.readings = [(self._x, Expression.numbers)]
        self.readings += [(self._by, self._as_factor)] if self._by else []

    def meet(self, others: Sequence[WrittenTerm]) -> None:
        """Beside another smooth of the same column, its name has to say which it is."""
        if sum(isinstance(t, SmoothTerm) and t._x == self._x for t in others) > 1:
            cycle = "period" if "period" in self._options else "bs" * self._is_cyclic
            marks = (
                f", {key}={self._options[key]}" for key in ("by", cycle) if key in self._options
            )
            self._name = f"s({self._x}{''.join(marks)})"

    def fixed_part(self, fixed: Sequence[Term]) -> list[Term]:
        """The straight line that the penalty leaves free."""
        is_written = any(self._x in term for term in fixed)
        line = self._x if is_written else Call("center", (self._x,))
        return [] if self._is_cyclic else [(line, self._by) if self._by else (line,)]

    def build(self, scope: Scope, neighbors: str | None) -> tuple[Curve, Locator]:
        by, levels = self._by, [""]
        if by:
            levels = list(scope.complete(by, self._as_factor).as_fitted(str(by)).levels)
        given = {
            key: Expression(self._options[key], scope, self._call).number()
            for key in {"k", "period"} & set(self._options)
        }
        period, knots = given.get("period"), given.get("k", -1)
        if self._is_cyclic and period is None:  # as in mgcv, the ends of the data meet
            period = float(np.ptp(scope.numbers(self._x)))
        if knots % 1 or (period is not None and period <= 0):
            raise InputError(f"{self._call}: k must be a whole number, and a period above 0")

        def locate(rows: Scope) -> Placement:
            x, numbers = rows.numbers(self._x)[:, None], rows.columns.rows
            codes = np.zeros(len(x), int)
            if by:
                codes = recognised(str(by), rows.complete(by, self._as_factor), levels, numbers)
            if (codes == NEW).any():
                where = rows_listed(numbers[codes == NEW])
                raise InputError(f"{self._call} has no curve for the level of {by} in {where}")
            return Placement(codes, x)

        columns = tuple(names_in(*self.arguments))
        count = None if knots == -1 else int(knots)
        return Curve(self._name, columns, np.array(levels, object), count, period), locate

    def _as_factor(self, by: Expression) -> Factor:
        value = by.term()
        if isinstance(value, Numbers) and value.kind != "boolean" and not by.scope.columns.fitted:
            raise InputError(
                f"{self._call}: `by` must be a factor; for codes write by=C({by.node})"
            )
        return value if isinstance(value, Factor) else by.factor()
