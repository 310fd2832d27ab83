"""R-hat, effective sizes and Monte Carlo errors from ArviZ, on arrays of chains by draws."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats

from naismith.arrays import Array, blocks

R_HAT_LIMIT = 1.01
_FALSE_FAILURES, _SUSPECTS = 1e-4, 10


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


def worst_r_hat(values: Array) -> tuple[int, float]:
    """The place and R-hat of the worst of many values, which are chains by draws by values.

    Ranking them all would be slow, so the gaps between half-chains' means pick the suspects.
    """
    half, gaps = values.shape[1] // 2, np.zeros(values.shape[2])
    for part in blocks(len(gaps), values[..., 0].size):
        halves = values[:, : 2 * half, part].reshape(2 * len(values), half, -1)
        total = halves.var(axis=(0, 1))
        gaps[part] = halves.mean(axis=1).var(axis=0) / np.where(total > 0, total, np.inf)
    suspects = [int(j) for j in np.argsort(gaps)[-_SUSPECTS:] if gaps[j]]
    found = {j: Mixing.of(values[..., j]).r_hat for j in suspects}
    return max(found.items(), key=lambda pair: pair[1], default=(0, 1.0))


def r_hat_limit(chains: int, draws: int, values: int) -> float:
    """What the worst of many values stays under, but for chance, if each meets R_HAT_LIMIT.

    R-hat² - 1 is about an F ratio over a half-chain's effective size. Few draws add more noise.
    """
    halves, half = 2 * chains, draws // 2
    ratio = stats.f.isf(_FALSE_FAILURES / values, halves - 1, halves * (half - 1))
    return float(np.sqrt(1 + ratio * (R_HAT_LIMIT**2 - 1 + 1 / half)))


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
