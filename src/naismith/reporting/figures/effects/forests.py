"""Forest plots: of many effects, and of the studies in a meta-analysis."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from naismith.arrays import evenly
from naismith.reporting.answers import Answers
from naismith.reporting.figures.canvas import BLUE, GREY, INK, VERMILION, short
from naismith.reporting.figures.effects.panels import NARROW
from naismith.reporting.meta_analysis import Pooled
from naismith.reporting.tables.effects import shown_effects

_MOST_NAMED = 50  # rows: more would not fit a page
_ROW = 0.15  # inches


def effects(answers: Answers) -> tuple[Figure, str]:
    rows, view = shown_effects(answers), answers.view

    def name(row: Any) -> str:
        outcome = row["outcome"] * (len(answers.outcomes) > 1)
        parts = short(view.label(row["predictor"]), 18), short(answers.comparison(row), 20)
        return ", ".join(
            filter(None, [*parts, short(answers.condition(row), 16), short(outcome, 10)])
        )

    figure, panel = _forest([name(row) for _, row in rows.iterrows()])
    _intervals(panel, rows, BLUE)
    subject = answers.subject(answers.outcomes[0]) if len(answers.outcomes) == 1 else "the chance"
    unit = answers.unit(is_difference=True).strip()
    figure.supxlabel(short(f"Difference in {subject}" + f" ({unit})" * bool(unit), 70), size=8)
    caption = f"Every predictor’s effect, with its {view.interval_name}{view.under(answers.model)}."
    if len(rows) > _MOST_NAMED:
        caption += (
            f" Of the {len(rows):,}, {_MOST_NAMED} are named; they are in the formula’s order."
        )
    return figure, caption


def studies(answers: Answers, pooled: Pooled) -> tuple[Figure, str]:
    view, record = answers.view, answers.model.record
    rows = answers.model.table("outliers").set_index("row").loc[view.data.index]
    names = "row " + rows.index.astype(str)
    if record["terms"]:
        names = pd.Index(view.data[record["terms"][0]["columns"][-1]].astype(str))
    reach = rows["exposure"] * special.ndtri((1 + view.interval) / 2)  # it holds the known errors
    own = pd.DataFrame({"mean": rows["observed"], "name": [short(name, 24) for name in names]})
    own = own.assign(lower=own["mean"] - reach, upper=own["mean"] + reach).sort_values("mean")
    totals = {"Pooled": pooled.estimate, "A new study": pooled.prediction}
    totals = {name: total for name, total in totals.items() if total}
    figure, panel = _forest(list(own["name"]), list(totals))
    _intervals(panel, own, INK)
    place, ends = len(own) + _stride(len(own)) - 1, pooled.estimate
    tall = 0.35 * _stride(len(own))
    corners = [ends[key] for key in ("lower", "mean", "upper", "mean")]
    panel.fill(corners, place + tall * np.array([0, 1, 0, -1]), color=BLUE)
    caption = (
        f"Each study’s estimate with its own {view.interval_name}, and the pooled one (diamond)."
    )
    if new := pooled.prediction:
        panel.hlines(place + _stride(len(own)), new["lower"], new["upper"], VERMILION, lw=3)
        caption += " The bar below is the prediction interval of a new study’s true value."
    panel.set_xlabel(short(view.response(answers.model), 50))
    return figure, caption


def _stride(count: int) -> float:
    """The rows that one line of text spans."""
    return max(1, count / _MOST_NAMED)


def _forest(names: list[str], totals: list[str] | None = None) -> tuple[Figure, Axes]:
    named = evenly(np.arange(len(names)), _MOST_NAMED)
    below = len(names) - 1 + _stride(len(names)) * np.arange(1, len(totals or ()) + 1)
    figure = Figure((NARROW, 0.7 + _ROW * (len(named) + len(below))), layout="constrained")
    panel, ticks = figure.subplots(), [*named, *below]
    panel.set_yticks(ticks, [*(names[k] for k in named), *(totals or ())])
    panel.set_ylim(ticks[-1] + 0.7 * _stride(len(names)), -0.7)
    panel.axvline(0, color=GREY, lw=0.6)
    panel.locator_params(axis="x", nbins=5)
    return figure, panel


def _intervals(panel: Axes, rows: pd.DataFrame, colour: str) -> None:
    """As pixels, since a study's row is data."""
    places, size = np.arange(len(rows)), 3.5 / _stride(len(rows)) ** 0.5
    panel.hlines(places, rows["lower"], rows["upper"], colour, lw=size / 3.5, rasterized=True)
    panel.plot(rows["mean"], places, "o", color=colour, markersize=size, rasterized=True)
