"""Hold the stated errors and levels to their real frequencies, over many seeds.

Usage: error_rates.py [evidence|flags|coverage ...]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from scipy.spatial.distance import cdist

import naismith

DATA = Path(__file__).parents[1] / "data"


def evidence() -> pd.DataFrame:
    """The spread of the log evidence over seeds, against its stated error."""
    cases = {
        "hills, Cauchy": ("hills", "time ~ 0 + dist + climb", {"family": "cauchy"}),
        "t50, unknown nu": ("t50", "y ~ 1", {"family": "student_t", "samplers": "gibbs"}),
        "iris": ("iris", "species ~ petal_width + sepal_width", {"where": "species != 'setosa'"}),
        "radon": ("radon", "log_radon ~ floor + (1 | county)", {"family": "normal"}),
        "sids, BYM2": (
            *("sids", "deaths ~ offset(log(births)) + car(county)"),
            {"neighbors": DATA / "north_carolina.geojson"},
        ),
    }
    rows = {}
    for name, (file, formula, keys) in cases.items():
        seeds = 25 if "neighbors" in keys else 100  # its ladder of bridges is slow
        fits = (naismith.fit(formula, DATA / f"{file}.csv", seed=s, **keys) for s in range(seeds))
        found = pd.DataFrame([fit.evidence() for fit in fits])
        rows[name] = {
            "seeds": seeds,
            "real": found["log_evidence"].std(),
            "stated": found["error"].mean(),
        }
    return pd.DataFrame(rows).T.eval("ratio = real / stated")


def flags() -> pd.DataFrame:
    """How often a clean data set has a row flagged, or fails a predictive check."""
    rng, rows = np.random.default_rng(1), []
    for family in ("normal", "student_t", "cauchy", "bernoulli", "poisson"):
        for n in (15, 50, 300):
            for seed in range(100):
                x, z, noise = rng.standard_normal((3, n))
                counts = {"bernoulli": rng.random(n) < special.expit(x)}
                counts["poisson"] = rng.poisson(np.exp(1 + x / 2))
                frame = pd.DataFrame({"x": x, "z": z, "y": counts.get(family, x + noise)})
                fit = naismith.fit("y ~ x + z", frame, family=family, seed=seed, target_ess=1000)
                is_failed = not fit.checks()["passes"].all()
                rows.append((family, n, fit.outliers()["outlier"].any(), is_failed))
    table = pd.DataFrame(rows, columns=["family", "rows", "flagged", "check fails"])
    return table.pivot_table(["flagged", "check fails"], "family", "rows", margins=True)


def coverage() -> pd.DataFrame:
    """The share of held-out sites inside their 90% prediction interval."""
    rng, rows = np.random.default_rng(1), []
    cases = [("normal", 100, 40), ("poisson", 60, 20), ("normal", 3000, 3)]
    for family, n, fields in cases:
        for seed in range(fields):
            sites = rng.random((n + (100 if n < 1000 else 1000), 2))
            root = np.linalg.cholesky(np.exp(-cdist(sites, sites) / 0.2))
            field = root @ rng.standard_normal(len(sites))
            y = field + 0.4 * rng.standard_normal(len(sites))
            y = rng.poisson(np.exp(4 + field)) if family == "poisson" else y
            frame = pd.DataFrame(sites, columns=["east", "north"]).assign(y=y)
            keys = {"family": family, "seed": seed, "interval": 0.9, "target_ess": 400}
            found = naismith.fit("y ~ gp(east, north)", frame[:n], **keys).predict(frame[n:])
            rows.append((family, n, np.mean((found["lower"] <= y[n:]) & (y[n:] <= found["upper"]))))
    table = pd.DataFrame(rows, columns=["family", "sites", "covered"])
    return table.groupby(["family", "sites"])["covered"].agg(["size", "mean", "sem"])


if __name__ == "__main__":
    warnings.simplefilter("ignore", naismith.Caution)
    for study in (evidence, flags, coverage):
        if study.__name__ in (sys.argv[1:] or [study.__name__]):
            print(study.__doc__, study().round(4).to_string(), "", sep="\n", flush=True)
