"""Fit varied simulated problems under default settings, and test each answer.

Usage: stress.py [FIRST STOP]

The test is Stein's identity: under the true posterior the score has mean zero, and its covariance
with the parameters is minus the identity. The log posterior is written here afresh, with SciPy,
from the manual. A mode that the fit missed shows as a truth that is likelier than every draw.
"""

import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

import naismith

FAMILIES = ["normal", "student_t", "cauchy", "bernoulli", "poisson", "negative_binomial"]
CONTINUOUS = FAMILIES[:3]
DRAWS, DIRECTIONS, Z_LIMIT = 1000, 3, 5.0
type Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Problem:
    family: str
    x: Array
    y: Array
    truth: Array  # the coefficients, the intercept first


def problem(number: int) -> Problem:
    rng, family = np.random.default_rng(number), FAMILIES[number % len(FAMILIES)]
    n, p = round(5 * 20_000 ** rng.random()), round(200 ** rng.random())
    n, p = {0: (100_000, 200), 1: (5, 1), 2: (5, 200)}.get(number, (n, p))
    shared = rng.choice([0, 0.5, 0.9, 0.999])
    z = (1 - shared) ** 0.5 * rng.standard_normal((n, p)) + shared**0.5 * rng.normal(size=(n, 1))
    slopes = rng.standard_normal(p) / p**0.5
    scales = 10 ** rng.uniform(-8, 8, p)
    unit, base = 1.0, rng.choice([0.0, -np.log(n / 5), 2.0])
    eta = base + z @ slopes
    if family in CONTINUOUS:
        unit = 10 ** rng.uniform(-8, 8)
        is_wild = rng.random(n) < rng.choice([0, 0.05, 0.3])
        y = unit * (eta + rng.normal(size=n) + is_wild * rng.normal(rng.choice([0, 15]), 10, n))
    elif family == "bernoulli":
        y = rng.random(n) < special.expit(eta)
    else:
        y = rng.poisson(np.exp(eta) * (rng.gamma(2, 0.5, n) if family != "poisson" else 1))
    return Problem(family, z * scales, y * 1.0, unit * np.append(base, slopes / scales))


def log_posterior(case: Problem, scale: float) -> Callable[[Array], float]:
    """Of the coefficients, and then the logs of sigma, nu - 1 or the dispersion.

    `scale` is the s of the coefficients' prior.
    """
    x, y, family, p = case.x, case.y, case.family, case.x.shape[1]
    spread = y.std(ddof=1) if family in CONTINUOUS else 1
    events = np.clip(y.sum(), 0.5, len(y) - 0.5 if family == "bernoulli" else np.inf) / len(y)
    centre = y.mean() if family in CONTINUOUS else np.log(events)
    centre = special.logit(events) if family == "bernoulli" else centre
    means, sds = x.mean(axis=0), x.std(axis=0, ddof=1)

    def density(point: Array) -> float:
        slopes, logs = point[1 : p + 1], point[p + 1 :]
        eta = point[0] + x @ slopes
        variance = eta.var(ddof=1) if p + 1 < len(y) else ((slopes * sds) ** 2).sum()
        total = -0.5 * (variance + (point[0] + means @ slopes - centre) ** 2) / (2.5 * scale) ** 2
        if family in CONTINUOUS:
            nu = {"normal": np.inf, "cauchy": 1}.get(family) or 1 + np.exp(logs[1])
            total += -0.5 * ((logs[0] - np.log(spread) + 1) / 2.5) ** 2
            total += np.log(nu) - 0.1 * nu + logs[1] if family == "student_t" else 0
            law, errors = (stats.norm, ()) if family == "normal" else (stats.t, (nu,))
            return total + law.logpdf(y, *errors, eta, np.exp(logs[0])).sum()
        if family == "bernoulli":
            return total + special.log_expit((2 * y - 1) * eta).sum()
        if family == "poisson":
            return total + (y * eta - np.exp(eta)).sum()
        shape, chance = np.exp(logs[0]), special.expit(logs[0] - eta)
        return (
            total - 0.5 * ((logs[0] - 1.5) / 2) ** 2 + stats.nbinom.logpmf(y, shape, chance).sum()
        )

    return density


def fault(case: Problem, fit: naismith.Fit) -> str:
    draws = fit.to_datatree()["posterior"].to_dataset().to_dataframe()
    logs = [np.log(draws[name] - (name == "nu")) for name in draws.columns[len(case.truth) :]]
    points = np.column_stack([draws.iloc[:, : len(case.truth)], *logs])
    # One half of the draws sets the directions, and the other is tested along them.
    fitting, points = np.array_split(points, 2)
    points = points[
        np.linspace(0, len(points) - 1, DRAWS // (1 + len(case.y) // 30_000), dtype=int)
    ]
    scale = fit._posterior.model.defaults[0].scale  # under a link, it can exceed 1
    density, mean, sd = log_posterior(case, scale), fitting.mean(axis=0), fitting.std(axis=0)
    heights = np.array([density(point) for point in points])
    at_truth = density(np.append(case.truth, mean[len(case.truth) :]))
    if at_truth > heights.max() + 10 + points.shape[1]:
        return "the truth is likelier than every draw"
    _, sizes, axes = np.linalg.svd((fitting - mean) / sd / len(fitting) ** 0.5, full_matrices=False)
    for k in np.random.default_rng(0).permutation(len(sizes))[:DIRECTIONS]:
        coordinate, step = (points - mean) / sd @ axes[k] / sizes[k], 1e-3 * sizes[k] * axes[k] * sd
        score = (np.array([density(point + step) for point in points]) - heights) / 1e-3
        for name, values in {"location": score, "spread": score * coordinate + 1}.items():
            if abs(z := values.mean() / values.std() * len(values) ** 0.5) > Z_LIMIT:
                return f"the {name} is {z:.1f} standard errors out"
    return ""


def outcome(case: Problem, seed: int) -> tuple[str, str]:
    frame = pd.DataFrame(case.x).add_prefix("x")
    try:
        fit = naismith.fit(
            f"y ~ {' + '.join(frame)}", frame.assign(y=case.y), family=case.family, seed=seed
        )
    except (naismith.ConvergenceError, naismith.InputError) as error:
        return "not converged", str(error)
    found = fault(case, fit)
    return ("wrong" if found else "right"), found


if __name__ == "__main__":
    warnings.simplefilter("ignore", naismith.Caution)
    outcomes = []
    for number in range(*map(int, sys.argv[1:] or [200])):
        case, start = problem(number), time.perf_counter()
        verdict, detail = outcome(case, number)
        outcomes.append(verdict)
        seconds = time.perf_counter() - start
        print(number, case.family, case.x.shape, f"{seconds:.1f} s", verdict, detail, flush=True)
    print(pd.Series(outcomes).value_counts().to_string())
    sys.exit("wrong" in outcomes or outcomes.count("right") < 0.99 * len(outcomes))
