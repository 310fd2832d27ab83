"""The left side of a formula: numbers, levels, successes in trials, or a survival time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from naismith.arrays import Array
from naismith.data.formula.expression import Expression, Reading, Scope
from naismith.data.formula.modifiers import Arguments, arguments_of, modified, readings
from naismith.data.formula.tree import Call, Literal, Name, Node, Operation, joined_by
from naismith.data.response import Response
from naismith.data.values import Factor, Numbers, Vector
from naismith.errors import InputError


@dataclass(frozen=True)
class LeftSide:
    """`y | se(s) + weights(w)`. `prop()`, `cbind()` and the `se` key become modifiers too."""

    outcome: Node
    modifiers: dict[str, Arguments]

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
        elif isinstance(left, Call) and left.name == "Surv":
            left, more = _time_and_event(left)
            calls += more
        modifiers = {call.name.removeprefix("resp_"): arguments_of(call) for call in calls}
        if len(modifiers) < len(calls) or {"cens", "event"} <= set(modifiers):
            raise InputError("the response has the same modifier twice")
        if se and modifiers.setdefault("se", {"x": Name(se)}) != {"x": Name(se)}:
            raise InputError("the formula has se(), so the model takes no other `se`")
        if {"se", "trials"} <= set(modifiers):
            raise InputError("`se` is for continuous responses, not for successes in trials")
        return cls(left, modifiers)

    @property
    def known(self) -> Node | None:
        """Each row's trials, or its error sd."""
        return (self.modifiers.get("trials") or self.modifiers.get("se") or {}).get("x")

    @property
    def readings(self) -> list[tuple[Node, Reading]]:
        """What it evaluates in each row, and as what."""
        return [(self.outcome, self.reading), *readings(self.modifiers)]

    @property
    def nodes(self) -> list[Node]:
        ends = [own["y2"] for own in self.modifiers.values() if "y2" in own]
        return [node for node, _ in self.readings] + ends

    def reading(self, outcome: Expression) -> Vector:
        """A column that is a factor gives its levels, unless a modifier needs its numbers."""
        if set(self.modifiers) - {"weights"}:
            return outcome.numbers()
        column = outcome.column and outcome.scope.columns[outcome.column]
        if column and (column.is_factor or column.baseline is not None):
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
            response = self._with_levels(response, reading, scope)
        else:
            is_smooth = len(columns) == 1 and not has_trials
            jacobian = self._log_jacobian(scope, columns[0]) if is_smooth else None
            response = replace(response, values=np.array(reading.values), log_jacobian=jacobian)
        return modified(response, self.modifiers, scope)

    def _with_levels(self, response: Response, reading: Factor, scope: Scope) -> Response:
        """`reference` picks a baseline, which an order of three levels or more has no use for."""
        present = reading.present
        if len(present) < 2:
            raise InputError(f"the response {response.name!r} has only the level {present[0]!r}")
        is_scale = reading.is_ordered and len(present) > 2
        factor = reading.with_levels(present) if is_scale else reading.as_fitted(response.name)
        codes: tuple[float, ...] = ()
        if isinstance(self.outcome, Name) and (numbers := scope.columns.numbers(response.name)):
            codes = tuple(numbers.values[np.unique(factor.codes, return_index=True)[1]].tolist())
        return replace(
            response,
            values=factor.codes.astype(float),
            outcomes=factor.levels,
            codes=codes,
            is_ordered=reading.is_ordered,
            empty_levels=tuple(
                level for level in reading.levels if is_scale and level not in present
            ),
        )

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


def _time_and_event(call: Call) -> tuple[Node, list[Call]]:
    """Surv(time), Surv(time, event), or Surv(entry, time, event) for late entry."""
    options = dict(call.options)
    given = [*call.arguments, *(options.pop(k) for k in ("time", "time2", "event") if k in options)]
    if (
        options.pop("type", Literal("right")) != Literal("right")
        or options
        or not 0 < len(given) < 4
    ):
        raise InputError(
            f"{call} is not supported; write Surv(time, event), or for other kinds of censoring "
            "time | cens(code, upper)"
        )
    *entry, time, event = given if given[1:] else [*given, Literal(1)]
    return time, [Call("event", (event,)), *(Call("trunc", (start,)) for start in entry)]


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
