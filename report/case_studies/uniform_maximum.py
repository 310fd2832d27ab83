"""The bootstrap of uniform values, against what is known exactly."""

from typing import Any

import numpy as np
from scipy import stats

from naismith.reporting import numbers
from naismith.reporting.figures.canvas import BLUE, INK, Gallery, legend, panels
from naismith.reporting.markup import Markdown, table
from naismith.results import MissingResult, StudyResults

TRUTHS = {"max": 1.0, "mean": 0.5}
SAMPLES, RESAMPLES = 1000, 1000


def sample_size(study: StudyResults) -> int:
    is_uniform = list((study.record["simulated"] or {}).values()) == ["uniform(0, 1)"]
    if study.models or not is_uniform or set(TRUTHS) - set(study.table("bootstrap")["statistic"]):
        raise MissingResult("this is no longer the maximum and mean of uniform values")
    return study.record["used_rows"]


def repeat_share(n: int) -> float:
    return 1 - (1 - 1 / n) ** n


def coverage(n: int, interval: float, seed: int) -> dict[str, float]:
    """How often the percentile interval holds the truth, over fresh samples."""
    rng, hits = np.random.default_rng(seed), dict.fromkeys(TRUTHS, 0)
    for _ in range(SAMPLES):
        resamples = rng.choice(rng.random(n), (RESAMPLES, n))
        for name, truth in TRUTHS.items():
            lower, upper = np.quantile(
                getattr(np, name)(resamples, axis=1), [(1 - interval) / 2, (1 + interval) / 2]
            )
            hits[name] += lower <= truth <= upper
    return {name: count / SAMPLES for name, count in hits.items()}


def coverage_table(n: int, provenance: dict[str, Any]) -> Markdown:
    rows = (
        {
            "Statistic": name,
            "Population value": numbers.plain(TRUTHS[name]),
            "Coverage": f"{share:.1%}",
            "Its standard error": f"{np.sqrt(share * (1 - share) / SAMPLES):.1%}",
        }
        for name, share in coverage(n, provenance["interval"], provenance["seed"]).items()
    )
    level = numbers.percent(provenance["interval"])
    return table(
        rows, f"Coverage of the {level} percentile interval, over {SAMPLES:,} fresh samples."
    )


def distribution_figure(study: StudyResults, gallery: Gallery) -> Markdown:
    n, resamples = study.record["used_rows"], study.table("resamples")
    truths = {"max": stats.beta(n, 1), "mean": stats.norm(0.5, (12 * n) ** -0.5)}
    figure, axes = panels(2, height=2.2)
    for panel, (name, truth) in zip(axes, truths.items(), strict=True):
        values = resamples.loc[resamples["statistic"] == name, "value"]
        low, high = truth.ppf([0.001, 0.999])
        grid = np.linspace(min(low, values.quantile(0.005)), max(high, values.max()), 200)
        panel.hist(
            values,
            np.linspace(grid[0], grid[-1], 50),
            density=True,
            color=BLUE,
            alpha=0.5,
            label="bootstrap",
        )
        panel.plot(grid, truth.pdf(grid), color=INK, label="true")
        panel.set(xlabel=name, ylabel="Density")
    legend(figure, axes)
    caption = "Each bootstrap distribution, over the true one (for the mean, its Normal limit)."
    alt = (
        "The bootstrap of the maximum is a few spikes, though its true distribution is smooth. "
        "That of the mean has the true one’s shape."
    )
    return gallery.add(figure, "truth", caption, alt)
