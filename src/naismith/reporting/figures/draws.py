"""The draws: marginal histograms, the joint scatter, and traces and ranks by seed."""

import math

import numpy as np
from matplotlib.axes import Axes

from naismith.arrays import Array, evenly
from naismith.fitting.diagnostics import R_HAT_LIMIT
from naismith.reporting import numbers
from naismith.reporting.figures.canvas import INK, Gallery, dots, legend, panels, series, short
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView, clearest, free_coefficients, shown_parameters
from naismith.results import ModelResults

_SCATTERED, _TRACED, _RANK_BINS, _MOST_TRACES, _MOST_CHAINS = 1500, 300, 20, 4, 6


def histograms(view: StudyView, model: ModelResults, gallery: Gallery) -> Markdown:
    if not (names := shown_parameters(model)):
        return Markdown("")
    samplers = [run["sampler"] for run in model.record["runs"]]
    figure, axes = panels(len(names), across=4, height=1.7)
    for panel, name in zip(axes, names, strict=True):
        edges = _edges(model.draws()[name])
        for index, sampler in enumerate(samplers):
            draws = model.draws(sampler)[name]
            density = np.histogram(draws, edges)[0] / draws.size / np.diff(edges)
            look = series(index) if index else {"color": series(0)["color"], "alpha": 0.5, "lw": 0}
            panel.stairs(density, edges, fill=not index, label=sampler, **look)
        panel.set(xlabel=short(view.parameter(model, name), 20), yticks=[])
        panel.spines["left"].set_visible(False)
    legend(figure, axes)
    caption = f"Posterior histograms{view.under(model)}, over the central 99.8% of the draws."
    if len(names) < len(model.record["free"]):
        caption += " Only the clearest coefficients are shown."
    alt = "Posterior histograms. " + "; ".join(
        f"{view.parameter(model, name)} is {numbers.quoted(model.parameter(name))}"
        for name in names
    )
    return gallery.add(figure, f"{model.name}-histograms", caption, f"{alt}.")


def _edges(draws: Array) -> Array:
    low, high = np.quantile(draws, [0.001, 0.999], method="nearest")
    if (draws == np.round(draws)).all() and high - low <= 200:
        return np.arange(low - 0.5, high + 1)
    return np.linspace(low, high, 41) if high > low else np.array([low - 0.5, high + 0.5])


def joint(view: StudyView, gallery: Gallery) -> Markdown:
    """The two clearest coefficients of the leading model, in every run that has both."""
    if (leading := view.leading) is None or len(leading.record["free"]) < 2:
        return Markdown("")
    slopes = [name for name in free_coefficients(leading) if name != "Intercept"]
    x, y = clearest(leading, slopes, 2) if len(slopes) > 1 else leading.record["free"][:2]
    runs = [
        (model, run["sampler"])
        for model in view.study.passed
        for run in model.record["runs"]
        if {x, y} <= set(model.record["free"]) and model in view.like(leading)
    ][:6]
    figure, axes = panels(len(runs), height=2.2, sharex=True, sharey=True)
    for panel, (model, sampler) in zip(axes, runs, strict=True):
        draws = model.draws(sampler)
        dots(panel, evenly(draws[x].ravel(), _SCATTERED), evenly(draws[y].ravel(), _SCATTERED))
        panel.set(title=short(f"{model.name}, {sampler}"), xlabel=short(view.parameter(model, x)))
    axes[0].set_ylabel(short(view.parameter(leading, y), 28))
    pair = f"{view.parameter(leading, x)} and {view.parameter(leading, y)}"
    caption = f"The joint posterior of the parameters for {pair}: up to {_SCATTERED:,} draws a run."
    correlation = np.corrcoef([leading.draws()[name].ravel() for name in (x, y)])[0, 1]
    alt = f"The draws for {pair} have a correlation of {numbers.fixed(correlation, 2)}"
    return gallery.add(figure, "joint", caption, f"{alt}{view.under(leading)}.")


def traces(view: StudyView, model: ModelResults, run: dict, gallery: Gallery) -> Markdown:
    if run["method"] == "exact":  # independent draws have no path to trace
        return Markdown("")
    mixing = run["mixing"]
    slowest = sorted(mixing, key=lambda name: mixing[name]["ess"] or 0)[:_MOST_TRACES]
    if not (names := [name for name in mixing if name in slowest]):
        return Markdown("")
    figure, axes = panels(2 * len(names), across=max(2, len(names)), height=1.5)
    for name, above, below in zip(names, axes, axes[len(names) :], strict=False):
        _trace_and_ranks(above, below, model.draws(run["sampler"])[name], run["seeds"])
        above.set_title(short(view.parameter(model, name), 20))
    legend(figure, axes)
    caption = (
        f"Thinned traces, and histograms of each chain’s ranks, for {run['sampler']}"
        f"{view.under(model)}. Chains that agree have flat ranks."
    )
    if len(names) < len(mixing):
        caption += f" These are the {len(names)} parameters that mix most slowly."
    worst = max(own["r_hat"] or math.inf for own in mixing.values())
    alt = (
        f"Traces and ranks of {numbers.counted(len(run['seeds']), 'chain')}, which "
        f"{'agree' if worst < R_HAT_LIMIT else 'disagree'}: the worst R-hat is "
        f"{numbers.fixed(worst, 3)}."
    )
    return gallery.add(figure, f"{model.name}-{run['sampler']}-traces", caption, alt)


def _trace_and_ranks(above: Axes, below: Axes, draws: Array, seeds: list[int]) -> None:
    steps = evenly(np.arange(draws.shape[1]), _TRACED)
    # A fixed shuffle breaks ties, which would otherwise give the first chain the lowest ranks.
    order = np.lexsort([np.random.default_rng(0).random(draws.size), draws.ravel()])
    bins = (order.argsort() * _RANK_BINS // draws.size).reshape(draws.shape)
    for chain, seed in enumerate(seeds[:_MOST_CHAINS]):
        above.plot(steps, draws[chain, steps], lw=0.5, alpha=0.8, color=series(chain)["color"])
        heights = np.bincount(bins[chain], minlength=_RANK_BINS) * _RANK_BINS / draws.shape[1]
        edges = np.linspace(0, 1, _RANK_BINS + 1)
        below.stairs(heights, edges, baseline=None, label=f"seed {seed}", **series(chain))
    above.set_xlabel("Draw")
    above.locator_params(axis="x", nbins=3)
    below.set(xlabel="Rank", xticks=[0, 0.5, 1], ylim=(0, max(2, below.get_ylim()[1])))


def resamples(view: StudyView, gallery: Gallery) -> Markdown:
    rows, found = view.study.table("bootstrap"), view.study.table("resamples")
    figure, axes = panels(len(rows))
    for panel, row in zip(axes, rows.itertuples(), strict=True):
        panel.hist(found.loc[found["statistic"] == row.statistic, "value"], 40, alpha=0.5)
        panel.axvline(row.estimate, color=INK, linestyle="--", lw=0.8)
        panel.set(xlabel=short(row.statistic), ylabel="Resamples")
    caption = "The bootstrap distribution of each statistic. The dashed line is the sample’s own."
    alt = " ".join(
        f"Resamples of the {row.statistic} spread by {numbers.plain(row.se, 2)} about "
        f"{numbers.plain(row.estimate)}, and {row.share_at_estimate:.0%} equal it."
        for row in rows.itertuples()
    )
    return gallery.add(figure, "bootstrap", caption, alt)
