"""Each latent term: the groups' effects and lines, the series, a variogram, and maps."""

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
    WIDTH,
    Gallery,
    dots,
    legend,
    name_dates,
    name_levels,
    panels,
    short,
)
from naismith.reporting.findings.latent import scale_of, slopes_of, values_of
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_MOST_LEVELS, _MOST_NAMED, _MOST_PANELS, _MOST_TIMES = 100, 14, 6, 5000


def terms(view: StudyView, model: ModelResults, gallery: Gallery) -> Markdown:
    """A smooth is left to the figure of the effects."""
    shown = []
    for k, term in enumerate(model.record["terms"]):
        values, name = values_of(model, term["name"]), f"{model.name}-term{k + 1}"
        if term["kind"] == "areas" and set(values["category"]) <= set(view.outlines):
            shown.append(maps.choropleths(view, model, term, values, gallery, name))
        elif draw := _lines if slopes_of(term) else _FIGURES.get(term["kind"]):
            shown.append(draw(view, model, term, values, gallery, name))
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
    on = f" on {scale_of(model, term)}" if term["submodel"] else ""
    caption = (
        f"Shrinkage{view.under(model)}: the effect of each level of {label}{on} with its "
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
        side.set(xlabel="P(effect > 0)", ylabel="Levels")
    legend(figure, [panel])
    clear = ((values["lower"] > 0) | (values["upper"] < 0)).sum()
    alt = (
        f"The effects of the {len(values):,} levels of {label} run from "
        f"{maps.span(values['mean'])}, and {clear:,} of their intervals exclude zero."
    )
    return gallery.add(figure, name, caption, alt)


def _lines(
    view: StudyView,
    model: ModelResults,
    term: dict[str, Any],
    values: pd.DataFrame,
    gallery: Gallery,
    name: str,
) -> Markdown:
    slopes, group, alts = slopes_of(term)[:_MOST_PANELS], view.label(term["group"]), []
    figure, axes = panels(len(slopes), height=2.6)
    for panel, (column, label) in zip(axes, slopes, strict=True):
        lines = values_of(model, label).dropna(subset="slope").sort_values("slope")
        rows = lines.iloc[evenly(np.arange(len(lines)), _MOST_LEVELS)]
        x, y = rows[["x_min", "x_max"]].T, rows[["fitted_at_min", "fitted_at_max"]].T
        panel.plot(x, y, color=BLUE, alpha=0.5, lw=0.8, rasterized=True)
        panel.set(xlabel=short(view.axis(column)), ylabel=short(_axis(view, model, term)))
        if view.is_date(column):
            name_dates(panel.xaxis)
        alts.append(
            f"Along {view.label(column)}, {(lines['slope'] > 0).sum():,} of {len(lines):,} lines "
            f"rise; their slopes run from {maps.span(lines['slope'])}."
        )
    caption = (
        f"The posterior mean line of each level of {group}{view.under(model)}, across its own "
        "rows, with the other predictors at its own means."
    )
    if len(values) > _MOST_LEVELS:
        caption += f" These are {_MOST_LEVELS} of {len(values):,}, evenly spaced in slope."
    return gallery.add(figure, name, caption, " ".join(alts))


def _axis(view: StudyView, model: ModelResults, term: dict[str, Any]) -> str:
    return scale_of(model, term).removeprefix("the ") or view.response(model)


def _series(
    view: StudyView,
    model: ModelResults,
    term: dict[str, Any],
    values: pd.DataFrame,
    gallery: Gallery,
    name: str,
) -> Markdown:
    time, lengths = term["columns"][0], values["coordinate_2"].value_counts(sort=False)
    chosen = lengths.nlargest(_MOST_PANELS).index.sort_values()
    figure, axes = panels(len(chosen), height=2.3, sharey=True)
    figure.set_figwidth(WIDTH)
    look: dict[str, Any] = {"color": BLUE, "rasterized": True}
    for panel, series in zip(axes, chosen, strict=True):
        rows = values[values["coordinate_2"] == series]
        rows = rows.iloc[evenly(np.arange(len(rows)), _MOST_TIMES)]
        x = rows["coordinate_1"]
        panel.axhline(0, color=GREY, lw=0.6)
        panel.fill_between(x, rows["lower"], rows["upper"], alpha=0.18, lw=0, **look)
        panel.plot(x, rows["mean"], lw=0.9, **look)
        dots(panel, x, rows["unpooled"], INK, markersize=1.8)
        title = rows["category"].iloc[0].rpartition(": ")[0]
        panel.set(xlabel=short(view.axis(time)), title=short(title))
        if term["step"]:
            name_dates(panel.xaxis)
    axes[0].set_ylabel("Effect")
    caption = (
        f"The latent series{view.under(model)} with its {view.interval_name}, and what each "
        "time’s own rows would say (dots), where that is finite."
    )
    if len(chosen) < len(lengths):
        caption += f" These are the {len(chosen)} longest of {len(lengths):,} series."
    low, high = (values.loc[values["mean"].agg(end), "category"] for end in ("idxmin", "idxmax"))
    alt = f"The series runs from {maps.span(values['mean'])}: lowest at {low}, highest at {high}."
    return gallery.add(figure, name, caption, alt)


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
    alt = (
        f"The field runs from {maps.span(values['mean'])} over {len(values):,} sites, and the "
        f"fitted semivariance from {maps.span(model.table('variogram')['fitted'])}."
    )
    return gallery.add(figure, name, caption, alt)


def _variogram(panel: Axes, rows: pd.DataFrame) -> None:
    panel.fill_between(rows["distance"], rows["lower"], rows["upper"], color=BLUE, alpha=0.18, lw=0)
    panel.plot(rows["distance"], rows["fitted"], color=BLUE)
    dots(panel, rows["distance"], rows["empirical"], INK)
    panel.set(xlim=(0, None), ylim=(0, None), ylabel="Semivariance")


_FIGURES = {"groups": _shrinkage, "areas": _shrinkage, "series": _series, "sites": _process}
