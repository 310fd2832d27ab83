"""The Bayes factor for a Poisson rate of 1 against a Gamma(1, 1) prior, over n and S."""

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from scipy import special

from naismith.arrays import Array
from naismith.reporting.figures.canvas import INK, Gallery, panels
from naismith.reporting.markup import Markdown
from naismith.results import MissingResult, StudyResults


def log_factor(n: Array, total: Array) -> Array:
    return (total + 1) * np.log(n + 1) - n - special.gammaln(total + 1)


def probability(log_factor: float) -> float:
    return float(special.expit(log_factor))


def observed(study: StudyResults) -> tuple[int, int, float]:
    """n, S, and the log Bayes factor that the pipeline found."""
    priors = (
        study.model("point").prior("Intercept", "fixed"),
        study.model("free").prior("Intercept", "gamma"),
    )
    if priors != ([1], [1, 1]) or study.model("point").record["priors"][0]["key"] != "rate":
        raise MissingResult("the priors are no longer those of the formula")
    counts = study.model("point").table("outliers")["observed"]
    evidence = study.table("comparison").set_index("model")["log_evidence"]
    return len(counts), int(counts.sum()), evidence["point"] - evidence["free"]


def map_figure(n: int, total: int, gallery: Gallery) -> Markdown:
    sizes, totals = np.arange(1, 41), np.arange(61)
    powers = log_factor(sizes, totals[:, None]) / np.log(10)
    figure, (panel,) = panels(1, height=2.8)
    drawn = panel.pcolormesh(
        sizes, totals, powers, cmap="RdBu", norm=TwoSlopeNorm(0, -8, 1), rasterized=True
    )
    panel.contour(sizes, totals, powers, [0], colors=INK, linewidths=0.8)
    panel.plot(n, total, "o", color="white", markeredgecolor=INK, markersize=6, clip_on=False)
    panel.set(xlabel="Number of counts n", ylabel="Their total S")
    figure.colorbar(drawn, ax=panel, label="log₁₀ B₁₂", extend="min", ticks=[-8, -4, 0, 0.5, 1])
    caption = (
        "The Bayes factor for a rate of 1. It is above 1 between the lines. The dot is this study."
    )
    alt = "A rate of 1 is favoured only in a wedge where the total is near the number of counts."
    return gallery.add(figure, "factor-map", caption, alt)
