"""What each predictive check measures, in words, and what to try when it fails."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Statistic:
    name: str
    advice: str = ""


_TRANSFORM = "Another transformation of the response may fit better."
_CURVE = "A squared term or a spline may help."

STATISTICS = {
    "mean": Statistic("the mean"),
    "zeros": Statistic("the share of zeros"),
    "dispersion": Statistic("the dispersion"),
    "calibration": Statistic("the totals among rows of like fit", _CURVE),
    "median": Statistic("the median"),
    "iqr": Statistic("the interquartile range"),
    "min": Statistic("the smallest value"),
    "max": Statistic("the largest value"),
    "residual_skew": Statistic("the residuals’ skew", _TRANSFORM),
    "residual_tails": Statistic("the weight of the residuals’ tails"),
    "spread_trend": Statistic("the trend in the residuals’ spread", _TRANSFORM),
    "curvature": Statistic("the residuals’ curvature", _CURVE),
    "loo_pit": Statistic("the spread of left-out rows (LOO-PIT)"),
}
