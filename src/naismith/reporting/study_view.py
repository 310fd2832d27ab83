"""A study as the report sees it: its results, and what to call things."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.config.study import Column, Wording
from naismith.errors import listed
from naismith.reporting import numbers
from naismith.results import ModelResults, StudyResults

SYMBOLS = {"sigma": "σ", "sigma2": "σ²", "omega": "ω", "nu": "ν"}


@dataclass(frozen=True)
class StudyView:
    study: StudyResults
    wording: Wording
    interval: float
    data: pd.DataFrame  # the rows used, or a sample of them
    outlines: dict[str, list[Array]]  # of the areas, where their map is known
    has_predictions: bool
    calibrated: list[ModelResults]

    @property
    def title(self) -> str:
        return self.wording.title or self.study.name

    @property
    def interval_name(self) -> str:
        return f"{numbers.percent(self.interval)} interval"

    @cached_property
    def ranked(self) -> list[ModelResults]:
        """The models that passed, the best predictor first."""
        return ranked_models(self.study)

    @cached_property
    def leading(self) -> ModelResults | None:
        return leading_model(self.study)

    def like(self, model: ModelResults) -> list[ModelResults]:
        """The models whose parameters are on the same scale as this one's."""
        keys = "response", "scale"
        return [m for m in self.ranked if all(m.record[key] == model.record[key] for key in keys)]

    @property
    def cases(self) -> int:
        """The rows used, each counted as often as its weight."""
        return self.leading.record["cases"] if self.leading else self.study.record["used_rows"]

    @property
    def has_weights(self) -> bool:
        return self.cases != self.study.record["used_rows"]

    def label(self, column: str) -> str:
        """The config's label, or else the file's variable label."""
        return self._column(column).label or self._described(column).get("label") or column

    def is_date(self, column: str) -> bool:
        return bool(self._described(column).get("is_date"))

    def value(self, column: str, value: float, digits: int = 3) -> str:
        """One value of a column. A date is held as days since 1970."""
        if self.is_date(column):
            return str(np.datetime64(math.floor(value), "D"))
        return numbers.plain(value, digits)

    def unit(self, column: str) -> str:
        """With its leading space, if there is one."""
        return f" {unit}" if (unit := self._column(column).unit) else ""

    def axis(self, column: str) -> str:
        return self.label(column) + (f" ({unit})" if (unit := self._column(column).unit) else "")

    def response(self, model: ModelResults) -> str:
        """The response as modelled, which has its column's unit only if it is not transformed."""
        name, (column, *others) = model.record["response"], model.record["response_columns"]
        if name == column:
            return self.axis(column)
        return name if others else name.replace(f"({column})", f"({self.label(column)})")

    def outcome(self, model: ModelResults) -> str:
        """What a probability or a rate is of."""
        record, label = model.record, self.label(model.record["response_columns"][0])
        if record["outcomes"] and not record["has_categories"]:
            return f"{label} = {record['outcomes'][1]}"
        return label if record["response"] in record["response_columns"] else record["response"]

    def expectation(self, model: ModelResults) -> str:
        """What a fitted value is, for one trial or one unit of exposure."""
        record = model.record
        if record["is_discrete"] and not (record["has_exposure"] or record["has_categories"]):
            return f"P({self.outcome(model)})"
        is_rate = record["has_exposure"] and record["has_offset"]
        return f"rate of {self.outcome(model)}" if is_rate else self.response(model)

    def parameter(self, model: ModelResults, name: str) -> str:
        if effect := model.record["effects"].get(name):
            if not effect["column"]:
                return name
            text = self.label(effect["column"]) + f": {effect['level']}" * bool(effect["level"])
            return f"{owner}.{text}" if (owner := owner_of(model, name)) else text
        if group := re.fullmatch(r"sd\((.+)\)", name):
            return f"sd({self.label(group[1])})"
        return SYMBOLS.get(name, name)

    def under(self, *models: ModelResults) -> str:
        """Names the models, unless the study has only one."""
        names = f"{listed(model.name for model in models)} model{'s' * (len(models) > 1)}"
        return f" under the {names}" if len(self.study.models) > 1 else ""

    def _described(self, column: str) -> dict[str, Any]:
        return self.study.record.get("columns", {}).get(column, {})

    def _column(self, column: str) -> Column:
        return self.wording.columns.get(column, Column())


def ranked_models(study: StudyResults) -> list[ModelResults]:
    return (
        [study.models[name] for name in study.table("comparison")["model"]] if study.models else []
    )


def leading_model(study: StudyResults) -> ModelResults | None:
    """The model that the findings quote: the best that estimates a coefficient."""
    ranked = ranked_models(study)
    estimating = [model for model in ranked if free_coefficients(model) or model.record["terms"]]
    return next(iter(estimating + ranked), None)


def owner_of(model: ModelResults, coefficient: str) -> str:
    """The category or the family's parameter that it predicts. Empty for the response itself."""
    record = model.record
    is_nominal = record.get("has_categories") and not record["is_ordered"]
    submodel = record["effects"][coefficient].get("submodel", "")
    return submodel or (record["outcomes"][1] if is_nominal else "")


def free_coefficients(model: ModelResults) -> list[str]:
    return [name for name in model.record["free"] if name in model.record["effects"]]


def shown_parameters(model: ModelResults, most: int = 8) -> list[str]:
    """Each free parameter in the form that its prior names; of many, the clearest coefficients."""
    stated = {prior["parameter"]: prior["quantity"] for prior in model.record["priors"]}
    coefficients = free_coefficients(model)
    others = [name for name in model.record["free"] if name not in coefficients][: most - 1]
    kept = clearest(model, coefficients, most - len(others))
    return [stated.get(name, name) for name in kept + others]


def clearest(model: ModelResults, names: list[str], most: int) -> list[str]:
    """Those furthest from zero in posterior sds, in their own order."""
    rows = model.summary.loc[names]
    chosen = (rows["mean"] / rows["sd"]).astype(float).abs().nlargest(most).index
    return [name for name in names if name in chosen]
