"""Describe a posterior with several modes: each one's share, estimates and supporting rows."""

import numpy as np
import pandas as pd

from naismith.arrays import evenly
from naismith.fitting.posterior import Posterior

COLUMNS = ["mode", "probability", "parameter", "median", "rows"]
LEAST_SHARE = 0.01
# A row backs a mode when it is this many times likelier there than under every other.
_BACKING = np.log(3)


def modes(posterior: Posterior) -> pd.DataFrame:
    """Empty unless at least two modes hold a share worth reporting."""
    model, approximations, rows = posterior.model, posterior.approximations, []
    if len(model.free) and not model.terms and len(approximations.modes) > 1:
        states = evenly(posterior.run.pooled, 40_000)
        member = approximations.mode_of(states)
        shares = np.bincount(member) / len(member)
        large = [k for k in np.argsort(-shares) if shares[k] >= LEAST_SHARE]
        centres = np.array([np.median(states[member == k], axis=0) for k in large])
        fit = model.pointwise(centres)
        named = model.named(centres)
        for place, k in enumerate(large if len(large) > 1 else []):
            backing = fit[place] > np.delete(fit, place, axis=0).max(axis=0) + _BACKING
            backers = " ".join(map(str, model.design.rows[backing]))
            for name in model.free_names:
                rows.append((place + 1, shares[k], name, named[name][place], backers))
    return pd.DataFrame(rows, columns=COLUMNS)
