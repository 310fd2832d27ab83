"""The leading model's effects, in the data's units."""

from naismith.reporting import numbers
from naismith.reporting.markup import Markdown, table
from naismith.reporting.study_view import StudyView


def effects(view: StudyView) -> Markdown:
    if (model := view.leading) is None:
        return Markdown("")
    rows = (
        {
            "Predictor": view.label(row["predictor"]),
            "Comparison": row["level"] and f"{row['level']} vs {row['against']}",
            "Where": row["by"],
            "Effect": numbers.rounded(row["mean"], row["sd"] / 50),
            view.interval_name: numbers.interval(row["lower"], row["upper"], row["sd"] / 25),
        }
        for _, row in model.table("marginal_effects").iterrows()
    )
    return table(rows, f"Effects on {view.expectation(model)}.")
