"""Summaries of the latent terms: their values, the correlation within groups, the variogram."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from naismith.arrays import Array, blocks, evenly
from naismith.data.structures import Groups
from naismith.fitting.posterior import Posterior
from naismith.model.latent import LatentTerm
from naismith.model.latent.kernels import covariances
from naismith.model.latent.process import GaussianProcess
from naismith.model.model import Model

COLUMNS = ["term", "category", "count", "mean", "sd", "lower", "upper", "prob_positive", "unpooled"]
CORRELATION_COLUMNS = ["term", "level", "value"]
VARIOGRAM_COLUMNS = ["distance", "pairs", "empirical", "fitted", "lower", "upper"]
_VARIOGRAM_SITES, _VARIOGRAM_BINS = 1500, 15


def latent_values(posterior: Posterior, interval: float) -> pd.DataFrame:
    """`unpooled` is what a level's own rows would say alone: one Newton step from the fit."""
    model, draws, tables = posterior.model, posterior.run.draws, []
    if not model.terms:
        return pd.DataFrame(columns=COLUMNS)
    centre = draws.mean(axis=0, keepdims=True)
    y, eta, *given = model.at(centre)
    scores, information = model.scores(centre, eta)[0], model.family.information(y, eta, *given)[0]
    for (term, values, _), codes in zip(model.latent(draws), model.design.codes.T, strict=True):
        count, mean = np.bincount(codes, minlength=term.size), values.mean(axis=0)
        pull, weight = (np.bincount(codes, part, term.size) for part in (scores, information))
        for is_at_end in model.family.open_ends(model.design):  # alone, these would say infinity
            weight[np.bincount(codes, ~is_at_end, term.size) == 0] = 0
        levels = [(1 - interval) / 2, (1 + interval) / 2]
        ends = np.hstack(
            [
                np.quantile(values[:, part], levels, axis=0)
                for part in blocks(term.size, len(values))
            ]
        )
        columns = (
            *(term.structure.name, term.structure.levels, count, mean, values.std(axis=0, ddof=1)),
            *(*ends, (values > 0).mean(axis=0), mean + pull / np.where(weight > 0, weight, np.nan)),
        )
        table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
        for k, axis in enumerate(getattr(term.structure, "written", np.empty((0, 0))).T, start=1):
            table[f"coordinate_{k}"] = axis
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def correlations(posterior: Posterior) -> pd.DataFrame:
    """Quantiles of the correlation between two rows that share a level of one grouping.

    It is the share of the variance of that grouping and those that it is nested in,
    on the linear predictor's scale. A draw whose errors have no variance counts as 0, its limit.
    There is none if most draws are such, or if the data cannot tell the grouping from the noise.
    """
    model, states, rows = posterior.model, evenly(posterior.run.pooled, 4000), []
    variances = {term: hyper[0] ** 2 for term, _, hyper in model.latent(states)}
    groups = [t for t in variances if isinstance(t.structure, Groups) and _is_identified(model, t)]
    if groups and np.isfinite(noise := _noise_variance(model, states)).mean() > 0.5:
        total = sum(variances.values()) + noise
        levels = np.arange(1, 200) / 200
        for term in groups:
            shared = [other for other in variances if _is_within(model, term, other)]
            values = np.quantile(sum(variances[other] for other in shared) / total, levels)
            rows += [(term.structure.name, *pair) for pair in zip(levels, values, strict=True)]
    return pd.DataFrame(rows, columns=CORRELATION_COLUMNS)


def _is_identified(model: Model, term: LatentTerm) -> bool:
    """With one row to a level, only noise of a known size can be told from the levels' spread."""
    if np.bincount(model.design.codes[:, model.terms.index(term)]).max() > 1:
        return True
    own = model.hyperparameters[: len(model.family.hyperparameters)]
    is_binary = model.family.link == "logit" and model.design.known.max() == 1
    return not is_binary and all(p.is_fixed or p.name == "nu" for p in own)


def _is_within(model: Model, inner: LatentTerm, outer: LatentTerm) -> bool:
    codes = model.design.codes[:, [model.terms.index(inner), model.terms.index(outer)]]
    return len(np.unique(codes, axis=0)) == len(np.unique(codes[:, 0]))


def _noise_variance(model: Model, states: Array) -> Array:
    rows = evenly(np.arange(len(model.x)), 200)
    given = model.given(states, model.design.known[rows])
    return model.family.noise_variance(model.fixed_eta(states, rows), *given).mean(axis=1)


def variogram(posterior: Posterior, values: pd.DataFrame, interval: float) -> pd.DataFrame:
    """For continuous data, of the residuals from the other terms. For counts, of the field."""
    model, rows = posterior.model, []
    draws = evenly(posterior.run.draws, 1000)
    for term, field, (sds, ranges) in (
        own for own in model.latent(draws) if isinstance(own[0], GaussianProcess)
    ):
        assert isinstance(term, GaussianProcess)
        table = values[values["term"] == term.structure.name]
        observed = np.flatnonzero(table["count"])
        sites = np.random.default_rng(0).permutation(observed)[:_VARIOGRAM_SITES]
        samples, nugget = evenly(field, 20)[:, sites], np.zeros(len(draws))
        if not model.family.is_discrete:
            samples = table["unpooled"].to_numpy()[None, sites]
            nugget = _noise_variance(model, draws) * np.mean(1 / table["count"].to_numpy()[sites])
            # Where the errors have no variance, the one that these rows show stands in.
            shown = (table["unpooled"] - table["mean"]) ** 2 + table["sd"] ** 2
            nugget[np.isinf(nugget)] = shown.iloc[sites].mean()
        distances = pdist(term.sites[sites])
        halves = np.mean([pdist(sample[:, None], "sqeuclidean") / 2 for sample in samples], axis=0)
        bins = (distances / distances.max() * 2 * _VARIOGRAM_BINS).astype(int)
        for k in np.unique(bins[bins < _VARIOGRAM_BINS]):
            distance = distances[bins == k].mean()
            fitted = nugget + sds**2 * (1 - covariances(term.kernel, distance / ranges, 1.0, 1.0))
            band = np.quantile(fitted, [0.5, (1 - interval) / 2, (1 + interval) / 2])
            rows.append((distance, (bins == k).sum(), halves[bins == k].mean(), *band))
    return pd.DataFrame(rows, columns=VARIOGRAM_COLUMNS)
