"""Maps of sites, prediction grids and areas, in colours that are safe for all readers."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from naismith.arrays import Array, evenly
from naismith.reporting import numbers
from naismith.reporting.figures.canvas import BLUE, Gallery, dots, panels, short
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_MOST_DOTS, _MOST_CELLS, _MOST_VECTOR_AREAS = 30_000, 1_000_000, 500


def span(values: pd.Series | Array) -> str:
    """From the least to the greatest, for a figure's alternative text."""
    return " to ".join(
        numbers.plain(end) for end in pd.Series(values, dtype=float).quantile([0, 1])
    )


def field(
    view: StudyView,
    term: dict[str, Any],
    panel: Axes,
    rows: pd.DataFrame,
    column: str,
    title: str,
    is_signed: bool = False,
) -> None:
    """Cells where the rows form a grid, and dots otherwise. A third coordinate is looked along."""
    x, labels = (
        rows["coordinate_1"].to_numpy(),
        [short(view.axis(name)) for name in term["columns"]],
    )
    if len(labels) == 1:
        kept = evenly(x.argsort(), _MOST_DOTS)
        dots(panel, x[kept], rows[column].to_numpy()[kept], BLUE)
        panel.set(xlabel=labels[0], ylabel=short(title))
        return
    y, values = rows["coordinate_2"].to_numpy(), rows[column].to_numpy()
    if term["is_global"]:
        x = _across_the_antimeridian(panel, x)
    look: dict[str, Any] = (
        {"cmap": "RdBu_r", "norm": CenteredNorm()} if is_signed else {"cmap": "viridis"}
    )
    xs, ys = np.unique(x), np.unique(y)
    if min(len(xs), len(ys)) > 1 and len(xs) * len(ys) < min(6 * len(x), _MOST_CELLS):
        cells = np.full((len(ys), len(xs)), np.nan)
        cells[ys.searchsorted(y), xs.searchsorted(x)] = values
        drawn: Any = panel.pcolormesh(xs, ys, cells, rasterized=True, **look)
    else:
        kept = evenly(np.lexsort([y, x]), _MOST_DOTS)  # what overlaps must not show the rows' order
        look |= {
            "s": np.clip(3000 / len(kept), 0.6, 22),
            "lw": 0.3 * (len(kept) < 1000),
            "edgecolors": "#555555",
        }
        drawn = panel.scatter(x[kept], y[kept], c=values[kept], rasterized=True, **look)
    panel.set_aspect(_aspect(y) if term["is_global"] else 1, adjustable="datalim")
    panel.locator_params(nbins=3)
    panel.set(xlabel=labels[0], ylabel=labels[1], title=short(title, 40))
    panel.figure.colorbar(drawn, ax=panel, shrink=0.8)


def predictions(view: StudyView, model: ModelResults, gallery: Gallery) -> Markdown:
    term = next((term for term in model.record["terms"] if term["kind"] == "sites"), None)
    if term is None or len(rows := model.table("predictions")) < 20:
        return Markdown("")
    record = model.record
    is_binary = record["is_discrete"] and not (record["has_exposure"] or record["has_trials"])
    name = view.expectation(model) if is_binary else view.response(model)
    figure, (left, right) = panels(2, height=3.2)
    field(view, term, left, rows, "mean", f"Mean of {name}")
    field(view, term, right, rows, "sd", "Its standard deviation")
    caption = (
        f"The predicted {name}{view.under(model)} at the new sites, and its posterior standard "
        "deviation, which carries the uncertainty of every parameter."
    )
    alt = f"The predictions run from {span(rows['mean'])}, with sds from {span(rows['sd'])}."
    return gallery.add(figure, f"{model.name}-predictions", caption, alt)


