"""A panel for each predictor or interaction: marginal means with their intervals, over the data."""

import math
from dataclasses import dataclass
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from naismith.arrays import Array
from naismith.errors import listed
from naismith.reporting.answers import Answers
from naismith.reporting.figures.canvas import (
    BLUE,
    GREY,
    MARKERS,
    dots,
    jittered,
    name_dates,
    name_levels,
    series,
    short,
)
from naismith.reporting.figures.effects.rows import Rows

NARROW = 4.6  # inches: at the width of a phone, text of 8 points is still 9 pixels high
_MOST_PANELS, _MOST_LEVELS, _MOST_LINES = 4, 12, 6
_WIDE_RATIO = 100


@dataclass(frozen=True)
class Panel:
    predictor: str
    partner: str = ""  # which has a line for each of its values


def layout(answers: Answers) -> list[Panel]:
    """Empty if there is too much to show this way."""
    described, found = answers.predictors, list[Panel]()

    def is_plain(name: str) -> bool:
        return not described[name]["is_curved"]

    def rank(name: str) -> tuple[bool, bool, int]:
        return _has_levels(answers, name), is_plain(name), -described[name]["levels"]

    for name in sorted(described, key=rank):
        if name in (panel.partner for panel in found) and is_plain(name):
            continue
        partners = [
            partner
            for partner in _table(answers, name)["by_predictor"].unique()
            if partner
            and len(answers.outcomes) == 1
            and len(answers.levels(partner)) <= _MOST_LINES
        ]
        found += [Panel(name, partner) for partner in partners or [""]]
    is_crowded = any(own["levels"] > _MOST_LEVELS for own in described.values())
    if is_crowded or len(found) > _MOST_PANELS or len(answers.outcomes) > _MOST_LINES:
        return []
    return sorted(found, key=lambda panel: [*described].index(panel.predictor))


def draw(answers: Answers, shown: list[Panel]) -> tuple[Figure, str]:
    view, across = answers.view, min(2, len(shown))
    down, has_keys = math.ceil(len(shown) / across), len(answers.outcomes) > 1
    has_keys |= any(panel.partner for panel in shown)
    figure = Figure((NARROW, down * (1.7 + 0.35 * has_keys) + 0.2), layout="constrained")
    # Survival along a number can run to many times that of any level, and would flatten those.
    axes = list(figure.subplots(down, across, sharey=not answers.is_survival, squeeze=False).flat)
    for spare in axes[len(shown) :]:
        spare.remove()
    is_whole = {shown[0].predictor, shown[0].partner} >= set(answers.predictors)
    rows = Rows(answers, is_whole)
    for k, (own, panel) in enumerate(zip(axes, shown, strict=False)):
        _panel(own, answers, panel, rows, across)
        if answers.is_survival:
            _scale_times(own, _table(answers, panel.predictor))
        if k % across == 0:
            single = len(answers.outcomes) == 1
            label = answers.axis(answers.outcomes[0]) if single else "chance (%)"
            own.set_ylabel(fill(short(label, 52), 26))
    subject = answers.subject(answers.outcomes[0]) if len(answers.outcomes) == 1 else "each chance"
    caption = f"{subject[0].upper()}{subject[1:]}, with its {view.interval_name}"
    caption += (
        f"{view.under(answers.model)}{', averaged over the other predictors' * (not is_whole)}."
    )
    if answers.groupings:
        caption += f" It is for the levels of {listed(answers.groupings)} in the data."
    return figure, f"{caption} {rows.caption}".strip()


