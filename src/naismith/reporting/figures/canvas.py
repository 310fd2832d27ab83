"""The one style that all figures share, and saving them."""

import math
import warnings
from collections import deque
from dataclasses import dataclass, field
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from pathlib import Path
from textwrap import shorten
from typing import Any
from urllib.parse import quote

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from naismith.arrays import Array
from naismith.model.randomness import stream
from naismith.reporting.markup import Markdown, image, one_line

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
BLUE, VERMILION = COLOURS[:2]
GREY, INK = "#999999", "#222222"
LINES = ["-", "--", "-.", ":"]
MARKERS = "osD^vP"
WIDTH = 6.5  # inches: the width of the page's text
_DIGIT = 5.1  # points: the width of one in a tick label
_FONTS = ["DejaVu Sans", "Verdana", "sans-serif"]

mpl.rcParams.update(
    {
        "font.size": 8,
        "font.sans-serif": _FONTS[:2],
        "axes.titlesize": 8.5,
        "axes.titley": 1.0,  # or each drawing would measure the whole panel to place its title
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#555555",
        "axes.linewidth": 0.6,
        "axes.formatter.limits": (-4, 6),
        "axes.prop_cycle": cycler(color=COLOURS),
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "savefig.dpi": 200,
        "svg.fonttype": "none",  # text stays text, so the reader's fonts cover any script
        "svg.hashsalt": "naismith",
        "text.parse_math": False,
    }
)


@dataclass(frozen=True)
class Gallery:
    """Saves each figure as SVG and PNG into `folder`, which the report finds at figures/STUDY."""

    folder: Path
    study: str
    helpers: int = 0  # processes that save figures while the next is drawn
    _saving: deque[BaseProcess] = field(default_factory=deque)

    def add(self, figure: Figure, name: str, caption: str, alt: str) -> Markdown:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{name}.svg"
        # The first is saved here, so that each helper starts with the fonts already loaded.
        if self.helpers and any(self.folder.glob("*.png")):
            self.wait(self.helpers - 1)
            self._saving.append(get_context("fork").Process(target=_save, args=(figure, path)))
            self._saving[-1].start()
        else:
            _save(figure, path)
        return image(quote(f"figures/{self.study}/{name}.svg"), caption, alt)

    def wait(self, unfinished: int = 0) -> None:
        while len(self._saving) > unfinished:
            (process := self._saving.popleft()).join()
            if process.exitcode:
                raise OSError(f"a figure could not be saved in {self.folder}")


def _save(figure: Figure, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG uses the reader's fonts
        FigureCanvasSVG(figure)
        if engine := figure.get_layout_engine():  # left on, it would draw everything twice
            for panel in figure.axes:
                _pin_empty_labels(panel)
            engine.execute(figure)
            for panel in figure.axes:
                _thin_ticks(panel)
            figure.set_layout_engine(None)
        figure.savefig(path.with_suffix(".png"), pil_kwargs={"compress_level": 2})
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _pin_empty_labels(panel: Axes) -> None:
    """Or each drawing would measure every tick, to make room for nothing."""
    for axis in (panel.xaxis, panel.yaxis):
        if not axis.label.get_text():
            axis.set_label_coords(0, 0)


def _thin_ticks(panel: Axes) -> None:
    """Until long numbers along the bottom stand apart."""
    (low, high), locator = panel.get_xlim(), panel.xaxis.get_major_locator()
    if not isinstance(locator, MaxNLocator):
        return
    if len(ticks := [tick for tick in locator() if low <= tick <= high]) > 2:
        room = 72 * panel.bbox.width / panel.figure.dpi * (ticks[1] - ticks[0]) / (high - low)
        digits = max(map(len, panel.xaxis.get_major_formatter().format_ticks(ticks)))
        if (stride := math.ceil((_DIGIT * digits + 2) / room)) > 1:
            panel.set_xticks(ticks[:: min(stride, len(ticks) - 1)])


def panels(
    count: int, across: int = 3, height: float = 1.9, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """At most `across` to a row, and rows as even as they can be."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure = Figure(
        figsize=(WIDTH if count > 1 else 0.6 * WIDTH, height * rows), layout="constrained"
    )
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    for panel in axes:
        panel.locator_params(nbins=5)
    return figure, axes[:count]


def legend(figure: Figure, axes: list[Axes]) -> None:
    """One for the whole figure, above it, if there is more than one thing to tell apart."""
    entries: dict[str, Any] = {}
    for panel in axes:
        handles, labels = panel.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if len(entries) > 1:
        figure.legend(
            entries.values(), entries, loc="outside upper center", ncols=min(5, len(entries))
        )


def series(index: int) -> dict[str, Any]:
    """Colour never carries a difference alone."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": LINES[index % len(LINES)]}


def short(text: object, width: int = 34) -> str:
    """A label that fits. The space in front stops matplotlib from hiding one that starts with _."""
    line = one_line(text)
    fitted = shorten(line, width, placeholder="…")
    fitted = line[: width - 1] + "…" if fitted == "…" else fitted
    return f" {fitted}" if fitted.startswith("_") else fitted


def dots(panel: Axes, x: Any, y: Any, colour: str = BLUE, **style: Any) -> None:
    """Always as pixels: a vector drawing would hold each row's exact values, in order."""
    many, order = len(x) > 300, np.lexsort([y, x])
    look: dict[str, Any] = {
        "marker": "o",
        "markersize": 1.8 if many else 3.5,
        "alpha": 0.3 if many else 0.7,
    }
    x, y = np.asarray(x)[order], np.asarray(y)[order]
    panel.plot(x, y, linestyle="", color=colour, markeredgewidth=0, rasterized=True, **look | style)


def uniformity(panel: Axes, values: Array, with_band: bool = True, **style: Any) -> None:
    """The ECDF less the uniform one, in Kolmogorov's simultaneous 95% band."""
    levels, root = np.linspace(0, 1, 201), len(values) ** 0.5
    if with_band:
        band = 1.358 / (root + 0.12 + 0.11 / root)  # Stephens (1970)
        panel.axhspan(-band, band, color=GREY, alpha=0.2, lw=0)
    panel.plot(levels, np.sort(values).searchsorted(levels, "right") / root**2 - levels, **style)


def jittered(places: Array, name: str) -> Array:
    """By column, so that two jittered axes do not line up."""
    return places + stream(0, name).uniform(-0.15, 0.15, len(places))


def name_dates(axis: Axis) -> None:
    """For values in days since 1970-01-01, which is how matplotlib counts too."""
    locator = AutoDateLocator(minticks=2, maxticks=5)
    axis.set_major_locator(locator)
    axis.set_major_formatter(ConciseDateFormatter(locator))


def name_levels(panel: Axes, levels: list[str]) -> None:
    crowded = sum(map(len, levels)) > 22
    style: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    )
    panel.set_xticks(range(len(levels)), [short(level, 14) for level in levels], **style)
