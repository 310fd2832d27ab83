"""Kriging of binary data and counts at 1,000 sites: Vecchia's approximation beside the exact model.

Gaps are in the exact model's posterior sds. Monte Carlo error alone makes them about 0.06.
"""

import sys
import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import naismith
from naismith.model.terms import process

SITES, NEW_SITES, MOST_GAP = 1000, 100, 0.25


def gaps(family: str) -> dict[str, float]:
    rng = np.random.default_rng(1)
    points, (x, white) = rng.random((SITES + NEW_SITES, 2)), rng.normal(size=(2, SITES + NEW_SITES))
    eta = 0.5 * x + np.linalg.cholesky(np.exp(-cdist(points, points) / 0.1)) @ white
    y = rng.poisson(np.exp(eta)) if family == "poisson" else 1 * (eta > rng.logistic(size=len(eta)))
    frame, found = pd.DataFrame(points, columns=["east", "north"]).assign(x=x, y=y), []
    for most in (SITES, 0):
        with patch.object(process, "MAX_SAMPLED_EXACT_SITES", most):
            fit = naismith.fit(
                "y ~ x + gp(east, north)", frame[:SITES], family=family, target_ess=400
            )
        found.append((fit.summary(), fit.latent(), fit.predict(frame[SITES:])))
    parameters, field, new = (
        (near[centre] - exact[centre]).abs() / exact["sd"]
        for exact, near, centre in zip(*found, ("median", "mean", "mean"), strict=True)
    )
    return {"worst parameter": parameters.max(), "field": field.mean(), "new sites": new.mean()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", naismith.Caution)
    table = pd.DataFrame({family: gaps(family) for family in ("bernoulli", "poisson")})
    print(table.round(3).to_string())
    sys.exit(bool((table > MOST_GAP).any(axis=None)))
