"""The data, before any model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from naismith.data.columns import level_name
from naismith.reporting import numbers
from naismith.reporting.figures.canvas import (
    GREY,
    Gallery,
    dots,
    jittered,
    name_dates,
    name_levels,
    panels,
    short,
)
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView

MOST_COLUMNS, MOST_LEVELS = 6, 12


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
    return gallery.add(figure, "data", caption, _alt(view, response, others))


def _alt(view: StudyView, response: str, others: list[str]) -> str:
    """The response's range, and the numeric column that follows it most closely."""
    frame, columns, name = view.data, view.study.record["columns"], view.label(response)
    if levels := columns[response].get("levels"):
        level, count = next(iter(levels.items()))
        return f"The commonest {name} is {level}, in {count:,} of {sum(levels.values()):,} rows."
    low, middle, high = (view.value(response, y) for y in frame[response].quantile([0, 0.5, 1]))
    text = f"{name} runs from {low} to {high}, with a median of {middle}."
    numeric = [own for own in others if columns[own].get("sd")] * bool(columns[response].get("sd"))
    if len(found := frame[numeric].corrwith(frame[response], method="spearman").dropna()):
        closest = str(found.abs().idxmax())
        size = numbers.fixed(found[closest], 2)
        text += f" Its rank correlation with {view.label(closest)} is {size}."
    return text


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
