"""Each latent term: shrinkage and correlation for groups, a variogram, and maps."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from naismith.arrays import evenly
from naismith.reporting.figures import maps
from naismith.reporting.figures.canvas import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Gallery,
    dots,
    legend,
    name_levels,
    panels,
    short,
)
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_MOST_LEVELS, _MOST_NAMED = 100, 14


def terms(view: StudyView, model: ModelResults, gallery: Gallery) -> Markdown:
    shown, table = [], model.table("latent")
    for k, term in enumerate(model.record["terms"]):
        values, name = table[table["term"] == term["name"]], f"{model.name}-term{k + 1}"
        if term["kind"] == "sites":
            shown.append(_process(view, model, term, values, gallery, name))
        elif term["kind"] == "areas" and set(values["category"]) <= set(view.outlines):
            shown.append(maps.choropleths(view, model, values, gallery, name))
        elif len(values):
            shown.append(_shrinkage(view, model, term, values, gallery, name))
    return Markdown("\n".join(shown))


def _shrinkage(
    view: StudyView,
    model: ModelResults,
    term: dict[str, Any],
    values: pd.DataFrame,
    gallery: Gallery,
    name: str,
) -> Markdown:
    correlation = model.table("correlations")
    correlation, label = (
        correlation[correlation["term"] == term["name"]],
        view.label(term["columns"][-1]),
    )
    ordered = values.sort_values("mean")
    rows = ordered.iloc[evenly(np.arange(len(values)), _MOST_LEVELS)]
    figure, (panel, side) = panels(2, height=2.5, width_ratios=[2.4, 1])
    places = np.arange(len(rows))
    panel.axhline(0, color=GREY, lw=0.6)
    panel.vlines(places, rows["lower"], rows["upper"], color=BLUE, alpha=0.4, lw=1)
    # As pixels, because a level can have just one row.
    alone: dict[str, Any] = {"label": "its own rows alone", "rasterized": True}
    panel.plot(places, rows["unpooled"], "x", color=VERMILION, mew=0.7, **alone)
    panel.plot(places, rows["mean"], "o", color=BLUE, markersize=2.5, label="posterior")
    reach = 3 * np.abs(rows[["lower", "upper"]].to_numpy()).max()
    panel.set(
        xticks=[],
        xlabel=short(label),
        ylabel="Effect",
        ylim=np.clip(panel.get_ylim(), -reach, reach),
    )
    if len(rows) <= _MOST_NAMED:
        name_levels(panel, list(rows["category"]))
    caption = (
        f"Shrinkage{view.under(model)}: the effect of each level of {label} with its "
        f"{view.interval_name}, beside what its own rows would say, where that is finite."
    )
    if len(rows) < len(values):
        caption += f" These are {len(rows)} of {len(values):,}, evenly spaced in rank."
    if len(correlation):
        side.hist(correlation["value"], 20, color=BLUE, alpha=0.5)
        side.set(xlabel="Correlation within a level", yticks=[])
        caption += " On the right, the posterior of the correlation that sharing a level induces."
    else:
        side.hist(values["prob_positive"], 20, range=(0, 1), color=BLUE, alpha=0.5)
        side.set(xlabel="P(effect > 0)", ylabel="Areas")
    legend(figure, [panel])
    return gallery.add(figure, name, caption, "Intervals for each level in order, and a histogram.")


def _process(
    view: StudyView,
    model: ModelResults,
    term: dict[str, Any],
    values: pd.DataFrame,
    gallery: Gallery,
    name: str,
) -> Markdown:
    figure, (left, right) = panels(2, height=2.8)
    maps.field(view, term, left, values, "mean", "Effect", is_signed=True)
    _variogram(right, model.table("variogram"))
    right.set_xlabel("Distance" + (" (km)" if term["is_global"] else ""))
    source = (
        "the field’s draws" if model.record["is_discrete"] else "the residuals from the other terms"
    )
    caption = (
        f"The posterior mean of the spatial field{view.under(model)}, and the fitted variogram "
        f"with its {view.interval_name} over the empirical one of {source} (dots)."
    )
    return gallery.add(figure, name, caption, "A map of the field, and a rising curve over dots.")


def _variogram(panel: Axes, rows: pd.DataFrame) -> None:
    panel.fill_between(rows["distance"], rows["lower"], rows["upper"], color=BLUE, alpha=0.18, lw=0)
    panel.plot(rows["distance"], rows["fitted"], color=BLUE)
    dots(panel, rows["distance"], rows["empirical"], INK)
    panel.set(xlim=(0, None), ylim=(0, None), ylabel="Semivariance")
