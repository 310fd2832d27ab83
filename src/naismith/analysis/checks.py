"""Prior and posterior predictive checks, on statistics that exist under heavy tails."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from naismith.analysis.evidence import improper_priors
from naismith.analysis.loo import Loo
from naismith.arrays import Array, evenly
from naismith.errors import listed
from naismith.fitting.posterior import Posterior
from naismith.model.model import Model
from naismith.model.randomness import stream

COLUMNS = ["statistic", "observed", "lower", "upper", "p_value", "passes"]
CURVE_COLUMNS = ["source", "replicate", "level", "value"]
# A check fails when its two-sided p-value is under this; with nine checks, about 5% in all.
LEVEL = 0.005
_MOST_ROWS, _CELLS, _CURVES = 20_000, 10_000_000, 30
_TOO_VAGUE = 1e6  # times the response's spread


@dataclass(frozen=True)
class Checks:
    table: pd.DataFrame
    curves: pd.DataFrame  # quantile functions of the data and of some replicates
    skipped: str = ""  # the reason, if there is no check


def posterior_checks(posterior: Posterior, loo: Loo, interval: float) -> Checks:
    rng = stream(posterior.seed, "posterior check")
    model, rows = posterior.model, _some_rows(posterior.model, rng)
    states = rng.choice(posterior.run.pooled, _replicates(rows))
    data = _observed_and_replicated(model, states, rows, rng)
    fitted = loo.pointwise["fitted"].to_numpy()[rows]
    statistics = _response_statistics(data) | _residual_statistics(data - fitted, fitted)
    table = _table(statistics, interval)
    table.loc[len(table)] = _uniformity(loo.pointwise["pit"].to_numpy(), interval)
    return Checks(table, pd.concat([_curves("observed", data[:1]), _curves("posterior", data[1:])]))


def prior_checks(model: Model, seed: int, interval: float) -> Checks:
    nothing = pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=CURVE_COLUMNS)
    if improper := improper_priors(model):
        return Checks(*nothing, f"an improper prior cannot be simulated from ({listed(improper)})")
    rng = stream(seed, "prior check")
    rows = _some_rows(model, rng)
    with np.errstate(all="ignore"):
        data = _observed_and_replicated(model, model.prior_draws(_replicates(rows), rng), rows, rng)
        distance = np.median(np.abs(data[1:] - data[0]), axis=1)
    if not np.mean(distance < _TOO_VAGUE * (model.spread + np.abs(data[0]).mean())) > 0.9:
        return Checks(
            *nothing,
            "the priors are too vague to simulate, as over a tenth of the simulated data sets "
            "miss the real one by a million times its size",
        )
    data = data[np.isfinite(data).all(axis=1)]
    return Checks(_table(_response_statistics(data), interval), _curves("prior", data[1:]))


def _some_rows(model: Model, rng: np.random.Generator) -> Array:
    n = len(model.x)
    return np.arange(n) if n <= _MOST_ROWS else np.sort(rng.choice(n, _MOST_ROWS, replace=False))


def _replicates(rows: Array) -> int:
    return min(4000, _CELLS // len(rows))


def _observed_and_replicated(
    model: Model, states: Array, rows: Array, rng: np.random.Generator
) -> Array:
    replicated = model.family.simulate(rng, model.eta(states, rows), *model.hyper(states))
    return np.vstack([model.design.y[rows], replicated])


def _response_statistics(data: Array) -> dict[str, Array]:
    least, lower, median, upper, most = _quantiles(data, [0, 0.25, 0.5, 0.75, 1])
    return {"median": median, "iqr": upper - lower, "min": least, "max": most}


def _residual_statistics(residuals: Array, fitted: Array) -> dict[str, Array]:
    """Shapes and ratios only: replicates scatter more widely about the fit than its own data do."""
    if len(fitted) < 10:
        return {}
    least, low, median, high, most = _quantiles(residuals, [0, 0.1, 0.5, 0.9, 1])
    width = np.where(high > low, high - low, np.inf)
    statistics = {
        "residual_skew": (high + low - 2 * median) / width,
        "residual_tails": (most - least) / width,
    }
    order = np.argsort(fitted)
    if len(np.unique(fitted)) > 1:
        thirds = [residuals[:, part] for part in np.array_split(order, 3)]
        lows, centres, highs = np.stack([_quantiles(t, [0.1, 0.5, 0.9]) for t in thirds], axis=1)
        spreads = highs - lows
        statistics["spread_trend"] = (spreads[2] - spreads[0]) / np.fmax(
            spreads[2] + spreads[0], 1e-300
        )
        statistics["curvature"] = ((centres[0] + centres[2]) / 2 - centres[1]) / width
    return statistics


def _quantiles(data: Array, levels: list[float] | Array) -> Array:
    """Of each data set. A full sort is quicker than NumPy's selection of several quantiles."""
    ordered, places = np.sort(data, axis=1), np.asarray(levels) * (data.shape[1] - 1)
    below, above = ordered[:, np.floor(places).astype(int)], ordered[:, np.ceil(places).astype(int)]
    return (below + (places % 1) * (above - below)).T


def _table(statistics: dict[str, Array], interval: float) -> pd.DataFrame:
    """`p_value` is the share of replicates above the observed value, ties counting half."""
    rows = []
    for name, values in statistics.items():
        observed, replicated = values[0], values[1:]
        ends = np.quantile(replicated, [(1 - interval) / 2, (1 + interval) / 2])
        above, below = np.mean(replicated >= observed), np.mean(replicated <= observed)
        rows.append(
            (name, observed, *ends, (1 + above - below) / 2, 2 * min(above, below) >= LEVEL)
        )
    return pd.DataFrame(rows, columns=COLUMNS)


def _uniformity(pit: Array, interval: float) -> list[object]:
    """Kolmogorov and Smirnov's test that the leave-one-out PIT values are uniform."""
    test = stats.ks_1samp(pit, stats.uniform.cdf)
    ends = stats.kstwo.ppf([(1 - interval) / 2, (1 + interval) / 2], len(pit))
    return ["loo_pit", test.statistic, *ends, test.pvalue, test.pvalue >= LEVEL]


def _curves(source: str, data: Array) -> pd.DataFrame:
    levels = np.linspace(0, 1, min(data.shape[1], 101))
    values = _quantiles(evenly(data, _CURVES), levels).T
    replicate, place = np.indices(values.shape).reshape(2, -1)
    columns = source, replicate + 1, levels[place], values.ravel()
    return pd.DataFrame(dict(zip(CURVE_COLUMNS, columns, strict=True)))
