"""The left side of a formula: numbers, two labels, or successes in trials."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from naismith.arrays import Array
from naismith.data.design import Response
from naismith.data.formula.expression import Expression, Scope
from naismith.data.formula.tree import Call, Name, Node, Operation, joined_by
from naismith.data.values import Factor, Numbers, Vector
from naismith.errors import InputError, listed


@dataclass(frozen=True)
class LeftSide:
    """`y | se(s) + weights(w)`. `prop()`, `cbind()` and the `se` key become modifiers too."""

    outcome: Node
    modifiers: dict[str, Call]

    @classmethod
    def parse(cls, left: Node, se: str | None) -> Self:
        calls: list[Call] = []
        if isinstance(left, Operation) and left.operator == "|" and not left.is_bracketed:
            parts = joined_by("+", left.operands[1])
            if all(isinstance(part, Call) and part.name != "is.na" for part in parts):
                left, calls = left.operands[0], [p for p in parts if isinstance(p, Call)]
        if isinstance(left, Call) and left.name in ("prop", "cbind"):
            left, trials = _successes_and_trials(left)
            calls.append(Call("trials", (trials,)))
        modifiers = {call.name.removeprefix("resp_"): call for call in calls}
        if len(modifiers) < len(calls):
            raise InputError("the response has the same modifier twice")
        if se and modifiers.setdefault("se", Call("se", (Name(se),))).arguments != (Name(se),):
            raise InputError("the formula has se(), so the model takes no other `se`")
        if {"se", "trials"} <= set(modifiers):
            raise InputError("`se` is for continuous responses, not for successes in trials")
        for name in {"se", "trials"} & set(modifiers):
            if len(modifiers[name].arguments) != 1 or modifiers[name].options:
                raise InputError(f"{modifiers[name]} is not supported; {name}() takes one column")
        return cls(left, modifiers)

    @property
    def known(self) -> Node | None:
        """Each row's trials, or its error sd."""
        call = self.modifiers.get("trials") or self.modifiers.get("se")
        return call and call.arguments[0]

    def reading(self, outcome: Expression) -> Vector:
        """Two labels are an event and its opposite. More are numbers, if they have codes."""
        if "trials" in self.modifiers:
            return outcome.numbers()
        if outcome.column and (column := outcome.scope.columns[outcome.column]):
            has_labels = column.is_factor and len(column.factor.present) == 2
            if has_labels or column.baseline is not None:
                return outcome.levels()
        return outcome.vector()

    def read(self, scope: Scope, reading: Vector) -> Response:
        name, columns = str(self.outcome), tuple(scope.columns_in(self.outcome))
        if not np.ndim(reading.gaps):
            raise InputError("the response names no column")
        known = scope.numbers(self.known) if self.known else np.ones(len(scope.columns.rows))
        has_trials, has_se = "trials" in self.modifiers, "se" in self.modifiers
        response = Response(name, columns, np.empty(0), known, has_trials=has_trials, has_se=has_se)
        if isinstance(reading, Factor):
            factor = reading.as_fitted(name)
            if len(levels := factor.levels) != 2:
                raise InputError(
                    f"the response {name!r} must hold numbers or two labels, but it has "
                    f"{len(levels):,}: {listed(map(repr, levels))}"
                )
            return replace(response, values=factor.codes.astype(float), outcomes=levels)
        if len(columns) == 1 and not response.has_trials:
            response = replace(response, log_jacobian=self._log_jacobian(scope, columns[0]))
        return replace(response, values=np.array(reading.values))

    def _log_jacobian(self, scope: Scope, name: str) -> Array | None:
        if isinstance(self.outcome, Name):
            return np.zeros(len(scope.columns.rows))
        if not isinstance(scope.read[name], Numbers):
            return None
        column = scope(Name(name)).numbers()
        size = np.abs(column.values)
        step = 1e-6 * np.where(size > 0, size, size.mean())
        above, below = (
            replace(scope.on(scope.columns), given={name: replace(column, values=moved)})(
                self.outcome
            ).numbers()
            for moved in (column.values + step, column.values - step)
        )
        with np.errstate(all="ignore"):
            slope = (above.values - below.values) / (2 * step)
        is_smooth = above.kind != "boolean" and np.isfinite(slope).all()
        is_monotone = (slope > 0).all() or (slope < 0).all()
        return np.log(np.abs(slope)) if is_smooth and is_monotone else None


def _successes_and_trials(call: Call) -> tuple[Node, Node]:
    # As in R, the names in cbind(dead = k, alive = n - k) are only labels.
    is_labelled = call.name == "cbind" and not call.arguments
    given = [node for _, node in call.options] if is_labelled else call.arguments
    if len(given) != 2 or (call.options and not is_labelled):
        raise InputError(
            "a binomial response is written prop(successes, trials) or cbind(successes, failures); "
            "several responses at once are not supported"
        )
    successes, second = given
    if call.name == "prop":
        return successes, second
    match second:
        case Operation("-", (trials, same)) if same == successes:
            return successes, trials  # so that new rows need only the trials
    return successes, Operation("+", (successes, second))
