"""Which values each predictor is set to, and within which values of the others."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from naismith.analysis.effects.averages import Nudge
from naismith.analysis.effects.measure import Measure
from naismith.arrays import Array
from naismith.data.counterfactuals import Counterfactuals, Setting
from naismith.data.predictors import Predictor, SameAs, predictors
from naismith.data.structures import Curve
from naismith.errors import InputError

MOST_LEVELS, MOST_BY_LEVELS = 200, 25
MOST_SETTINGS = 600  # for one predictor, within the values of all the others
MOST_LINES = 6
_STRAIGHT_POINTS, _CURVED_POINTS = 21, 81
_POINTS_A_CYCLE, _MOST_CYCLES = 12, 50
_MOST_POINTS = _POINTS_A_CYCLE * _MOST_CYCLES + 1
_STEP = 1e-5  # of a finite difference, relative to the value or to the column's sd


@dataclass(frozen=True)
class Condition:
    """One value of another predictor. With none, it stands for the overall effect."""

    predictor: Predictor | None = None
    level: str = ""

    @property
    def setting(self) -> Setting:
        return {own.name: own.values[self.level]} if (own := self.predictor) else {}

    @property
    def labels(self) -> dict[str, str]:
        name = self.predictor.name if self.predictor else ""
        by = name and f"{name} = {self.level}"
        return {"by": by, "by_predictor": name, "by_level": self.level}


@dataclass(frozen=True)
class Question:
    """What one predictor does."""

    predictor: Predictor
    measure: Measure
    conditions: list[Condition] = field(default_factory=lambda: [Condition()])
    conditions_left_out: int = 0

    @property
    def name(self) -> str:
        return self.predictor.name

    @cached_property
    def values(self) -> dict[str, SameAs | float]:
        return self.predictor.commonest(MOST_LEVELS)

    @property
    def is_binary(self) -> bool:
        """Whether it is a number with only two values."""
        return self.predictor.has_few_values and len(self.values) == 2

    @property
    def is_curved(self) -> bool:
        """Whether the formula lets a number's effect bend."""
        is_number = bool(self.predictor.numbers)
        return is_number and not (self.predictor.is_straight or self.is_binary)

    @property
    def settings(self) -> int:
        return len(self.conditions) * (len(self.values) + 2 * bool(self.predictor.numbers))

    @property
    def nudge(self) -> Nudge | None:
        """None for a factor, and for a number whose effect has no derivative."""
        return self._nudged(_STEP) if self._has_slope else None

    @property
    def lines(self) -> list[tuple[Condition, Array]]:
        """The curves to draw: overall, and within the first predictor that it interacts with."""
        if not (numbers := self.predictor.numbers):
            return []
        overall, *others = self.conditions
        x, lines = numbers.values, [overall]
        lines += [by for by in others if by.predictor is others[0].predictor][:MOST_LINES]
        if self.predictor.has_few_values:
            return [(by, np.array([*self.values.values()])) for by in lines]
        count = _CURVED_POINTS if self.is_curved else _STRAIGHT_POINTS
        spans = (x[by.predictor.rows_at(by.level)] if by.predictor else x for by in lines)
        return [
            (by, self._points(np.nanmin(own), np.nanmax(own), count))
            for by, own in zip(lines, spans, strict=True)
        ]

    def _points(self, low: float, high: float, count: int) -> Array:
        """Enough to follow a cycle. Of too many cycles, only the first are followed."""
        curves = (own for own in self.measure.encoded.structures if isinstance(own, Curve))
        if periods := [own.period for own in curves if own.period and own.columns[0] == self.name]:
            count = max(count, round(_POINTS_A_CYCLE * (high - low) / min(periods)) + 1)
            if count > _MOST_POINTS:
                count, high = _MOST_POINTS, min(high, low + min(periods) * _MOST_CYCLES)
        return np.unique(np.linspace(low, high, count))

    @cached_property
    def _has_slope(self) -> bool:
        """Not where all is steps, as in round(x), or a row sits on a jump or on sqrt(x)'s cusp."""
        if not (numbers := self.predictor.numbers) or numbers.gaps.any():
            return False
        if self.predictor.is_straight:
            return True
        rows = self.predictor.telling_rows
        encode = Counterfactuals(self.measure.encoder, [self.name], rows).encode
        slopes = []
        for nudge in map(self._nudged, (_STEP, _STEP / 8)):
            try:
                below, above = (encode({self.name: x}).numbers for x in (nudge.below, nudge.above))
            except InputError:
                return False
            slopes.append((above - below) / (nudge.above - nudge.below)[rows, None])
        sizes = np.abs(slopes[0]).max(axis=0)
        return bool(sizes.any() and (np.abs(slopes[0] - slopes[1]) <= 0.1 * sizes).all())

    def _nudged(self, step: float) -> Nudge:
        """Never past the data's range, where a transform may be undefined."""
        assert self.predictor.numbers
        x = self.predictor.numbers.values
        size = float(x.std())
        steps = np.maximum(step * np.abs(x).clip(1e-4 * size, size), 64 * np.spacing(np.abs(x)))
        return Nudge(self.name, np.maximum(x - steps, x.min()), np.minimum(x + steps, x.max()))


def questions(measure: Measure, is_overall: bool = False) -> list[Question]:
    found = {own.name: own for own in predictors(measure.encoder, measure.weights_in_study)}
    asked = []
    for predictor in found.values():
        if len(predictor.values) < 2:
            continue  # a constant, as in a model with no intercept
        partners = [] if is_overall else [found[name] for name in predictor.partners]
        conditions, room = [Condition()], MOST_SETTINGS // len(predictor.commonest(MOST_LEVELS))
        for partner in partners:
            if len(levels := partner.commonest(min(MOST_BY_LEVELS, room))) <= room:
                conditions += [Condition(partner, level) for level in levels]
                room -= len(levels)
        left_out = sum(len(partner.values) for partner in partners) - len(conditions) + 1
        asked.append(Question(predictor, measure, conditions, left_out))
    return asked
