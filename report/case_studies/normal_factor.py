"""The Bayes factor for a Normal mean: the pipeline's exact value beside the approximation."""

import math
from dataclasses import dataclass

from naismith.reporting import numbers
from naismith.reporting.markup import Markdown, table
from naismith.results import MissingResult, StudyResults

PRIOR_SDS = 10, 100


@dataclass(frozen=True)
class Point:
    prior_sd: float
    mean: float
    sd: float
    exact: float
    approximate: float


def approximate_factor(n: int, gap: float, sigma: float, prior_sd: float) -> float:
    """`gap` is the sample mean less the point model's mean."""
    return math.sqrt(n) * prior_sd / sigma * math.exp(-n * gap**2 / (2 * sigma**2))


def posterior(n: int, gap: float, sigma: float, prior_sd: float) -> tuple[float, float]:
    """The posterior mean, less the prior's, and the posterior sd."""
    variance = 1 / (1 / prior_sd**2 + n / sigma**2)
    return variance * n * gap / sigma**2, math.sqrt(variance)


def grid_points(study: StudyResults) -> list[Point]:
    centre, sigma = (
        study.model("point").parameter(name)["mean"] for name in ("Intercept", "sigma")
    )
    study.model("free").prior("sigma", "fixed")
    factors = study.table("bayes_factors").query("setting == 'intercept.sd' and model == 'point'")
    factors = factors.set_index("value")["log_bayes_factor"]
    if study.model("free").prior("Intercept", "normal")[0] != centre or set(PRIOR_SDS) - set(
        factors.index
    ):
        raise MissingResult("the free model's prior, or its grid, has changed")
    data = study.record["used_rows"], study.record["columns"]["y"]["mean"] - centre, sigma
    points = []
    for prior_sd in PRIOR_SDS:
        shift, sd = posterior(*data, prior_sd)
        exact, approximate = math.exp(factors[prior_sd]), approximate_factor(*data, prior_sd)
        points.append(Point(prior_sd, centre + shift, sd, exact, approximate))
    return points


def factors_table(points: list[Point]) -> Markdown:
    rows = (
        {
            "σ₀": numbers.plain(point.prior_sd),
            "Posterior mean": numbers.fixed(point.mean, 4),
            "Posterior SD": numbers.fixed(point.sd, 4),
            "B₁₂, exact": numbers.plain(point.exact, 5),
            "B₁₂, approximate": numbers.plain(point.approximate, 5),
            "P(point)": numbers.fixed(point.exact / (1 + point.exact), 4),
            "P(free)": numbers.fixed(1 / (1 + point.exact), 4),
        }
        for point in points
    )
    return table(rows, "The free model’s posterior, and the two models’ standing at even odds.")
