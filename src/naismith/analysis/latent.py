"""Summaries of the latent terms: their values, the correlation within groups, the variogram."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from naismith.analysis.basis_size import basis_size
from naismith.analysis.group_lines import group_lines
from naismith.arrays import Array, blocks, evenly, is_constant_within
from naismith.data.structures import INTERCEPT
from naismith.fitting.posterior import Posterior
from naismith.linalg.covariance import covariances
from naismith.model.model import Model
from naismith.model.terms import LatentTerm
from naismith.model.terms.groups import GroupEffects
from naismith.model.terms.process import GaussianProcess
from naismith.model.terms.smooth import Smooth

COLUMNS = ["term", "category", "count", "mean", "sd", "lower", "upper", "prob_positive", "unpooled"]
CORRELATION_COLUMNS = ["term", "level", "value"]
VARIOGRAM_COLUMNS = ["distance", "pairs", "empirical", "fitted", "lower", "upper"]
_VARIOGRAM_SITES, _VARIOGRAM_BINS = 1500, 15


def latent_values(posterior: Posterior, interval: float) -> pd.DataFrame:
    """A row for each value. A smooth's mean nothing one at a time, so it has one for each curve."""
    model, draws, tables = posterior.model, posterior.run.draws, []
    levels = [(1 - interval) / 2, (1 + interval) / 2]
    for k, (term, values, _) in enumerate(model.latent(draws)):
        if isinstance(term, Smooth):
            tables.append(basis_size(model, draws, k))
            continue
        for j, (label, own) in enumerate(term.reported_values(values).items()):
            count = model.design.response.cases_by(model.design.placements[k].codes, own.shape[1])
            parts = blocks(own.shape[1], len(own))
            ends = np.hstack([np.quantile(own[:, part], levels, axis=0) for part in parts])
            columns = (
                *(label, term.level_names, count, own.mean(axis=0), own.std(axis=0, ddof=1)),
                *(*ends, (own > 0).mean(axis=0), own.mean(axis=0) + _newton_step(model, draws, k)),
            )
            table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
            for axis, places in enumerate(term.coordinates.T, start=1):
                table[f"coordinate_{axis}"] = places
            if isinstance(term, GroupEffects) and term.structure.varying[j] != INTERCEPT:
                table = table.join(group_lines(model, draws, k, j))
            tables.append(table)
    found = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return found.reindex(columns=list(dict.fromkeys([*COLUMNS, *found])))


def _newton_step(model: Model, draws: Array, k: int) -> Array | float:
    """From a level's value to what its own rows would say alone: one Newton step from the fit."""
    term, codes, family = model.terms[k], model.design.placements[k].codes, model.family
    if k not in model.sparse_terms or term.width > 1:
        return np.nan
    arguments, loadings = model.at(draws.mean(axis=0, keepdims=True)), model.loadings[k][:, 0]
    slope = np.bincount(codes, loadings * family.gradient(*arguments)[0], term.size)
    weight = np.bincount(codes, loadings**2 * family.information(*arguments)[0], term.size)
    for is_at_end in family.open_ends(model.design.response):  # alone, these would say infinity
        weight[np.bincount(codes, ~is_at_end, term.size) == 0] = 0
    return slope / np.where(weight > 0, weight, np.nan)


def correlations(posterior: Posterior) -> pd.DataFrame:
    """Quantiles of the correlation between two rows that share a level of one grouping.

    It is the covariance from that grouping and those that it is nested in, over the total
    variance, on the linear predictor's scale. Under random slopes both are case averages.
    A draw whose errors have no variance counts as 0, its limit.
    There is none if most draws are such, or if the data cannot tell the grouping from the noise.
    """
    model, states, rows = posterior.model, evenly(posterior.run.pooled, 4000), []
    variances, shared = {}, {}
    for k, (term, _, hyper) in enumerate(model.latent(states)):
        if k in model.sparse_terms:
            loadings = model.loadings[k][model.design.response.spaced_cases(1000)]
            variances[term] = term.variance(loadings, *hyper).mean(axis=1)
            shared[term] = term.variance(loadings.mean(axis=0, keepdims=True), *hyper)[:, 0]
    groups = [t for t in shared if isinstance(t, GroupEffects) and _is_identified(model, t)]
    if groups and np.isfinite(noise := _noise_variance(model, states)).mean() > 0.5:
        total = sum(variances.values()) + noise
        levels = np.arange(1, 200) / 200
        for term in groups:
            covariance = sum(shared[other] for other in shared if _is_within(model, term, other))
            values = np.quantile(covariance / total, levels)
            rows += [(term.name, *pair) for pair in zip(levels, values, strict=True)]
    return pd.DataFrame(rows, columns=CORRELATION_COLUMNS)


def _is_identified(model: Model, term: LatentTerm) -> bool:
    """With one case a level, only noise of a known size can be told from the levels' spread."""
    if model.design.response.cases_by(_codes(model, term)).max() > 1:
        return True
    family = model.family
    own = zip(family.hyperparameters, model.hyperparameters, strict=False)
    is_binary = np.logical_or(*family.open_ends(model.design.response)).all() and family.is_discrete
    is_known = all(p.is_fixed or hyper is family.tail for hyper, p in own) and not family.modelled
    return is_known and not is_binary


def _is_within(model: Model, inner: LatentTerm, outer: LatentTerm) -> bool:
    return is_constant_within(_codes(model, outer), _codes(model, inner))


def _codes(model: Model, term: LatentTerm) -> Array:
    return model.design.placements[model.terms.index(term)].codes


def _noise_variance(model: Model, states: Array) -> Array:
    rows = model.design.response.spaced_cases(200)
    return model.family.noise_variance(*model.at(states, rows)).mean(axis=1)


def variogram(posterior: Posterior, values: pd.DataFrame, interval: float) -> pd.DataFrame:
    """For continuous data, of the residuals from the other terms. For counts, of the field."""
    model, rows = posterior.model, []
    draws = evenly(posterior.run.draws, 1000)
    for term, field, (sds, ranges) in (
        own for own in model.latent(draws) if isinstance(own[0], GaussianProcess)
    ):
        assert isinstance(term, GaussianProcess)
        table = values[values["term"] == term.name]
        observed = np.flatnonzero(table["count"])
        sites = np.random.default_rng(0).permutation(observed)[:_VARIOGRAM_SITES]
        samples, nugget = evenly(field, 20)[:, sites], np.zeros(len(draws))
        if not (model.family.is_discrete or term.prefix):
            samples = table["unpooled"].to_numpy()[None, sites]
            nugget = _noise_variance(model, draws[:, : len(model.parameters)]) * np.mean(
                1 / table["count"].to_numpy()[sites]
            )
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
