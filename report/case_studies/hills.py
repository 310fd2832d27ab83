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


def shifts_without_outliers(study: StudyResults) -> dict[str, dict[str, float]]:
    """For each model, how many races it flags, and the moves in the costs and an average time."""
    rows = study.table("without_outliers").eval("move = mean_without - mean")
    if not {"normal", "cauchy"} <= set(rows["model"]):
        return {}
    moves = rows.pivot(index="model", columns="parameter", values="move")
    average = sum(moves[name] * study.record["columns"][name]["mean"] for name, _ in STEPS.values())
    costs = {name: moves[name] * step for name, step in STEPS.values()}
    races = rows.groupby("model")["rows_left_out"].first()
    return pd.DataFrame(costs | {"average": average, "races": races}).to_dict("index")
