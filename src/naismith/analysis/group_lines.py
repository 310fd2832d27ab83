"""Each group's own line along a column whose slope varies between the groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.model.model import Model

COLUMNS = ["slope", "x_min", "x_max", "fitted_at_min", "fitted_at_max"]
_STRAIGHT = 1e-6  # how far a part may stray from a line, as a share of its length


def group_lines(model: Model, draws: Array, k: int, column: int) -> pd.DataFrame:
    """The posterior mean line of each level of term `k`, along one of its varying columns.

    It is on the linear predictor's scale, without any offset. It takes its slope from each part of
    that predictor that is straight within every level, such as `x` and `x:treatment`. The other
    parts are held at their means within the level. A level with one value has no slope.
    """
    placement, count = model.design.placements[k], len(model.terms[k].structure.levels)
    codes, x = placement.codes, placement.covariates[:, column]
    response = model.design.response
    cases, sizes = response.cases, np.maximum(response.cases_by(codes, count), 1)

    def means(values: Array) -> Array:
        return np.bincount(codes, values * cases, count) / sizes

    ends = pd.Series(x).groupby(codes).agg(["min", "max"]).reindex(range(count)).to_numpy().T
    centred, has_range = x - means(x)[codes], ends[1] > ends[0]
    variances = np.where(has_range, means(centred**2), np.inf)
    heights, slopes = np.zeros(count), np.zeros(count)
    for part in _parts(model, draws.mean(axis=0, keepdims=True), model.term_owners[k]):
        within = part - (height := means(part))[codes]
        slope = means(within * centred) / variances
        strays = np.linalg.norm(within - slope[codes] * centred)
        heights += height
        slopes += slope * (strays <= _STRAIGHT * np.linalg.norm(within))
    fitted = heights + slopes * (ends - means(x))
    found = np.where(has_range, slopes, np.nan), *ends, *fitted
    return pd.DataFrame(dict(zip(COLUMNS, found, strict=True)))


def _parts(model: Model, draw: Array, owner: int) -> Iterator[Array]:
    """What each column, as written, and each latent term add to one linear predictor's rows."""
    design = model.design
    coefficients = model.base + model.mapping @ draw[0, : len(model.coefficients)]
    for j in design.linear_predictors[owner].columns:
        yield coefficients[j] * design.x[:, j]
    for k, (term, values, _) in enumerate(model.latent(draw)):
        if model.term_owners[k] != owner:
            continue
        placement, written = design.placements[k], term.reported_values(values).values()
        if len(written) == 1:
            yield term.effect(values, placement.codes, model.loadings[k])[0]
        else:
            for own, covariate in zip(written, placement.covariates.T, strict=True):
                yield own[0, placement.codes] * covariate