def overall(answers: Answers) -> tuple[Figure, str]:
    """With no predictors: the estimate, over a histogram of the data."""
    figure, view, means = Figure((NARROW, 1.6), layout="constrained"), answers.view, answers.means
    panel, heights = figure.subplots(), Rows(answers, is_whole=True).heights
    caption = f"The estimate, with its {view.interval_name}"
    if heights is not None and heights.nunique() > 2:
        panel.hist(heights, int(np.clip(2 * len(heights) ** 0.5, 10, 40)), color=GREY, alpha=0.6)
        panel.axvspan(*means.iloc[0][["lower", "upper"]], color=BLUE, alpha=0.25, lw=0)
        panel.axvline(means["mean"].iloc[0], color=BLUE)
        panel.set(xlabel=short(answers.axis(), 60), ylabel="Rows")
        return figure, f"{caption}, over the data."
    places = np.arange(len(means))
    panel.hlines(places, means["lower"], means["upper"], BLUE)
    panel.plot(means["mean"], places, "o")
    panel.set_yticks(places, [short(outcome, 20) for outcome in means["outcome"]])
    panel.set(xlabel=short("chance (%)" if answers.outcomes[0] else answers.axis(), 60))
    panel.margins(0.3)
    return figure, f"{caption}."


def _scale_times(axes: Axes, table: pd.DataFrame) -> None:
    if table["upper"].max() > _WIDE_RATIO * table["lower"].min() > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(lambda time, _: f"{time:,.10g}")
    else:
        axes.set_ylim(bottom=0)


def _has_levels(answers: Answers, name: str) -> bool:
    return answers.predictors[name]["is_factor"] or answers.predictors[name]["is_binary"]


def _table(answers: Answers, name: str) -> pd.DataFrame:
    """Its means or its curves, with their place along the axis as `value`."""
    if not _has_levels(answers, name):
        return answers.curves[answers.curves["column"] == name]
    means = answers.means[answers.means["predictor"] == name]
    return means.assign(value=means["level"].map(answers.levels(name).index))


def _panel(axes: Axes, answers: Answers, panel: Panel, rows: Rows, across: int) -> None:
    name, partner, view = panel.predictor, panel.partner, answers.view
    table = _table(answers, name)
    table, has_levels = table[table["by_predictor"] == partner], _has_levels(answers, name)
    lines = list(table.groupby(["by_level", "outcome"], sort=False))
    for k, (_, line) in enumerate(lines):
        level, outcome = line.iloc[0][["by_level", "outcome"]]
        style, label = series(k), short(answers.level(partner, level) if partner else outcome, 14)
        shift = 0.6 * ((k + 0.5) / len(lines) - 0.5) * has_levels
        x, y = rows.over(name, has_levels, partner, line)
        if has_levels:
            x = x + _spread(x, name, len(lines)) + shift
        colour = style["color"] if len(lines) > 1 else GREY
        dots(
            axes,
            x,
            y,
            colour,
            markersize=2.4 if len(x) > 50 else 3.2,
            alpha=0.45 if len(x) > 50 else 0.7,
        )
        along, ends = line["value"] + shift, (line["lower"], line["upper"])
        if has_levels:
            axes.vlines(along, *ends, color=style["color"], lw=1.6, zorder=3)
            look = {"marker": MARKERS[k], "markersize": 4.5, "markeredgecolor": "white"}
            style |= look | {"markeredgewidth": 0.4, "lw": 0.8 * bool(partner), "zorder": 4}
        else:
            axes.fill_between(along, *ends, color=style["color"], alpha=0.18, lw=0)
        axes.plot(along, line["mean"], label=label, **style)
    axes.set_xlabel(short(view.axis(name), 60 // across))
    axes.locator_params(nbins=5)
    if has_levels:
        name_levels(axes, [answers.level(name, level) for level in answers.levels(name)])
        axes.set_xlim(-0.5, len(answers.levels(name)) - 0.5)
    elif view.is_date(name):
        name_dates(axes.xaxis)
    if len(lines) > 1:
        longest = max(map(len, axes.get_legend_handles_labels()[1]))
        axes.legend(
            title=short(view.label(partner) if partner else answers.name, 28),
            loc="lower center",
            bbox_to_anchor=(0.5, 0.97),
            ncols=max(1, 60 // across // (longest + 6)),
            handlelength=1.6,
            columnspacing=0.8,
            labelspacing=0.15,
            borderaxespad=0,
        )


def _spread(places: Array, name: str, lines: int) -> Array:
    return (jittered(places, name) - places) * 1.4 / lines
