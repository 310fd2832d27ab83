"""Check every extra sampler against the first."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special, stats

from naismith.arrays import Array
from naismith.fitting.chains import Run
from naismith.fitting.diagnostics import Mixing, mcse
from naismith.model.model import Model

# The chance that samplers which are all correct are said to disagree, over all comparisons.
FALSE_ALARM = 1e-4
COLUMNS = [
    *("sampler", "parameter", "mean", "sd", "mcse_mean", "ess_bulk", "agrees", "z", "z_limit"),
    *("min", "q25", "median", "q75", "max"),
]


def agreement(model: Model, runs: Sequence[Run]) -> pd.DataFrame:
    """`z` is the larger gap, in location or in spread, over its Monte Carlo error."""
    named = {run.sampler: model.named(run.states) for run in runs if run.states.size}
    first = named.get(runs[0].sampler, {})
    comparisons = 2 * max(1, len(model.free)) * max(1, len(runs) - 1)
    limit = float(-special.ndtri(FALSE_ALARM / comparisons / 2))
    rows = []
    for sampler, quantities in named.items():
        for name, draws in quantities.items():
            z = 0.0 if quantities is first else _gap(first[name], draws)
            ess = Mixing.of(draws).ess_bulk if np.ptp(draws) else np.nan
            moments = draws.mean(), draws.std(ddof=1), mcse(draws)
            quartiles = np.quantile(draws, [0, 0.25, 0.5, 0.75, 1])
            rows.append((sampler, name, *moments, ess, z <= limit, z, limit, *quartiles))
    return pd.DataFrame(rows, columns=COLUMNS)


def _gap(one: Array, other: Array) -> float:
    """On Normal scores of the pooled ranks, whose errors hold even where a mean does not exist."""
    ranks = stats.rankdata(np.concatenate([one.ravel(), other.ravel()]))
    scores = special.ndtri((ranks - 0.5) / len(ranks))
    a, b = scores[: one.size].reshape(one.shape), scores[one.size :].reshape(other.shape)
    gaps = [
        abs(a.mean() - b.mean()) / (np.hypot(mcse(a), mcse(b)) or 1e-12)
        for a, b in ((a, b), (np.abs(a), np.abs(b)))
    ]
    return float(max(gaps)) if np.ptp(ranks) else 0.0
