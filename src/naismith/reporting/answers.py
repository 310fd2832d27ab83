"""A model's marginal means, effects and curves, in the units and words that a reader gets."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from naismith.analysis.effects.tables import POPULATION
from naismith.reporting import numbers
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

# A date's effect is given for the longest of these that its range covers.
_PERIODS = (("a year", 365.25), ("30 days", 30.0), ("a day", 1.0))
_ESTIMATE = ["mean", "sd", "lower", "upper"]


@dataclass(frozen=True)
class Answers:
    """Chances are percentages, counts with an exposure are rates, and survival is its median."""

    view: StudyView
    model: ModelResults

    @property
    def predictors(self) -> dict[str, dict[str, Any]]:
        return self._record["marginal"]["predictors"]

    @cached_property
    def outcomes(self) -> list[str]:
        """Those that are spoken of: every category, or of ordered ones with effects the highest."""
        if not self._record["has_categories"]:
            return [""]
        is_highest = self._record["is_ordered"] and self.predictors
        return list(self._record["outcomes"][-1 if is_highest else 0 :])

    @property
    def is_chance(self) -> bool:
        record = self._record
        is_binary = record["is_discrete"] and not record["has_exposure"]
        return bool(record["outcomes"] or record["has_trials"] or is_binary)

    @property
    def is_survival(self) -> bool:
        return self._record["is_survival"]

    @property
    def is_rate(self) -> bool:
        return self._record["marginal"]["exposure"] != 1

    @property
    def groupings(self) -> list[str]:
        """The labels of those whose fitted levels the means are for."""
        terms = (term for term in self._record["terms"] if term["kind"] == "groups")
        return list(dict.fromkeys(self.view.label(term["group"]) for term in terms))

    @cached_property
    def name(self) -> str:
        """Of the response, in the units of the effects."""
        return self.view.label(self._written)

    def subject(self, outcome: str = "") -> str:
        """What the means are of, to stand in a sentence."""
        if self.is_survival:
            return "median survival"
        if self.is_chance:
            if event := outcome or next(reversed(self._record["outcomes"]), ""):
                return f"the chance that {self.name} is {event}"
            return f"the chance of {self.name}"
        if self._record["marginal"]["median_of"]:
            return f"median {self.name}"
        return f"the rate of {self.name}" if self.is_rate else f"expected {self.name}"

    def axis(self, outcome: str = "") -> str:
        unit = self.unit().strip()
        return self.subject(outcome).removeprefix("the ") + f" ({unit})" * bool(unit)

    def unit(self, is_difference: bool = False) -> str:
        if self.is_chance:
            return " percentage points" if is_difference else "%"
        return "" if self.is_rate else self.view.unit(self._written)

    @cached_property
    def means(self) -> pd.DataFrame:
        name = "median_survival" if self.is_survival else "marginal_means"
        return self._scaled(name, _ESTIMATE, self._record["marginal"]["exposure"])

    @cached_property
    def curves(self) -> pd.DataFrame:
        columns = ["mean", "lower", "upper", "change", "change_lower", "change_upper"]
        return self._scaled("effects", columns, 1)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A slope is for one `step`. A number with two values gives their difference instead."""
        name = "median_survival_effects" if self.is_survival else "marginal_effects"
        table = self._scaled(name, _ESTIMATE, self._record["marginal"]["exposure"])
        for k, row in table[table["level"] == ""].iterrows():
            line = self.curve(
                row["predictor"], row["outcome"], row["by_predictor"], row["by_level"]
            )
            if self.predictors[row["predictor"]]["is_binary"] and len(line) == 2:
                table.loc[k, ["against", "level"]] = self.levels(row["predictor"])
                table.loc[k, ["mean", "lower", "upper"]] = change(line.iloc[1]).to_numpy()
                table.loc[k, POPULATION] = line.iloc[1][POPULATION].to_numpy(float)
            else:
                table.loc[k, _ESTIMATE + POPULATION] *= self.step(row["predictor"])[0]
        return table

    def curve(
        self, predictor: str, outcome: str, partner: str = "", level: str = ""
    ) -> pd.DataFrame:
        return self._lines.get((predictor, outcome, partner, level), self.curves[:0])

    def levels(self, predictor: str) -> list[str]:
        return list(self.means.loc[self.means["predictor"] == predictor, "level"].unique())

    def level(self, predictor: str, level: str) -> str:
        """As it is shown: a number's is rounded."""
        if self.predictors.get(predictor, {}).get("is_factor", True) or self.view.is_date(
            predictor
        ):
            return level
        return numbers.plain(float(level), 6 if abs(float(level)) > 999 else 3) + self.view.unit(
            predictor
        )

    def step(self, column: str) -> tuple[float, str]:
        """A round step of about the column's own spread, and its name."""
        described = self.view.study.record["columns"][column]
        if self.view.is_date(column):
            span = described["max"] - described["min"]
            name, size = next(own for own in _PERIODS if span >= own[1] or own is _PERIODS[-1])
            return size, name
        power = math.floor(math.log10(1.25 * (described["sd"] or 1)))  # an sd of 0.99 is about 1
        size = 10.0 ** (max(power, 0) if described["is_whole"] else power)
        unit = self.view.unit(column) or (" unit" if size == 1 else " units")
        return size, f"{numbers.plain(size)}{unit}"

    def more_of(self, column: str) -> str:
        """One step, in words."""
        label, step = self.view.label(column), self.step(column)[1]
        return f"{label} {step} later" if self.view.is_date(column) else f"{step} more of {label}"

    def comparison(self, row: Any) -> str:
        """What a row of `effects` compares, in few words."""
        if not row["level"]:
            return f"per {self.step(row['predictor'])[1].removeprefix('a ').removeprefix('1 ')}"
        return " vs ".join(self.level(row["predictor"], row[key]) for key in ("level", "against"))

    def condition(self, row: Any) -> str:
        partner = row["by_predictor"]
        return partner and f"{self.view.label(partner)} = {self.level(partner, row['by_level'])}"

    @cached_property
    def _lines(self) -> dict[Any, pd.DataFrame]:
        return dict(list(self.curves.groupby(["column", "outcome", "by_predictor", "by_level"])))

    @property
    def _record(self) -> dict[str, Any]:
        return self.model.record

    @property
    def _written(self) -> str:
        if self.is_survival:
            return self._record["response_columns"][0]
        return self._record["marginal"]["median_of"] or self._record["response"]

    def _scaled(self, name: str, columns: list[str], exposure: float) -> pd.DataFrame:
        table = self.model.table(name)
        table = table[table["outcome"].isin(self.outcomes)].copy()
        table[columns] = table[columns].astype(float) * (100 if self.is_chance else 1) / exposure
        return table


