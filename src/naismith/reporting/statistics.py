"""What each predictive check measures, in words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Statistic:
    name: str
    advice: str = ""  # only where the check points to one remedy


STATISTICS = {
    "mean": Statistic("the mean"),
    "zeros": Statistic("the share of zeros"),
    "dispersion": Statistic("how much the response varies about the fit"),
    "calibration": Statistic("the totals among rows of like fit"),
    "category_shares": Statistic("the shares of the categories"),
    "proportional_odds": Statistic(
        "how alike the effects are from one level to the next",
        "set the family to categorical, to let effects differ by level.",
    ),
    "median": Statistic("the median"),
    "iqr": Statistic("the interquartile range"),
    "min": Statistic("the smallest value"),
    "max": Statistic("the largest value"),
    "residual_skew": Statistic("the skew of the scatter around the fit"),
    "residual_tails": Statistic("how often a row is far from the fit", "try heavy-tailed errors."),
    "spread_trend": Statistic("how the scatter grows with the fit"),
    "curvature": Statistic("how the rows bend around the fit"),
    "loo_pit": Statistic("how well left-out rows are predicted"),
}
