"""Trace the expected response along each predictor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from naismith.analysis.prediction import linear_predictors
from naismith.arrays import evenly
from naismith.data.design import Sweep
from naismith.fitting.posterior import Posterior

EFFECT_COLUMNS = ["column", "value", "category", "mean", "lower", "upper"]


def effects(posterior: Posterior, sweeps: Sequence[Sweep], interval: float) -> pd.DataFrame:
    """Under a link it is a probability, or a rate for each unit of exposure.

    Smooths count, and other latent terms are 0. A factor's levels go in `category`, and `value`
    then counts them from 0.
    """
    model, draws, rows = posterior.model, evenly(posterior.run.draws, 4000), []
    for sweep in sweeps:
        new, ones = sweep.predictors, np.ones(len(sweep.values))
        if model.family.link.is_multiplicative:
            new = replace(new, offset=0 * ones)
        predictors = model.natural(draws, linear_predictors(posterior, draws, new)[0])
        expected = model.family.mean(new.response.unobserved(ones), *predictors)
        ends = np.quantile(expected, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
        for k, value in enumerate(sweep.values):
            place = (k, value) if isinstance(value, str) else (value, "")
            rows.append((sweep.column, *place, expected[:, k].mean(), *ends[:, k]))
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)
