"""The leading model's effects, in the data's units."""

import math
from typing import Any

import pandas as pd

from naismith.analysis.effects.tables import POPULATION
from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.answers import Answers, bounds, change, figure, in_population
from naismith.reporting.markup import Markdown, table
from naismith.reporting.shapes import stretches, turns
from naismith.reporting.study_view import StudyView

_ROOM = 12  # rows, on a first page
_MOST_PAIRED = 4  # levels
_WIDER = "In general"


def effects(view: StudyView) -> Markdown:
    if view.leading is None:
        return Markdown("")
    return table(*effect_table(Answers(view, view.leading)))


def effect_table(answers: Answers) -> tuple[list[dict[str, str]], str]:
    """Its rows of text, and its caption."""
    if (rows := shown_effects(answers)).empty:
        return [], ""
    view, subject = answers.view, answers.subject(answers.outcomes[0])
    cells = pd.DataFrame([_cells(answers, row) for _, row in rows.iterrows()])
    if len(answers.outcomes) > 1:
        subject = f"the chance of each {answers.name}"
    unit = answers.unit(is_difference=True)
    caption = f"Differences in {subject}{f', in{unit}' * bool(unit)}{view.under(answers.model)}."
    if len(answers.predictors) > 1 or answers.model.record["terms"]:
        caption += " Each changes one predictor and averages over the rows."
    if groups := dict.fromkeys(g for own in answers.predictors.values() for g in own["varies_by"]):
        caption += f" Intervals are for the levels of {listed(map(view.label, groups))} in the data"
        caption += (
            f"; those under “{_WIDER}” are for all its levels." if cells[_WIDER].any() else "."
        )
    if len(rows) < len(answers.effects):
        name = "median_survival_effects" if answers.is_survival else "marginal_effects"
        caption += f" {name}.csv has more."
    kept = cells.loc[:, cells.ne("").any()]
    return [dict(row) for _, row in kept.iterrows()], caption


def shown_effects(answers: Answers) -> pd.DataFrame:
    """Every predictor, and as much as there is room for of its effects within the others."""
    parts = []
    for name, rows in answers.effects.groupby("predictor", sort=False):
        levels = answers.levels(str(name))
        if len(levels) > _MOST_PAIRED or len(answers.outcomes) > 1:
            rows = rows[rows["against"].isin(["", levels[0]])]
        if answers.predictors[str(name)]["is_curved"]:
            rows = _with_turns(answers, rows)
        parts += [own for _, own in rows.groupby("by_predictor", sort=False)]
    within = [k for k, own in enumerate(parts) if own["by"].iloc[0]]
    for k in sorted(within, key=lambda k: -len(parts[k])):
        rest = [own for j, own in enumerate(parts) if j != k and len(own)]
        is_told = any(own["predictor"].iloc[0] == parts[k]["predictor"].iloc[0] for own in rest)
        if is_told and sum(map(len, parts)) > _ROOM:
            parts[k] = parts[k][:0]
    return pd.concat(parts or [answers.effects], ignore_index=True)


def _with_turns(answers: Answers, slopes: pd.DataFrame) -> pd.DataFrame:
    """An average slope says little of a curve that turns, so each turn is set against the start."""
    rows = []
    for _, row in slopes.iterrows():
        line = answers.curve(*row[["predictor", "outcome", "by_predictor", "by_level"]])
        found = stretches(line, answers.view.interval) if len(line) and not row["level"] else []
        if not turns(found):
            rows.append(row.to_dict())
            continue
        extremes = {line["mean"].argmin(), line["mean"].argmax(), len(line) - 1} - {0}
        for k in sorted(extremes):
            against, level = (_place(answers, line.iloc[j]) for j in (0, k))
            point = {**change(line.iloc[k]), **line.iloc[k][POPULATION]}
            rows.append({**row, **point, "level": level, "against": against})
    return pd.DataFrame(rows)


def _place(answers: Answers, point: Any) -> str:
    name = point["column"]
    return (
        answers.view.value(name, point["value"])
        if answers.view.is_date(name)
        else str(point["value"])
    )


def _cells(answers: Answers, row: Any) -> dict[str, str]:
    ratio = ""
    if not math.isnan(row["ratio"]):
        median, lower, upper = (
            numbers.plain(row[k]) for k in ("ratio", "ratio_lower", "ratio_upper")
        )
        ratio = f"{median} ({lower} to {upper})"
    return {
        "Predictor": answers.view.label(row["predictor"]),
        "Comparison": answers.comparison(row),
        "Where": answers.condition(row),
        "Outcome": row["outcome"] * (len(answers.outcomes) > 1),
        "Difference": figure(row),
        answers.view.interval_name: bounds(row),
        _WIDER: "" if (wider := in_population(row)) is None else bounds(wider),
        "Ratio": ratio,
    }
