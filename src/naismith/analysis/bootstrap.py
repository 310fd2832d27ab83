"""Bootstrap a statistic of one column."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from naismith.arrays import BLOCK_CELLS, Array
from naismith.config.bootstrap import Bootstrap, quantile_level
from naismith.data.design import Design
from naismith.errors import InputError
from naismith.model.randomness import stream

COLUMNS = [
    "statistic",
    "estimate",
    "se",
    "lower",
    "upper",
    "share_at_estimate",
    "share_at_extreme",
    "method",
]
RESAMPLE_COLUMNS = ["statistic", "value"]
# With more of the resamples than this on the least or greatest value, the interval is withheld.
MOST_AT_EXTREME = 0.1
# BCa's jackknife costs the square of the rows, and its correction fades as they grow.
MOST_BCA_ROWS, MAX_WORK = 20_000, 2e10
_KEPT = 10_000
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "median": np.median,
    "sd": partial(np.std, ddof=1),
    "min": np.min,
    "max": np.max,
}


def refuse_unsuited(design: Design, settings: Bootstrap) -> None:
    rows = len(design.y)
    if design.response.outcomes:
        raise InputError(f"bootstrap: column {settings.column!r} must hold numbers")
    if rows < 3:
        raise InputError(f"bootstrap: {rows} rows are too few to resample")
    if rows * settings.resamples > MAX_WORK:
        raise InputError(f"bootstrap: rows times resamples is over the limit of {MAX_WORK:,.0f}")


def bootstrap(
    values: Array, settings: Bootstrap, seed: int, interval: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summary of each statistic, and its first resampled values."""
    rows, resamples = [], []
    for name in settings.statistics:
        function = _FUNCTIONS.get(name) or partial(np.quantile, q=quantile_level(name))
        options = {
            "confidence_level": interval,
            "batch": max(1, BLOCK_CELLS // len(values)),
            "vectorized": True,
        }
        method = "BCa" if len(values) <= MOST_BCA_ROWS else "percentile"
        with warnings.catch_warnings(action="ignore"):
            result = stats.bootstrap(
                (values,),
                function,
                n_resamples=settings.resamples,
                method=method,
                rng=stream(seed, name),
                **options,
            )
            if np.isnan(result.confidence_interval).any():  # ties leave the jackknife constant
                method = "percentile"
                result = stats.bootstrap(
                    (values,),
                    function,
                    n_resamples=0,
                    method=method,
                    bootstrap_result=result,
                    **options,
                )
        estimate, found = function(values), result.bootstrap_distribution
        tolerance = 1e-12 * np.abs(values).max()
        at_estimate, *at_ends = (
            np.mean(np.abs(found - v) <= tolerance) for v in (estimate, found.min(), found.max())
        )
        ends = result.confidence_interval
        if max(at_ends) > MOST_AT_EXTREME or ends[0] == ends[1]:
            ends, method = (np.nan, np.nan), "withheld"
        rows.append(
            (name, estimate, result.standard_error, *ends, at_estimate, max(at_ends), method)
        )
        resamples += [(name, value) for value in found[:_KEPT]]
    return pd.DataFrame(rows, columns=COLUMNS), pd.DataFrame(resamples, columns=RESAMPLE_COLUMNS)
