"""What follows the bar on a formula's left: `weights()`, `cens()` and `trunc()`; and `Surv()`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from naismith.arrays import Array
from naismith.data.formula.expression import Expression, Reading, Scope
from naismith.data.formula.tree import Call, Name, Node
from naismith.data.response import EXACT, INTERVAL, LEFT, RIGHT, Response
from naismith.data.values import Factor
from naismith.errors import InputError, listed, rows_listed

# Each modifier's arguments, and how many of them it needs. `event` is what Surv() leaves.
ARGUMENTS = {
    "se": (("x",), 1),
    "trials": (("x",), 1),
    "weights": (("x",), 1),
    "cens": (("x", "y2"), 1),
    "trunc": (("lb", "ub"), 0),
    "event": (("x",), 1),
}
MAX_CASES = 1e12
_KINDS = {"left": LEFT, "none": EXACT, "right": RIGHT, "interval": INTERVAL}

type Arguments = dict[str, Node]


def arguments_of(call: Call) -> Arguments:
    name = call.name.removeprefix("resp_")
    if name not in ARGUMENTS:
        known = listed((f"{own}()" for own in ARGUMENTS if own != "event"), 9)
        raise InputError(f"{name}() is not supported on the response; {known} are")
    keys, needed = ARGUMENTS[name]
    given = dict(zip(keys, call.arguments, strict=False)) | dict(call.options)
    count = len(call.arguments) + len(call.options)
    if not (0 < len(given) == count and set(keys[:needed]) <= set(given) <= set(keys)):
        raise InputError(f"{call} is not supported; {name}() takes {listed(keys)}")
    return given


def readings(modifiers: dict[str, Arguments]) -> list[tuple[Node, Reading]]:
    """What a row needs a value of. Only an interval needs an upper end."""
    return [
        (node, Expression.vector if name in ("cens", "event") else Expression.numbers)
        for name, arguments in modifiers.items()
        for key, node in arguments.items()
        if key != "y2" and not _is_infinite(node)
    ]


def modified(response: Response, modifiers: dict[str, Arguments], scope: Scope) -> Response:
    for name, modify in _MODIFIERS.items():
        if name in modifiers:
            response = modify(response, modifiers[name], scope)
    if response.censoring is not None and not response.censoring.any():
        return replace(response, censoring=None, upper=None)
    return response


def _weighted(response: Response, given: Arguments, scope: Scope) -> Response:
    name, weights = repr(str(given["x"])), scope.numbers(given["x"])
    _refuse(weights < 0, f"the weight {name} is negative", scope)
    _refuse(
        weights % 1 > 0,
        f"weights() counts identical cases, but {name} is not a whole number",
        scope,
        "; for rows of unequal precision, give each one's error sd with se()",
    )
    if weights.sum() > MAX_CASES:
        raise InputError(f"the weights add up to more than the limit of {MAX_CASES:g} cases")
    return replace(response, weights=weights)


def _with_events(response: Response, given: Arguments, scope: Scope) -> Response:
    """As in R's survival package, the event is 1 of 0 and 1, or 2 of 1 and 2."""
    name, flags = repr(str(given["x"])), scope.complete(given["x"], Expression.vector)
    if isinstance(flags, Factor):
        raise InputError(
            f"the event of Surv() must be a number or a condition, but {name} holds text; write, "
            f'for example, {given["x"]} == "{flags.present[-1]}"'
        )
    codes = np.broadcast_to(flags.values, len(response.values))
    event = codes - (codes.max() == 2 and codes.min() > 0)
    advice = f"; say which is the event, as in {given['x']} == {codes.max():g}"
    _refuse(~np.isin(event, [0, 1]), f"{name} is neither 0 and 1 nor 1 and 2", scope, advice)
    _refuse(response.values < 0, f"the time {response.name!r} is negative", scope)
    return replace(response, censoring=np.where(event > 0, EXACT, RIGHT), is_survival=True)


def _censored(response: Response, given: Arguments, scope: Scope) -> Response:
    name, flags = repr(str(given["x"])), scope.complete(given["x"], Expression.vector)
    if isinstance(flags, Factor):
        kinds = flags.per_row([_KINDS.get(level.lower(), np.nan) for level in flags.levels], np.nan)
    else:
        kinds = flags.values
    kinds, upper = np.broadcast_to(kinds, len(response.values)), None
    advice = "; the codes are left, none, right and interval, or -1, 0, 1 and 2"
    _refuse(~np.isin(kinds, [*_KINDS.values()]), f"{name} is no censoring code", scope, advice)
    if (is_interval := kinds == INTERVAL).any():
        if "y2" not in given:
            advice = "; write cens(code, upper), or Surv(time, event) if 2 marks an event"
            _refuse(is_interval, f"{name} marks an interval, with no upper end,", scope, advice)
        upper = np.broadcast_to(scope.on(scope.columns)(given["y2"]).numbers().values, kinds.shape)
        is_empty = is_interval & ~(np.isfinite(upper) & (upper > response.values))
        _refuse(is_empty, f"{str(given['y2'])!r} is not above {response.name!r}", scope)
    return replace(response, censoring=kinds.astype(int), upper=upper)


def _truncated(response: Response, given: Arguments, scope: Scope) -> Response:
    floor, ceiling = (
        None if key not in given or _is_infinite(given[key]) else scope.numbers(given[key])
        for key in ("lb", "ub")
    )
    response = replace(response, floor=floor, ceiling=ceiling)
    (floor, ceiling), y = response.bounds, response.values
    _refuse(floor >= ceiling, "the lower bound of trunc() is not below the upper", scope)
    is_outside = (y < floor) | (y > ceiling) | ((y == ceiling) & (response.interval[1] > y))
    advice = "; correct the bounds, or leave those rows out with `where`"
    _refuse(is_outside, f"{response.name!r} is outside its truncation", scope, advice)
    return response


def _is_infinite(node: Node) -> bool:
    return node == Name("Inf") or str(node) == "-Inf"


def _refuse(wrong: Array, fault: str, scope: Scope, advice: str = "") -> None:
    if wrong.any():
        raise InputError(f"{fault} in {rows_listed(scope.columns.rows[wrong])}{advice}")


_MODIFIERS: dict[str, Callable[[Response, Arguments, Scope], Response]] = {
    "weights": _weighted,
    "event": _with_events,
    "cens": _censored,
    "trunc": _truncated,
}
