"""The tables of marginal means, of effects, and of the curves that the report plots."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from naismith.analysis.effects.averages import Averages, Rows
from naismith.analysis.effects.measure import Measure
from naismith.analysis.effects.questions import Condition, Question, questions
from naismith.analysis.effects.survival import MedianSurvival
from naismith.arrays import Array, evenly
from naismith.config.model import Recipe
from naismith.errors import InputError
from naismith.fitting.posterior import Posterior
from naismith.model.study import PreparedStudy

_ESTIMATE = ["mean", "sd", "lower", "upper"]
_BY = ["by_predictor", "by_level"]
POPULATION = ["population_mean", "population_lower", "population_upper"]
MEAN_COLUMNS = ["predictor", "level", "by", "outcome", *_ESTIMATE, *_BY]
EFFECT_COLUMNS = [
    *("predictor", "level", "against", "by", "outcome", *_ESTIMATE, "prob_positive"),
    *("ratio", "ratio_lower", "ratio_upper", "prob_above_overall", *POPULATION, *_BY),
]
CURVE_COLUMNS = [
    *("column", "value", "category", "mean", "lower", "upper", "outcome", *_BY),
    *("prob_rising", "change", "change_lower", "change_upper", *POPULATION),
]
MOST_PAIRED = 25  # levels; past it, each is compared with the first alone
# In rows times draws, for all the settings of one table and for any one of them.
_WORK, _WORK_EACH, _CURVE_WORK = 1.5e8, 3e6, 4e7
_MOST_DRAWS, _LEAST_DRAWS, _LEAST_ROWS, _CURVE_ANCHORS = 4000, 1000, 250, 20_000
_PASSES = 6  # over the rows, for a median or a truncated mean

type _Row = dict[str, Any]


class Effects:
    """`means`, `effects` and `curves`, each worked out when it is first asked for."""

    def __init__(
        self,
        posterior: Posterior,
        prepared: PreparedStudy,
        recipe: Recipe,
        interval: float,
        is_overall: bool = False,
        is_median: bool = False,
    ) -> None:
        """`is_median` gives median survival in place of the mean response. `is_overall` leaves out
        effects within other predictors, and the curves of numbers with more than two values."""
        self._measure = Measure.of(posterior.model, prepared, recipe, is_median)
        self._is_median, self._is_overall = is_median, is_overall
        self._draws, self._ends = posterior.run.draws, [(1 - interval) / 2, (1 + interval) / 2]
        self._questions = questions(self._measure, is_overall)

    @property
    def means(self) -> pd.DataFrame:
        return self._tables[0]

    @property
    def effects(self) -> pd.DataFrame:
        return self._tables[1]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The marginal mean along each number, over the range of the rows that a line is for."""
        asked = [q for q in self._questions if q.is_binary or not self._is_overall]
        lines = [(q, *line) for q in asked for line in q.lines]
        settings = sum(len(values) for _, _, values in lines)
        averages = self._averages(_CURVE_WORK / max(settings, 1), _CURVE_ANCHORS)
        rows = [row for line in lines for row in self._curve(averages, *line)]
        return pd.DataFrame(rows, columns=CURVE_COLUMNS).astype(dict.fromkeys(POPULATION, float))

    @property
    def record(self) -> dict[str, Any]:
        """What the tables measure, and what they leave out, in plain data."""
        asked = {q.name: q for q in self._questions}
        overall = self.means[self.means["by"] == ""].groupby("predictor")["level"].nunique()
        return self._measure.description | {
            "predictors": {
                name: {
                    "is_factor": asked[name].predictor.numbers is None,
                    "is_binary": asked[name].is_binary,
                    "is_curved": asked[name].is_curved,
                    "partners": asked[name].predictor.partners,
                    "varies_by": asked[name].predictor.varies_by,
                    "levels": len(asked[name].predictor.values),
                    "levels_given": len(asked[name].values),
                    "levels_without_mean": len(asked[name].values) - int(overall.get(name, 0)),
                    "has_every_pair": len(asked[name].values) <= MOST_PAIRED,
                    "conditions_left_out": asked[name].conditions_left_out,
                }
                for name in self.means["predictor"].unique()
                if name
            }
        }

    @cached_property
    def _tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        settings = sum(question.settings for question in self._questions)
        averages = self._averages(_WORK / max(settings, 1), len(self._measure.weights))
        means: list[_Row] = []
        effects: list[_Row] = []
        for question in self._questions:
            overall: dict[tuple[str, str], Array] = {}
            for by in question.conditions:
                labels, found = {"predictor": question.name, **by.labels}, {}
                for level, value in question.values.items():
                    with suppress(InputError):  # the model says nothing of a cell with no rows
                        found[level] = averages.mean({**by.setting, question.name: value})
                if _are_equal(list(found.values())):
                    continue  # as for a predictor of the spread alone
                for level, draws in found.items():
                    means += self._rows(labels | {"level": level}, draws)
                for pair, draws, ratios in self._effects(averages, question, by, found):
                    rows = self._rows(
                        labels | {"level": pair[0], "against": pair[1]}, draws, ratios
                    )
                    wider = self._in_population(
                        question, by, *(question.values.get(k) for k in pair)
                    )
                    above = np.full(len(draws), np.nan)
                    if not by.predictor:
                        overall[pair] = draws
                    elif pair in overall:
                        above = _share_positive(draws - overall[pair])
                    effects += (
                        row | wider | {"prob_above_overall": p}
                        for row, p in zip(rows, above, strict=True)
                    )
        if not means:
            means += self._rows(
                {"predictor": "", "level": "", **Condition().labels}, averages.mean({})
            )
        numeric = dict.fromkeys(EFFECT_COLUMNS[5:-2], float)
        return (
            pd.DataFrame(means, columns=MEAN_COLUMNS),
            pd.DataFrame(effects, columns=EFFECT_COLUMNS).astype(numeric),
        )

    def _effects(
        self, averages: Averages, question: Question, by: Condition, means: dict[str, Array]
    ) -> Iterator[tuple[tuple[str, str], Array, Array | None]]:
        """Each effect's level and baseline, its draws, and those of its ratio."""
        if nudge := question.nudge:
            with suppress(InputError):
                yield ("", ""), averages.slope(nudge, by.setting), None
            return
        pairs = list(combinations(means, 2))
        is_paired = len(question.values) <= MOST_PAIRED
        for against, level in pairs if is_paired else pairs[: len(means) - 1]:
            first, second = means[against], means[level]
            has_ratio = self._measure.has_ratios and (first > 0).all() and (second > 0).all()
            yield (level, against), second - first, second / first if has_ratio else None

    def _curve(
        self, averages: Averages, question: Question, by: Condition, values: Array
    ) -> Iterator[_Row]:
        found = {}
        for value in values.tolist():
            with suppress(InputError):  # a transform can be undefined between the observed values
                found[value] = averages.mean({**by.setting, question.name: value})
        heights = [draws / self._measure.exposure for draws in found.values()]
        if _are_equal(heights):
            return
        for k, value in enumerate(found):
            labels = {"column": question.name, "value": value, "category": "", **by.labels}
            rises = _share_positive(heights[k] - heights[max(k - 1, 0)])
            changes = heights[k] - heights[0]
            if k == len(found) - 1:
                labels |= self._in_population(question, by, value, next(iter(found)))
            each = zip(self._rows(labels, heights[k]), rises, self._rows({}, changes), strict=True)
            for row, rise, change in each:
                yield row | {
                    "prob_rising": rise,  # since the last value
                    "change": change["mean"],  # since the first
                    **{f"change_{end}": change[end] for end in ("lower", "upper")},
                }

    def _in_population(self, question: Question, by: Condition, level: Any, against: Any) -> _Row:
        """An effect that has a random slope, over all groups: a difference, or else the slope."""
        if not (question.predictor.varies_by and self._measure.is_linear):
            return {}
        if level is None and (nudge := question.nudge):
            draws = self._population.slope(nudge, by.setting)[0]
        else:
            ends = [
                self._population.mean({**by.setting, question.name: v}) for v in (level, against)
            ]
            draws = (ends[0] - ends[1])[0]
        return dict(zip(POPULATION, [draws.mean(), *np.quantile(draws, self._ends)], strict=True))

    @cached_property
    def _population(self) -> Averages:
        """Where the response is linear, the mean over all groups is that of a group at zero."""
        measure, draws = self._measure, evenly(self._draws, _MOST_DRAWS).copy()
        for term, values, _ in measure.model.latent(draws):
            if term.kind == "groups":
                values[:] = 0
        return Averages(Rows, measure, draws, len(measure.weights), len(measure.weights))

    def _rows(self, labels: _Row, draws: Array, ratios: Array | None = None) -> Iterator[_Row]:
        """One for each outcome. A ratio is given by its median."""
        for k, (outcome, own) in enumerate(zip(self._measure.outcomes, draws, strict=True)):
            figures = own.mean(), own.std(ddof=1), *np.quantile(own, self._ends)
            row = labels | dict(zip(_ESTIMATE, figures, strict=True))
            if ratios is not None:
                ends = np.quantile(ratios[k], [0.5, *self._ends])
                row |= zip(("ratio", "ratio_lower", "ratio_upper"), ends, strict=True)
            yield row | {"outcome": outcome, "prob_positive": (own > 0).mean()}

    def _averages(self, work: float, anchors: int) -> Averages:
        """As many draws and rows as `work` allows for one setting."""
        measure = self._measure
        kind = MedianSurvival if self._is_median else Rows
        is_truncated = {"floor", "ceiling"} & set(measure.model.design.response.modifiers)
        passes = _PASSES if self._is_median or is_truncated else 1
        work = min(work, _WORK_EACH) / len(measure.outcomes) / passes
        count = int(np.clip(work / len(measure.weights), _LEAST_DRAWS, _MOST_DRAWS))
        draws = evenly(self._draws, 5 * _MOST_DRAWS if measure.is_linear else count)
        return Averages(kind, measure, draws, max(_LEAST_ROWS, round(work / count) + 1), anchors)


def _share_positive(draws: Array) -> Array:
    """For each outcome. An exact zero counts as half."""
    return (1 + np.sign(draws).mean(axis=1)) / 2


def _are_equal(draws: list[Array]) -> bool:
    return len(draws) > 1 and all(np.array_equal(draws[0], own) for own in draws[1:])
