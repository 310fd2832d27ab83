"""R-hat, effective sizes and Monte Carlo errors from ArviZ, on arrays of chains by draws."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from naismith.arrays import Array

R_HAT_LIMIT = 1.01


@dataclass(frozen=True)
class Mixing:
    ess_bulk: float
    ess_tail: float
    r_hat: float

    @classmethod
    def of(cls, draws: Array) -> "Mixing":
        standard, _ = _standardised(draws)
        # ArviZ needs two chains for R-hat, so a lone chain is compared with its other half.
        halves = standard[:, : draws.shape[1] // 2 * 2].reshape(2, -1)
        with np.errstate(all="ignore"):
            return cls(
                float(array_stats.ess(standard, method="bulk")),
                float(array_stats.ess(standard, method="tail", prob=(0.05, 0.95))),
                float(array_stats.rhat(standard if len(draws) > 1 else halves)),
            )

    @property
    def ess(self) -> float:
        return min(self.ess_bulk, self.ess_tail)


def mcse(draws: Array, method: str = "mean", prob: float | None = None) -> float:
    if not np.ptp(draws):
        return 0.0
    standard, scale = _standardised(draws)
    with np.errstate(all="ignore"):
        return scale * float(array_stats.mcse(standard, method=method, prob=prob))


def summarise(named: Mapping[str, Array], interval: float) -> pd.DataFrame:
    rows = {name: _summary(draws, interval) for name, draws in named.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=SUMMARY_COLUMNS).rename_axis(
        "parameter"
    )


SUMMARY_COLUMNS = [
    *("mean", "sd", "min", "q25", "median", "q75", "max", "lower", "upper", "prob_positive"),
    *("mcse_mean", "ess_bulk", "ess_tail", "r_hat", "mcse_sd", "mcse_median", "mcse_interval"),
]


def _summary(draws: Array, interval: float) -> list[float]:
    ends = [(1 - interval) / 2, (1 + interval) / 2]
    quantiles = np.quantile(draws, [0, 0.25, 0.5, 0.75, 1, *ends]).tolist()
    positive = float(np.mean(draws > 0))
    if not np.ptp(draws):
        return [quantiles[0], 0.0, *quantiles, positive, 0.0, np.nan, np.nan, np.nan, 0.0, 0.0, 0.0]
    mixing = Mixing.of(draws)
    return [
        *(float(draws.mean()), float(draws.std(ddof=1)), *quantiles, positive),
        *(mcse(draws), mixing.ess_bulk, mixing.ess_tail, mixing.r_hat),
        *(mcse(draws, "sd"), mcse(draws, "median"), max(mcse(draws, "quantile", p) for p in ends)),
    ]


def _standardised(draws: Array) -> tuple[Array, float]:
    """ArviZ takes a range under 1e-15 for a constant, which would make results depend on units."""
    scale = float(np.ptp(draws)) or 1.0
    return (draws - draws.flat[0]) / scale, scale
