"""Are the residuals of neighbours in time, or in the file, correlated?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.hypotheses import LEAST_FREEDOM, neighbours, spline
from naismith.analysis.assumptions.residuals import Residuals
from naismith.arrays import Array
from naismith.data.formula.tree import Call, Literal, Name, Node, Operation
from naismith.data.structures import Series, Sites
from naismith.data.unused import Candidate

_TIME = r"t|(time|year|yr|day|week|month|quarter|hour|minute|period|wave|visit|session)s?|date|age"
_LEAST_PAIRS, _LEAST_LENGTH = 10, 3  # of all the series, and of a typical one
_SORTED = 0.8  # the share of steps that go one way; the rest start a new run
_NEXT_TO_NOTHING = 0.03  # of the variance; a curve through a random walk seldom leaves so little
_CORRELATION = 0.15  # the least that matters: it changes an interval by a sixth


@dataclass(frozen=True)
class Order:
    """Pairs of places among the residuals, the earlier first."""

    earlier: Array
    later: Array
    time: Candidate | None = None
    by: Candidate | None = None


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    has_remedy = examined.has_term(Series, Sites)
    if has_remedy or examined.is_weighted or residuals.freedom < 2 * LEAST_FREEDOM:
        return
    for order in _orders(examined, residuals):
        if any(_traces_curve(examined, order, own, residuals) for own, _ in examined.bends):
            continue
        correlation, above = neighbours(residuals, order.earlier, order.later)
        where = f"in {order.time.name}" if order.time else "in the file"
        within = f", within each {order.by.name}," if order.by else ""
        # Files often list pairs or treatments in turn, so there only likeness counts.
        yield Trial(
            order.time.name if order.time else "",
            (abs(correlation) if order.time else correlation) > _CORRELATION,
            2 * min(above, 1 - above) if order.time else above,
            f"Neighbours {where}{within} are {'alike' if correlation > 0 else 'opposed'}: "
            f"their residuals have a correlation of about {correlation:.2f}.",
            _remedy(examined, order),
            partial(residuals.filtered, partial(_innovations, order)),
        )


def _orders(examined: Examined, residuals: Residuals) -> list[Order]:
    """By each column of times; and as the file has them, unless one of those is the same."""
    columns = [own for own in examined.others if not own.has_gaps]
    times = [own for own in columns if _is_time(own)]
    times.sort(key=lambda own: (own.kind != "date", not own.is_called(_TIME)))
    found: dict[bytes, Order] = {}
    for order in filter(None, (_by_time(time, columns, residuals) for time in times)):
        found.setdefault(np.sort(order.earlier + order.later).tobytes(), order)
    later = np.flatnonzero(np.diff(examined.rows[residuals.rows]) == 1) + 1
    later = _between_replicates(later, columns, residuals)
    is_covered = any(np.mean(abs(own.later - own.earlier) == 1) > 0.9 for own in found.values())
    if is_covered or len(later) < _LEAST_PAIRS or _is_sorted(examined, residuals):
        return list(found.values())
    return [*found.values(), Order(later - 1, later)]


def _between_replicates(later: Array, columns: list[Candidate], residuals: Residuals) -> Array:
    """A few rows that agree in every column are alike as replicates, and not as a series."""
    is_same = np.ones(len(later), bool)
    for own in columns:
        if 2 * own.distinct <= len(own.values):
            values = own.values[residuals.rows]
            is_same &= values[later] == values[later - 1]
    return later[~is_same] if 0.4 * len(later) < is_same.sum() < 0.8 * len(later) else later


def _is_time(column: Candidate) -> bool:
    """Dates; or even steps, if they are called times or rise down the whole file."""
    if not column.is_numeric or column.distinct < _LEAST_LENGTH:
        return False
    is_rising = bool((np.diff(column.values) > 0).all())
    if column.kind == "date" or (is_rising and column.is_called(_TIME)):
        return True
    steps = np.diff(np.unique(column.values))
    is_even = np.mean(np.isclose(steps, np.median(steps), 0.05, 0)) >= 0.5
    is_counter = column.is_called("id|row|rownames|unnamed|no|number")
    return bool(is_even and (column.is_called(_TIME) or (is_rising and not is_counter)))


def _by_time(time: Candidate, columns: list[Candidate], residuals: Residuals) -> Order | None:
    """One series or, if times repeat, one for each level of the column that tells them apart."""
    values = time.values[residuals.rows]
    series = [own for own in columns if own.is_whole and own is not time]
    series = [own for own in series if own.distinct * _LEAST_LENGTH <= len(values)]
    for by in [None, *sorted(series, key=lambda own: own.distinct)]:
        if (by.distinct if by else 1) * time.distinct < len(values):
            continue
        codes = by.codes[residuals.rows] if by else np.zeros(len(values))
        order = np.lexsort((values, codes))
        is_pair = np.diff(codes[order]) == 0
        if is_pair.sum() >= _LEAST_PAIRS and np.diff(values[order])[is_pair].all():
            return Order(order[:-1][is_pair], order[1:][is_pair], time, by)
    return None


def _is_sorted(examined: Examined, residuals: Residuals) -> bool:
    """By the response, perhaps within groups, which makes neighbours alike in any data."""
    y = examined.response.values[residuals.rows]
    fewer, more = sorted([np.sum(np.diff(y) > 0), np.sum(np.diff(y) < 0)])
    is_one_way = more - fewer > 3 * np.sqrt(more + fewer) and fewer < more / 2
    is_least = y == y.min()
    is_split = is_least.mean() > 0.1 and np.count_nonzero(np.diff(is_least)) <= 2
    return bool(is_one_way or is_split or fewer <= 0.02 * len(y))


def _traces_curve(
    examined: Examined, order: Order, column: Candidate, residuals: Residuals
) -> bool:
    """Whether the order is only that of a predictor that bends. What a curve leaves of the bend
    makes neighbours alike. Times stay a series, unless the curve leaves next to nothing."""
    if (order.time or column) is not column:
        return False
    steps = np.diff(column.values[residuals.rows[np.array([order.earlier, order.later])]], axis=0)
    if max(np.mean(steps >= 0), np.mean(steps <= 0)) < _SORTED or np.mean(steps == 0) > _SORTED:
        return False
    straight = examined.residuals.straight
    curve = spline(column.values, int(np.clip(column.distinct // 3, 5, 10)))
    left = replace(straight, bends=curve).unexplained.var() / straight.unexplained.var()
    return order.time is None or bool(left < _NEXT_TO_NOTHING)


def _remedy(examined: Examined, order: Order) -> Remedy:
    by = (("by", Name(order.by.name)),) if order.by else ()
    if order.time and (steps := _steps(order.time)):
        return Remedy(str(examined.draft.plus(Call("ar1", (steps,), by))))
    if order.time and (abs(order.later - order.earlier) != 1).any():
        term = Call("gp", (Name(order.time.name),))
        by_hand = f"count the steps in a column t, and add ar1(t, by={order.by and order.by.name})"
        return Remedy(by_hand=by_hand) if by else Remedy(str(examined.draft.plus(term)))
    name = "row"
    while examined.table.columns.places(name):
        name += "_"
    return Remedy(str(examined.draft.plus(Call("ar1", (Name(name),), by))), row_numbers=name)


def _steps(time: Candidate) -> Node | None:
    """The times as whole numbers, if they can be: months are often written as twelfths."""
    name = Name(time.name)
    if time.kind == "date":
        return name
    if time.is_whole:  # if every gap were even, the sign of the correlation would be lost
        step = int(np.gcd.reduce(np.unique(time.values - time.values[0]).astype(int)))
        return name if step == 1 else Call("floor", (Operation("/", (name, Literal(step))),))
    rate = round(1 / np.median(np.diff(np.unique(time.values))))
    if not rate or np.abs((rate * time.values + 0.5) % 1 - 0.5).max() > 0.1:
        return None
    return Call("round", (Operation("*", (Literal(rate), name)),))


def _innovations(order: Order, residuals: Residuals) -> Array:
    """The correlation is put at the top of its range, or a slow wander would pass for a bend."""
    found, before = neighbours(residuals, order.earlier, order.later)[0], residuals.unexplained
    correlation = min(0.995, found + 2 * max(0, found) * np.sqrt((1 - found**2) / len(order.later)))
    values = before.copy()
    values[order.later] -= correlation * before[order.earlier]
    values[order.later] /= np.sqrt(1 - correlation**2)
    return values


NO_SERIAL_CORRELATION = Assumption(
    "no_serial_correlation",
    _trials,
    "No correlation between neighbours in {} was found that would matter.",
    "The rows have no order to test, or the model already allows for it.",
)