def change(point: Any) -> pd.Series:
    """The estimate of how far a curve has moved from its start, at one of its points."""
    keys = {"mean": "change", "lower": "change_lower", "upper": "change_upper"}
    return pd.Series({key: float(point[column]) for key, column in keys.items()})


def in_population(row: Any) -> pd.Series | None:
    """An effect or a change for groups in general, where that differs and is known."""
    found = pd.Series(row[POPULATION].to_numpy(float), ["mean", "lower", "upper"])
    return None if found.isna().any() else found


def is_clear(row: Any) -> bool:
    return bool(row["lower"] > 0 or row["upper"] < 0)


def figure(row: Any, key: str = "mean") -> str:
    """One number of an estimate, to about a hundredth of its interval's width."""
    if not 0 < (width := row["upper"] - row["lower"]) < math.inf:
        return numbers.plain(row[key], 5)
    place = math.floor(math.log10(width / 40))
    return numbers.rounded(round(row[key], -place), 0.99 * 10.0**place)


def figures(rows: pd.DataFrame) -> list[str]:
    """The means of estimates that are read together, to the same decimal place."""
    width = (rows["upper"] - rows["lower"]).max()
    return [figure({"mean": mean, "lower": 0, "upper": width}) for mean in rows["mean"]]


def bounds(row: Any) -> str:
    return f"{figure(row, 'lower')} to {figure(row, 'upper')}"


def quoted(row: Any, unit: str = "", name: str = "") -> str:
    """'624 g (510 to 739)'."""
    return f"{figure(row)}{unit} ({name}{' ' * bool(name)}{bounds(row)})"