def choropleths(
    view: StudyView,
    model: ModelResults,
    term: dict[str, Any],
    values: pd.DataFrame,
    gallery: Gallery,
    name: str,
) -> Markdown:
    owner = np.repeat(np.arange(len(values)), [len(view.outlines[a]) for a in values["category"]])
    rings = [ring for area in values["category"] for ring in view.outlines[area]]
    corners = np.vstack(rings)
    aspect = 1.0
    if (np.abs(corners) <= [180, 90]).all():
        rings, aspect = _rings_together(rings), _aspect(corners[:, 1])
        corners = np.vstack(rings)
    shape = aspect * np.ptp(corners[:, 1]) / np.ptp(corners[:, 0])
    figure, (first, second) = panels(
        2, 1 if shape < 0.6 else 2, height=max(1.4, 5 * shape) if shape < 0.6 else 3
    )
    effect, title, norm = values["mean"].to_numpy(), "Effect", CenteredNorm()
    null, reach = 0, np.exp(np.abs(effect).max())
    if ratio := "" if term["submodel"] else model.record["ratio"]:
        title = "Relative risk" if ratio == "rate" else f"{ratio.capitalize()} ratio"
        effect, null = np.exp(effect), 1
    scales: list[tuple[Axes, Array, str, Normalize]] = [
        (first, effect, title, LogNorm(1 / reach, reach) if ratio else norm),
        (
            second,
            values["prob_positive"].to_numpy(),
            f"Probability that it exceeds {null}",
            Normalize(0, 1),
        ),
    ]
    # Larger rings go first, so that an enclave is not painted over.
    order = np.argsort([-np.ptp(ring, axis=0).prod() for ring in rings])
    for panel, shades, heading, scale in scales:
        many = len(rings) > _MOST_VECTOR_AREAS
        look: dict[str, Any] = {
            "cmap": "RdBu_r",
            "norm": scale,
            "edgecolors": "#777777",
            "rasterized": many,
        }
        drawn = PolyCollection(
            [rings[k] for k in order],
            array=shades[owner[order]],
            linewidths=0.2 * (not many),
            **look,
        )
        panel.add_collection(drawn)
        panel.autoscale_view()
        panel.set(title=heading, aspect=aspect)
        panel.set_axis_off()
        bar = figure.colorbar(drawn, ax=panel, shrink=0.8)
        if isinstance(scale, LogNorm):
            ticks = reach ** np.linspace(-0.9, 0.9, 5)
            bar.set_ticks(list(ticks), labels=[numbers.plain(tick, 2) for tick in ticks])
            bar.minorticks_off()
    caption = (
        f"Each area’s {title.lower()}{view.under(model)}, against the level that the other "
        f"terms give it, and the probability that it exceeds {null}."
    )
    low, high = values["category"].iloc[[effect.argmin(), effect.argmax()]]
    alt = f"The {title.lower()} runs from {span(effect)}: lowest in {low}, highest in {high}."
    return gallery.add(figure, name, caption, alt)


def _together(longitudes: Array) -> Array:
    """Cut the globe at the widest gap, so that places either side of the date line are adjacent."""
    ordered = np.unique(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    west = ordered[gaps.round(6).argmax()]  # of equal gaps, the one that moves nothing
    return np.where(longitudes < west, longitudes + 360, longitudes)


def _across_the_antimeridian(panel: Axes, longitudes: Array) -> Array:
    """The ticks keep the data's own range: -180 to 180, or 0 to 360."""
    joined, least = _together(longitudes), -180 if longitudes.min() < 0 else 0
    if (joined != longitudes).any():
        panel.xaxis.set_major_formatter(
            lambda x, _: f"{x - 360 * (x > least + 360):.8g}".replace("-", "−")
        )
    return joined


def _rings_together(rings: list[Array]) -> list[Array]:
    """Unless the cut would run through an area, as on a map of the whole world."""
    corners = np.vstack(rings)
    joined = np.column_stack([_together(corners[:, 0]), corners[:, 1]])
    moved = np.split(joined, np.cumsum([len(ring) for ring in rings])[:-1])
    return rings if any(np.ptp(ring[:, 0]) > 180 for ring in moved) else moved


def _aspect(latitudes: Array) -> float:
    return 1 / max(0.1, math.cos(math.radians(float(np.mean(latitudes)))))
