"""What each predictive check measures, in words, and what to try when it fails."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Statistic:
    name: str
    advice: str = ""  # follows "try"


TRANSFORM = "a transformation of the response, such as its log"
CURVE = "a curve, s(x), for a numeric predictor x"

STATISTICS = {
    "mean": Statistic("the mean"),
    "zeros": Statistic("the share of zeros", "a zero-inflated or hurdle family"),
    "dispersion": Statistic("how much the counts vary"),
    "calibration": Statistic("the totals among rows of like fit", CURVE),
    "category_shares": Statistic("the shares of the categories"),
    "proportional_odds": Statistic(
        "how alike the effects are from one level to the next",
        "the categorical family, which lets effects differ between levels",
    ),
    "median": Statistic("the median"),
    "iqr": Statistic("the interquartile range"),
    "min": Statistic("the smallest value"),
    "max": Statistic("the largest value"),
    "residual_skew": Statistic("the skew of the scatter around the fit", TRANSFORM),
    "residual_tails": Statistic("how often a row is far from the fit", "heavy-tailed errors"),
    "spread_trend": Statistic("how the scatter grows with the fit", TRANSFORM),
    "curvature": Statistic("how the rows bend around the fit", CURVE),
    "loo_pit": Statistic("how well left-out rows are predicted"),
}
