"""The wait for each feature under default settings: by command line, Snakemake and Python.

Usage: features.py [--rows N ...] [--by ROUTE ...] [FEATURE ...]

The first two routes build both reports. Python's is a new process that fits each default family
and lists its findings. An untimed run on a few rows compiles first.
"""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import NAISMITH, print_table, timed
from scipy import special

# Each one's formula, and its family where the response would not choose it.
FEATURES = {
    "interaction": ("y ~ x * arm + poly(z, 2)", ""),
    "slopes": ("y_slopes ~ x + (x | id)", ""),
    "crossed": ("yes ~ x + (1 | id) + (1 | item)", ""),
    "smooth": ("y_curve ~ x + s(z)", ""),
    "series": ("y_series ~ x + ar1(day)", ""),
    "submodel": ("y_spread ~ x; sigma ~ z", ""),
    "ordinal": ("rating ~ x + arm", ""),
    "categorical": ("choice ~ x + z", ""),
    "survival": ("Surv(pmin(amount, 3), amount < 3) ~ x + arm", ""),
    "gamma": ("amount ~ x + arm", "gamma"),
    "beta": ("share ~ x + arm", ""),
    "zeros": ("visits ~ x; zero ~ z", ""),
    "truncated": ("stays | trunc(lb = 1) ~ x + arm", "poisson"),
    "weights": ("y | weights(cases) ~ x * arm + poly(z, 2)", ""),
}
ROUTES = "command", "snakemake", "python"
PYTHON = """
import sys, warnings, naismith
warnings.simplefilter("ignore")
for family in sys.argv[2:]:
    naismith.fit(sys.argv[1], "data.csv", family=family).findings()
"""


def simulated(rows: int) -> pd.DataFrame:
    rng, ids, items = np.random.default_rng(rows), rows // 10, round(rows**0.5)
    (x, noise, steps), z = rng.standard_normal((3, rows)), rng.random(rows)
    id_, item, arm = (rng.integers(count, size=rows) for count in (ids, items, 3))
    eta, (u, v) = 0.5 * x + 0.2 * arm, rng.normal(0, 0.5, (2, ids))[:, id_]
    drift = pd.Series(steps).ewm(alpha=0.2).mean().to_numpy() * 3
    rate, mean = np.exp(0.5 + eta), special.expit(eta)
    responses = {
        "y": eta + 0.2 * x * arm + z**2 + noise,
        "y_slopes": 0.5 * x + u + v * x + noise,
        "yes": 1 * (0.5 * x + u + rng.normal(0, 0.7, items)[item] > rng.logistic(size=rows)),
        "y_curve": 0.5 * x + np.sin(6 * z) + noise,
        "y_series": 0.5 * x + drift + noise,
        "y_spread": 0.5 * x + noise * np.exp(z),
        "rating": 1 + np.digitize(eta + rng.logistic(size=rows), [-2, -0.5, 0.5, 2]),
        "choice": np.array([*"abc"])[
            (rng.gumbel(size=(3, rows)) + np.array([0 * x, x, z])).argmax(axis=0)
        ],
        "amount": np.exp(eta) * rng.gamma(2, 0.5, rows),
        "share": rng.beta(8 * mean, 8 * (1 - mean)).clip(1e-4, 1 - 1e-4),
        "visits": rng.poisson(np.exp(1 + 0.5 * x) * rng.gamma(3, 1 / 3, rows))
        * (rng.random(rows) > z / 2),
        "stays": 1 + rng.poisson(rate + np.log1p(rng.random(rows) * np.expm1(-rate))),
    }
    columns = {"x": x, "z": z, "arm": np.array([*"ABC"])[arm], "id": id_, "item": item}
    return pd.DataFrame(responses | columns | {"day": range(rows), "cases": 1 + id_ % 2})


def waits(name: str, rows: int, routes: list[str], folder: Path) -> dict[str, str]:
    (formula, family), frame, found = FEATURES[name], simulated(rows), {}
    used = [column for column in frame if column in re.findall(r"\w+", formula)]
    frame[used].to_csv(folder / "data.csv", index=False, float_format="%.6g")
    project = folder / f"{name}-{rows}"
    command = [NAISMITH, "analyze", "data.csv", formula, "--out", project]
    found["command"] = timed(command + ["--family", family] * bool(family), cwd=folder)[0]
    families = [path.parent.name for path in project.glob("results/*/*/model.json")]
    if "snakemake" in routes:
        shutil.rmtree(project / "results")
        found["snakemake"] = timed(
            [NAISMITH.with_name("snakemake"), "--cores", "all"], cwd=project
        )[0]
    if "python" in routes:
        found["python"] = timed([sys.executable, "-c", PYTHON, formula, *families], cwd=folder)[0]
    shutil.rmtree(project)
    return {f"{rows:,} rows, {route}": f"{seconds:.0f} s" for route, seconds in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", choices=FEATURES, metavar="FEATURE")
    parser.add_argument("--rows", nargs="+", type=int, default=[100, 100_000])
    parser.add_argument("--by", nargs="+", choices=ROUTES, default=ROUTES)
    asked, table = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name in asked.features or FEATURES:
            waits(name, 200, [], Path(scratch))
            table.append(row := {"Feature": name})
            for rows in asked.rows:
                row |= waits(name, rows, asked.by, Path(scratch))
            print(*row.values(), file=sys.stderr, flush=True)
    print_table(table)
