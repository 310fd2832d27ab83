"""The hill races in minutes."""

import pandas as pd

from naismith.reporting import numbers
from naismith.reporting.markup import Markdown, table
from naismith.results import MissingResult, ModelResults, StudyResults

STEPS = {"A mile": ("dist", 1), "A thousand feet": ("climb", 1000)}


def costs(study: StudyResults) -> Markdown:
    def cost(model: ModelResults, name: str, step: int) -> str:
        return numbers.quoted(model.parameter(name) * step)

    rows = (
        {"Model": model.name} | {title: cost(model, *step) for title, step in STEPS.items()}
        for model in study.passed
    )
    return table(rows, "What distance and climb cost, in minutes: posterior means and intervals.")


def move(study: StudyResults, name: str) -> float:
    normal, cauchy = (study.model(model).parameter(name)["mean"] for model in ("normal", "cauchy"))
    return cauchy - normal


def race(model: ModelResults, name: str) -> pd.Series:
    rows = model.table("outliers").set_index("label")
    if name not in rows.index:
        raise MissingResult(f"no race is named {name!r}")
    return rows.loc[name]


def average_race_shifts(study: StudyResults) -> dict[str, float]:
    """How each model's prediction for an average race moves without the flagged rows."""
    rows = study.table("without_outliers").query("parameter in ('dist', 'climb')")
    means = rows["parameter"].map(lambda name: study.record["columns"][name]["mean"])
    shifts = ((rows["mean_without"] - rows["mean"]) * means).groupby(rows["model"]).sum()
    return shifts.to_dict() if {"normal", "cauchy"} <= set(shifts.index) else {}
