"""How well the models fit: residuals, and replicated data over the observed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from naismith.arrays import evenly
from naismith.reporting.figures.canvas import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Gallery,
    dots,
    panels,
    short,
)
from naismith.reporting.markup import Markdown
from naismith.reporting.subject import Subject
from naismith.results import ModelResults

_MOST_DOTS, _MOST_LABELS, _MOST_MODELS = 3000, 6, 6


def residuals(subject: Subject, gallery: Gallery) -> Markdown:
    if not (models := subject.study.passed[:_MOST_MODELS]):
        return Markdown("")
    figure, axes = panels(len(models), across=2, height=2.5)
    for panel, model in zip(axes, models, strict=True):
        rows = model.table("outliers")
        along = "fitted" if rows["fitted"].nunique() > 1 else "row"
        usual, flagged = rows[~rows["outlier"]], rows[rows["outlier"]][:_MOST_DOTS]
        usual = usual.iloc[evenly(np.arange(len(usual)), _MOST_DOTS)]
        panel.axhline(0, color=GREY, lw=0.6)
        dots(panel, usual[along], usual["residual"])
        dots(panel, flagged[along], flagged["residual"], VERMILION, marker="D", alpha=1)
        panel.margins(0.08)
        _name_rows(panel, flagged[:_MOST_LABELS], along)
        title = short(model.name) if len(subject.study.models) > 1 else ""
        xlabel = short(f"Fitted {subject.response(model)}", 40) if along == "fitted" else "Row"
        panel.set(title=title, xlabel=xlabel, ylabel="Residual")
    caption = "Residuals from the posterior mean fit. Any flagged rows are diamonds."
    return gallery.add(
        figure, "residuals", caption, "Scatter plots of the residuals, outliers named."
    )


def _name_rows(panel: Axes, rows: pd.DataFrame, along: str) -> None:
    """Labels point inwards, and one that would cover another is left to the table."""
    (left, right), (bottom, top) = panel.get_xlim(), panel.get_ylim()
    taken: list[tuple[float, float, float]] = []
    for x, y, label in zip(rows[along], rows["residual"], rows["label"], strict=True):
        text, across, up = (
            short(label, 18),
            (x - left) / (right - left),
            (y - bottom) / (top - bottom),
        )
        way, length = (1 if across < 0.55 else -1), 0.03 + 0.022 * len(text)
        start, stop = sorted([across, across + way * length])
        if not any(abs(up - level) < 0.05 and start < b and a < stop for a, b, level in taken):
            taken.append((start, stop, up))
            side = "left" if way > 0 else "right"
            panel.annotate(
                text, (x, y), (4 * way, 0), textcoords="offset points", ha=side, va="center", size=7
            )


def replicates(subject: Subject, model: ModelResults, gallery: Gallery) -> Markdown:
    curves = model.table("replicates")
    sources = [source for source in ("posterior", "prior") if (curves["source"] == source).any()]
    figure, axes = panels(len(sources) + 1)
    observed = curves[curves["source"] == "observed"]
    for panel, source in zip(axes, sources, strict=False):
        simulated = curves[curves["source"] == source].pivot(
            index="level", columns="replicate", values="value"
        )
        panel.plot(simulated.to_numpy(), simulated.index, color=BLUE, alpha=0.25, lw=0.6)
        panel.plot(observed["value"], observed["level"], color=INK, marker=".", markersize=2)
        _frame(panel, observed["value"].to_numpy(), simulated.to_numpy())
        panel.set(title=f"From the {source}", xlabel=short(subject.response(model)))
    axes[0].set_ylabel("Share of rows below")
    _pit(axes[-1], model.table("outliers")["pit"].to_numpy())
    caption = (
        f"The data (black) over data sets replicated{subject.under(model)} (blue). Last, how far "
        "the leave-one-out PIT values are from uniform: a calibrated model stays in the 95% band."
    )
    alt = "Cumulative distributions of real and replicated data, and the LOO-PIT curve."
    return gallery.add(figure, f"{model.name}-checks", caption, alt)


def _frame(panel: Axes, observed: np.ndarray, simulated: np.ndarray) -> None:
    """Heavy tails would squeeze the data into a sliver."""
    low, high = np.quantile(simulated, [0.05, 0.95])
    low, high = min(low, observed.min()), max(high, observed.max())
    if high > low:
        panel.set_xlim(low - 0.1 * (high - low), high + 0.1 * (high - low))


def _pit(panel: Axes, pit: np.ndarray) -> None:
    levels = np.linspace(0, 1, 201)
    band = 1.358 / (len(pit) ** 0.5 + 0.12 + 0.11 / len(pit) ** 0.5)  # Stephens (1970)
    panel.axhspan(-band, band, color=GREY, alpha=0.2, lw=0)
    panel.plot(
        levels, np.searchsorted(np.sort(pit), levels, "right") / len(pit) - levels, color=INK
    )
    panel.set(title="LOO-PIT", xlabel="PIT", ylabel="Excess share below")
