"""Compare fits, as a study's models are compared."""

import math

import numpy as np
import pandas as pd

from naismith.analysis import comparison
from naismith.analysis.evidence import improper_priors
from naismith.api.fitted import Fit
from naismith.errors import InputError


def compare(**fits: Fit) -> pd.DataFrame:
    """The rows of comparison.csv, the best predictor first: `compare(line=a, curve=b)`."""
    if not fits or not all(isinstance(own, Fit) for own in fits.values()):
        raise InputError("give each fit by a name, as in compare(line=a, curve=b)")
    models = {name: own._posterior.model for name, own in fits.items()}
    _refuse_other_rows(fits)
    scores = {}
    for name, own in fits.items():
        found = None if improper_priors(models[name]) else own.evidence()
        evidence = (found.log_evidence, found.error) if found else (math.nan, math.nan)
        pointwise = own.loo().pointwise["elpd_loo"].to_numpy()
        scores[name] = comparison.Scores(pointwise, own.loo().error, *evidence)
    return comparison.compare(models, scores)


def _refuse_other_rows(fits: dict[str, Fit]) -> None:
    """A study's models share their rows, but separate fits need not."""
    seen: dict[str, tuple[str, pd.Series]] = {}
    (first, one), *_ = fits.items()
    for name, own in fits.items():
        frame, rows = own._prepared.table.frame, one._prepared.table.frame.index
        if len(frame) != len(rows):
            raise InputError(
                f"{first!r} was fitted to {len(rows):,} rows and {name!r} to {len(frame):,}; "
                "fit both to the same rows, leaving out any with a value missing for either"
            )
        for column in own._posterior.model.design.response.columns:
            other, values = seen.setdefault(column, (name, frame[column]))
            if not np.array_equal(values.to_numpy(), frame[column].to_numpy()):
                raise InputError(
                    f"{other!r} and {name!r} have different values of {column!r}; "
                    "fit both to the same rows, in the same order"
                )
