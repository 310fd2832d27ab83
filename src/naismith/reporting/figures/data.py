"""The data, and each predictor's fitted effect over them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from naismith.data.columns import level_name
from naismith.reporting.figures.canvas import (
    GREY,
    Gallery,
    dots,
    jittered,
    legend,
    name_dates,
    name_levels,
    panels,
    series,
    short,
)
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

MOST_COLUMNS, MOST_LEVELS, _MOST_MODELS = 6, 12, 3


def data(view: StudyView, gallery: Gallery) -> Markdown:
    frame, columns = view.data, view.study.record["columns"]
    response, *others = (name for name in frame if columns[name].get("distinct", 0) <= MOST_LEVELS)
    name, others = view.axis(response), others[: MOST_COLUMNS - 1]
    figure, (first, *rest) = panels(1 + len(others))
    heights = frame[response]
    if (
        outcomes := _commonest(heights)
        if "levels" in columns[response] or heights.nunique() == 2
        else []
    ):
        counts = heights.astype(object).map(level_name).value_counts()
        first.bar(range(len(outcomes)), counts[outcomes], 0.6, color=GREY)
        heights = _places(first, heights, outcomes)
    else:
        first.hist(heights, bins=int(np.clip(2 * len(frame) ** 0.5, 10, 40)), color=GREY)
    first.set(xlabel=short(name), ylabel="Rows")
    if not outcomes:
        _dates_along(first.xaxis, view, response)
    for panel, column in zip(rest, others, strict=True):
        levels = _commonest(frame[column]) if "levels" in columns[column] else []
        dots(panel, _places(panel, frame[column], levels), heights)
        panel.set(xlabel=short(view.axis(column)), ylabel="" if outcomes else short(name, 26))
        if not levels:
            _dates_along(panel.xaxis, view, column)
        if outcomes:
            panel.set_yticks(range(len(outcomes)), [short(level, 12) for level in outcomes])
        else:
            _dates_along(panel.yaxis, view, response)
    sampled = len(frame) < view.study.record["used_rows"]
    caption = f"The distribution of {name}" + ", and its relation to the other columns" * bool(
        others
    )
    caption += f", in a random sample of {len(frame):,} rows." if sampled else "."
    return gallery.add(figure, "data", caption, f"A histogram and scatter plots of {name}.")


def effects(view: StudyView, gallery: Gallery) -> Markdown:
    leading = view.leading
    if leading is None or leading.table("effects").empty:
        return Markdown("")
    models = view.like(leading)
    overall = leading.table("effects").query("by_predictor == ''")
    columns = list(overall.groupby("column", sort=False))[:MOST_COLUMNS]
    figure, axes = panels(len(columns), height=2.3, sharey=True)
    for panel, (column, curve) in zip(axes, columns, strict=True):
        _rows_over(panel, view, leading, str(column), curve)
        for index, model in enumerate(models[:_MOST_MODELS]):
            own = model.table("effects").query("by_predictor == ''")
            _band(panel, own[own["column"] == column], model.name, index)
        panel.set_xlabel(short(view.axis(str(column))))
        if curve["category"].eq("").all():
            _dates_along(panel.xaxis, view, str(column))
    axes[0].set_ylabel(short(view.expectation(leading), 30))
    legend(figure, axes)
    caption = f"The expected response along each predictor, with its {view.interval_name}."
    if len(columns) > 1:
        caption += " The other predictors stand at their median or commonest level."
    if leading.record["terms"]:
        caption += " Latent terms are held at zero."
    if leading.record["is_discrete"]:
        caption += " The dots are the data."
    elif len(columns) > 1 or leading.record["terms"]:
        caption += f" Each dot is a row’s residual{view.under(leading)}, added to that curve."
    return gallery.add(figure, "effects", caption, "Fitted curves with bands, over the data.")


def _rows_over(
    panel: Axes, view: StudyView, model: ModelResults, column: str, curve: pd.DataFrame
) -> None:
    values = view.data[column]
    levels = list(curve["category"]) if curve["category"].ne("").any() else []
    places = _places(panel, values, levels)
    rows = model.table("outliers").set_index("row").loc[values.index]
    along = np.interp(np.round(places) if levels else places, curve["value"], curve["mean"])
    is_discrete = model.record["is_discrete"]
    dots(
        panel,
        places,
        rows["observed"] / rows["exposure"] if is_discrete else along + rows["residual"],
        GREY,
    )


def _band(panel: Axes, curve: pd.DataFrame, name: str, index: int) -> None:
    style = series(index)
    if curve["category"].ne("").any():
        places = curve["value"] + 0.22 + 0.1 * index
        panel.vlines(places, curve["lower"], curve["upper"], **style)
        panel.plot(places, curve["mean"], "o", color=style["color"], label=short(name))
    elif len(curve):
        panel.fill_between(
            curve["value"], curve["lower"], curve["upper"], color=style["color"], alpha=0.18, lw=0
        )
        panel.plot(curve["value"], curve["mean"], label=short(name), **style)


def _dates_along(axis: Axis, view: StudyView, column: str) -> None:
    if view.is_date(column):
        name_dates(axis)


def _commonest(column: pd.Series) -> list[str]:
    return [*map(level_name, column.value_counts()[:MOST_LEVELS].sort_index().index)]


def _places(panel: Axes, column: pd.Series, levels: list[str]) -> np.ndarray:
    """Where each row goes along the axis. Rows of levels that are not shown go nowhere."""
    if not levels:
        return column.to_numpy(float)
    name_levels(panel, levels)
    order = {level: place for place, level in enumerate(levels)}
    return jittered(
        column.astype(object).map(level_name).map(order).to_numpy(float), str(column.name)
    )
