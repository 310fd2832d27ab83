"""Prior and posterior predictive checks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from naismith.analysis.evidence import improper_priors
from naismith.analysis.loo import Loo
from naismith.analysis.overfitting import deflated
from naismith.analysis.statistics import STATISTICS, DataSets, bins_of, quantiles
from naismith.arrays import Array, evenly
from naismith.data.design import Response
from naismith.errors import listed
from naismith.fitting.approximations import Approximations
from naismith.fitting.engines import draw_work
from naismith.fitting.posterior import Posterior
from naismith.model.families.discrete import Discrete
from naismith.model.model import Model
from naismith.model.randomness import stream

COLUMNS = ["statistic", "observed", "lower", "upper", "p_value", "passes"]
CURVE_COLUMNS = ["curve", "source", "replicate", "level", "value"]
# A check fails when its two-sided p-value is under this; with nine checks, about 5% in all.
LEVEL = 0.005
CHECKED_ROWS = 20_000  # a random sample stands in for more
_CELLS, _CURVES, _LEAST_RESIDUALS, _COUNT_BINS = 10_000_000, 30, 10, 30
_ROWS_EACH = 10  # for each coefficient
_TOO_VAGUE = 1e6  # times the response's spread
_VAGUENESS = (
    "the priors are too vague to simulate, as over a tenth of the simulated data sets "
    "miss the real one by a million times its size"
)
_PRIOR_WORK = 3e10


@dataclass(frozen=True)
class Checks:
    table: pd.DataFrame
    curves: pd.DataFrame  # of the data and of some replicates, for plots
    skipped: str = ""  # the reason, if there is no check


def posterior_checks(posterior: Posterior, loo: Loo, interval: float) -> Checks:
    rng = stream(posterior.seed, "posterior check")
    model, rows = posterior.model, _some_rows(posterior.approximations)
    pool, known = posterior.run.draws, model.design.known[rows]
    draws = pool[rng.integers(len(pool), size=_replicates(model, rows))]
    response, eta, *theta = model.at(draws, rows)
    y = response.values
    fitted = loo.pointwise["fitted"].to_numpy()[rows]
    if model.family.is_discrete:
        fitted = loo.pointwise["loo_fitted" if model.terms else "fitted"].to_numpy()[rows] / known
    trend = model.eta(model.without_sparse_terms(draws.mean(axis=0, keepdims=True)), rows)[0]

    def data_sets(values: Array, eta: Array) -> DataSets:
        family, variance = model.family, None
        if isinstance(family, Discrete):
            variance = np.fmax(family.variance(response, eta, *theta), 1e-300)
        return DataSets(values, fitted, family.mean(response, eta, *theta), variance, trend)

    # Where few coefficients leave the errors their shape, the fit's residuals are the sharper test.
    is_lean = not model.terms and len(model.x) >= _ROWS_EACH * len(model.coefficients)
    observed = data_sets(y[None], trend[None] if is_lean and not model.family.is_discrete else eta)
    eta = deflated(model, draws, rows)
    replicated = data_sets(model.family.simulate(rng, response, eta, *theta), eta)
    table = _table(model, observed, replicated, interval)
    table.loc[len(table)] = _uniformity(loo.pointwise["pit"].to_numpy(), interval)
    curves = [
        _curves(model, source, data, response)
        for source, data in (("observed", observed), ("posterior", replicated))
    ]
    return Checks(table, pd.concat(curves))


def prior_checks(posterior: Posterior, interval: float) -> Checks:
    model, (rows, values, skipped) = posterior.model, prior_replicates(posterior.approximations)
    if skipped:
        return Checks(pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=CURVE_COLUMNS), skipped)
    y, replicated = model.design.y[rows], DataSets(values[np.isfinite(values).all(axis=1)])
    curves = _curves(model, "prior", replicated, model.design.response.take(rows))
    return Checks(_table(model, DataSets(y[None]), replicated, interval), curves)


def prior_replicates(approximations: Approximations) -> tuple[Array, Array, str]:
    """Some rows, data sets simulated on them from the prior, and any reason not to use those."""
    model, rng = approximations.model, stream(approximations.seed, "prior check")
    rows = _some_rows(approximations)
    if improper := improper_priors(model):
        return rows, np.empty(0), f"an improper prior cannot be simulated from ({listed(improper)})"
    count = _replicates(model, rows)
    if model.terms:  # each may need a factorisation
        count = int(np.clip(_PRIOR_WORK / draw_work(approximations), 100, min(count, 1000)))
    with np.errstate(all="ignore"):
        response, eta, *theta = model.at(model.prior_draws(count, rng), rows)
        values = model.family.simulate(rng, response, np.nan_to_num(eta), *theta)
        y = response.values
        distance = np.median(np.abs(values - y), axis=1)
    is_near = np.mean(distance < _TOO_VAGUE * (model.spread + np.abs(y).mean())) > 0.9
    return rows, values, "" if is_near else _VAGUENESS


def _some_rows(approximations: Approximations) -> Array:
    n, rng = len(approximations.model.x), stream(approximations.seed, "checked rows")
    return np.sort(rng.choice(n, min(n, CHECKED_ROWS), replace=False))


def _replicates(model: Model, rows: Array) -> int:
    return int(np.clip(_CELLS // max(len(rows), model.width), 400, 4000))


def _table(model: Model, observed: DataSets, replicated: DataSets, interval: float) -> pd.DataFrame:
    """`p_value` is the share of replicates above the observed value, ties counting half."""
    fitted, rows = observed.fitted, []
    has_fit = fitted is not None and len(fitted) >= _LEAST_RESIDUALS
    has_trend = has_fit and bool(
        model.terms or np.ptp(model.x, axis=0).any() or np.ptp(model.offset)
    )
    for name in model.family.checks:
        statistic = STATISTICS[name]
        if has_fit >= statistic.needs_fit and has_trend >= statistic.needs_trend:
            real, simulated = statistic.compute(observed), statistic.compute(replicated)
            ends = np.quantile(simulated, [(1 - interval) / 2, (1 + interval) / 2])
            p = (1 + np.mean(simulated >= real) - np.mean(simulated <= real)) / 2
            rows.append((name, real.mean(), *ends, p, LEVEL / 2 <= p <= 1 - LEVEL / 2))
    return pd.DataFrame(rows, columns=COLUMNS)


def _uniformity(pit: Array, interval: float) -> list[object]:
    """Kolmogorov and Smirnov's test that the leave-one-out PIT values are uniform.

    It is one-sided: fitted parameters make the values more even than chance would.
    """
    test = stats.ks_1samp(pit, stats.uniform.cdf)
    ends = stats.kstwo.ppf([(1 - interval) / 2, (1 + interval) / 2], len(pit))
    return ["loo_pit", test.statistic, *ends, test.pvalue, test.pvalue >= LEVEL]


def _curves(model: Model, source: str, data: DataSets, response: Response) -> pd.DataFrame:
    """`quantiles` by level; `frequencies` by the least count of a bin; `calibration` by the fit."""
    values, y, known = evenly(data.values, _CURVES), response.values, response.known
    kinds = model.family.check_curves(response)
    found: dict[str, tuple[Array, Array]] = {}
    if "quantiles" in kinds:
        levels = np.linspace(0, 1, min(len(y), 101))
        found["quantiles"] = levels, quantiles(values, levels).T
    if "frequencies" in kinds:
        width = max(1.0, np.ceil(np.quantile(y, 0.99) / _COUNT_BINS))
        count = int(min(y.max() // width + 3, _COUNT_BINS + 1))
        places = np.minimum(values // width, count - 1).astype(int)
        found["frequencies"] = (
            width * np.arange(count),
            np.array([np.bincount(row, minlength=count) for row in places]),
        )
    if "calibration" in kinds and data.fitted is not None:
        bins = bins_of(data.fitted)
        shares = np.column_stack([values[:, b].sum(axis=1) / known[b].sum() for b in bins])
        found["calibration"] = (
            np.array([np.average(data.fitted[b], weights=known[b]) for b in bins]),
            shares,
        )
    rows = [
        (curve, source, replicate, level, value)
        for curve, (levels, each) in found.items()
        for replicate, own in enumerate(each, start=1)
        for level, value in zip(levels, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=CURVE_COLUMNS)
