"""Whether a smooth's basis is large enough, by the two signs of Wood (2017, section 5.9)."""

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.model.model import Model

_BINS_FOR_EACH_KNOT = 10


def basis_size(model: Model, draws: Array, k: int) -> pd.DataFrame:
    """For each curve of the smooth that is term `k`: `effective_df` and `residual_z`."""
    term, values, (sd,) = [*model.latent(draws)][k]
    placement, levels = model.design.placements[k], term.structure.levels
    at_mean = model.at(draws.mean(axis=0, keepdims=True))
    scores = model.family.gradients(*at_mean)[0, model.term_owners[k]]
    x, period = placement.covariates[:, 0], term.structure.period
    x, bins = x if period is None else x % period, _BINS_FOR_EACH_KNOT * term.width
    each = (placement.codes == level for level in range(len(levels)))
    penalised = _effective_df(values, sd).reshape(len(levels), -1).sum(axis=1).clip(0)
    return pd.DataFrame(
        {
            "term": term.name,
            "category": levels,
            "count": model.design.response.cases_by(placement.codes, len(levels)),
            "effective_df": penalised + (period is None),  # the straight line has one
            "residual_z": [_neighbours_z(x[rows], scores[rows], bins) for rows in each],
        }
    )


def _effective_df(values: Array, sd: Array) -> Array:
    """Of each value: the share of its prior variance that the data remove, given the sd."""
    standard = values / sd[:, None]
    trend = np.vander(np.log(sd) - np.log(sd).mean(), 4)
    return 1 - (standard - trend @ np.linalg.lstsq(trend, standard)[0]).var(axis=0, ddof=4)


def _neighbours_z(x: Array, residuals: Array, bins: int) -> float:
    """How alike the residuals of neighbouring stretches of x are. Near Normal(0, 1) if not at all.

    The products supply their own variance, so an uneven spread does not mislead it.
    """
    distinct, places = np.unique(x, return_inverse=True)
    sums = np.bincount(places * min(bins, len(distinct)) // max(len(distinct), 1), residuals)
    products = sums[1:] * sums[:-1]
    return float(products.sum() / max(np.linalg.norm(products), 1e-300))
