"""Estimates and Bayes factors along the grid of priors."""

import math
from itertools import batched

import pandas as pd
from matplotlib.axes import Axes

from naismith.arrays import evenly
from naismith.errors import listed
from naismith.model.variations import WIDTH
from naismith.reporting import numbers
from naismith.reporting.figures.canvas import GREY, MARKERS, Gallery, legend, panels, series, short
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView, shown_parameters
from naismith.results import ModelResults

_MOST_SETTINGS, _MOST_PARAMETERS = 4, 4


def estimates(view: StudyView, gallery: Gallery) -> Markdown:
    grid, leading = view.study.table("sensitivity"), view.leading
    names = shown_parameters(leading, _MOST_PARAMETERS) if leading else []
    if leading is None or not names or grid.empty:
        return Markdown("")
    if grid["setting"].str.endswith(f".{WIDTH}").all():
        return _widths(view, leading, names, gallery)
    # Two rows of panels at most, since a taller figure leaves a gap on the page before it.
    groups = batched(grid["setting"].unique()[:_MOST_SETTINGS], 2 if len(names) > 1 else 4)
    return Markdown(
        "\n".join(
            _along(view, leading, names, settings, gallery, f"sensitivity{k}")
            for k, settings in enumerate(groups, start=1)
        )
    )


def _widths(view: StudyView, leading: ModelResults, names: list[str], gallery: Gallery) -> Markdown:
    """Widths share an axis, so each parameter needs only one panel."""
    grid = view.study.table("sensitivity").query("model == @leading.name")
    if grid.empty:
        return Markdown("")
    figure, axes = panels(len(names), _MOST_PARAMETERS, height=2.0)
    for panel, name in zip(axes, names, strict=True):
        rows = grid[grid["parameter"] == name]
        for index, (setting, own) in enumerate(rows.groupby("setting", sort=False)):
            _band(panel, own.sort_values("value"), str(setting).removesuffix(f".{WIDTH}"), index)
        panel.set_title(short(view.parameter(leading, name), 20))
        _setting_axis(panel, "Prior’s width", grid["value"])
    legend(figure, axes)
    caption = (
        f"Posterior means and {view.interval_name}s{view.under(leading)} as each of the priors "
        f"({listed(grid['setting'].unique(), 8)}) is multiplied in width."
    )
    return gallery.add(figure, "sensitivity1", caption, _spans(view, leading, names, grid))


def _band(panel: Axes, rows: pd.DataFrame, label: str, index: int) -> None:
    style, marker = series(index), MARKERS[index % len(MARKERS)]
    panel.fill_between(
        rows["value"], rows["lower"], rows["upper"], color=style["color"], alpha=0.12, lw=0
    )
    panel.plot(rows["value"], rows["mean"], marker=marker, label=short(label), **style)


def _spans(view: StudyView, model: ModelResults, names: list[str], rows: pd.DataFrame) -> str:
    """How far each estimate runs over these points of the grid."""
    own = rows[rows["model"] == model.name]
    spans = "; ".join(
        f"{view.parameter(model, name)} runs from {numbers.plain(means.min())} to "
        f"{numbers.plain(means.max())}"
        for name in names
        if len(means := own.loc[own["parameter"] == name, "mean"].dropna())
    )
    settings = listed(rows["setting"].unique())
    return f"Along {settings}{view.under(model)}, {spans or 'no estimate changes'}."


def _along(
    view: StudyView,
    leading: ModelResults,
    names: list[str],
    settings: tuple[str, ...],
    gallery: Gallery,
    file: str,
) -> Markdown:
    grid, models = view.study.table("sensitivity"), view.like(leading)
    across = len(names) if len(names) > 1 else len(settings)
    figure, axes = panels(len(settings) * len(names), across, height=1.6 if across > 1 else 2.2)
    pairs = [(setting, name) for setting in settings for name in names]
    for panel, (setting, name) in zip(axes, pairs, strict=True):
        rows = grid[(grid["setting"] == setting) & (grid["parameter"] == name)].sort_values("value")
        for index, model in enumerate(models):
            if len(own := rows[rows["model"] == model.name]):
                _band(panel, own, model.name, index)
        panel.set_title(short(view.parameter(leading, name), 20))
        _setting_axis(panel, setting, rows["value"])
    legend(figure, axes)
    caption = (
        f"Posterior means and {view.interval_name}s as one prior setting varies."
        + " A width above 1 widens the prior." * any(s.endswith(".width") for s in settings)
    )
    alt = _spans(view, leading, names, grid[grid["setting"].isin(settings)])
    return gallery.add(figure, file, caption, alt)


def bayes_factors(view: StudyView, gallery: Gallery) -> Markdown:
    factors = view.study.table("bayes_factors")
    if factors.empty:
        return Markdown("")
    compared = view.study.table("comparison").query("model in @factors.model")
    best = compared.sort_values("log_evidence", ascending=False)["model"].iloc[0]
    settings = list(factors[factors["model"] == best].groupby("setting", sort=False))[:6]
    figure, axes = panels(len(settings), height=2.0, sharey=True)
    for panel, (setting, rows) in zip(axes, settings, strict=True):
        panel.axhline(0, color=GREY, lw=0.6)
        for index, (rival, own) in enumerate(rows.sort_values("value").groupby("against")):
            powers, marker = own["log_bayes_factor"] / math.log(10), MARKERS[index % len(MARKERS)]
            panel.plot(
                own["value"], powers, marker=marker, label=short(f"over {rival}"), **series(index)
            )
        _setting_axis(panel, str(setting), rows["value"])
    axes[0].set_ylabel("log₁₀ Bayes factor")
    legend(figure, axes)
    caption = f"The Bayes factor along the grid. Above zero, the data favour {best}."
    logs = pd.concat(rows["log_bayes_factor"] for _, rows in settings) / math.log(10)
    low, high = (numbers.fixed(end, 1) for end in (logs.min(), logs.max()))
    alt = f"The base-10 log of the Bayes factor for {best} runs from {low} to {high}."
    return gallery.add(figure, "bayes-factors", caption, alt)


def _setting_axis(panel: Axes, setting: str, values: pd.Series) -> None:
    points = values.drop_duplicates().sort_values().to_numpy()
    if len(points) and points[0] > 0 and points[-1] >= 8 * points[0]:
        panel.set_xscale("log")
        panel.minorticks_off()
    ticks = evenly(points, 4 if len(points) == 4 else 3)
    panel.set_xticks(ticks, [numbers.plain(tick) for tick in ticks])
    panel.set_xlabel(short(setting, 26))
