"""The benchmark's models, each written once for Naismith and as plain arrays for the peers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from scipy.spatial.distance import cdist

DATA = Path(__file__).parents[1] / "data"
GRADIENT = ("nutpie", "nutpie low-rank", "Stan", "Stan dense")


@dataclass(frozen=True)
class Case:
    """Every coefficient is Normal(0, `width`). The other priors are the peers' too."""

    title: str
    target: int
    data: Callable[[], pd.DataFrame]
    formula: str
    family: str
    width: float
    priors: dict[str, str]
    draws: int  # Naismith's
    peers: dict[str, int]  # and the draws of each
    keys: dict[str, Any] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        shared = ["slopes", *["intercept"] * ("~ 0" not in self.formula)]
        priors = dict.fromkeys(shared, f"normal(0, {self.width})") | self.priors
        return {"family": self.family, "priors": priors, **self.keys}


def example(name: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.read_csv(DATA / f"{name}.csv")


def large(family: str, rows: int = 100_000) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    x = rng.standard_normal((rows, 20))
    eta = 0.5 + x @ rng.normal(0, 0.3, 20)
    y = {
        "normal": eta + rng.standard_normal(rows),
        "student_t": eta + rng.standard_t(4, rows),
        "bernoulli": 1.0 * (rng.random(rows) < special.expit(eta)),
    }[family]
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def radiation_counts() -> pd.DataFrame:
    """Like the Rongelap survey: 157 sites, some in tight clusters, with counts in the thousands."""
    rng = np.random.default_rng(1)
    spread = rng.random((57, 2)) * [6000, 600]
    sites = np.vstack([spread, np.repeat(spread[:4], 25, axis=0) + rng.random((100, 2)) * 200])
    effect = 0.55 * np.linalg.cholesky(np.exp(-cdist(sites, sites) / 110)) @ rng.normal(size=157)
    time = rng.choice([200, 300, 400, 1000], 157)
    count = rng.poisson(time * np.exp(1.8 + effect))
    return pd.DataFrame(sites, columns=["x", "y"]).assign(time=time, count=count)


def each(draws: int, **others: int) -> dict[str, int]:
    return dict.fromkeys(GRADIENT, draws) | others


HILLS = example("hills"), "time ~ 0 + dist + climb"
OMEGA = {"omega": "gamma(0.01, 0.01)"}
NU = {"nu": "gamma(2, 0.1)"}
LARGE = f"y ~ {' + '.join(f'x{j}' for j in range(20))}"
CASES = {
    "hills_normal": Case(
        *("Hill races, Normal", 20, *HILLS, "normal", 100, OMEGA, 200_000),
        each(50_000, MCMCpack=200_000, JAGS=50_000),
    ),
    "hills_cauchy": Case(
        *("Hill races, Cauchy", 20, *HILLS, "cauchy", 100, OMEGA, 200_000),
        each(50_000, JAGS=50_000),
    ),
    "hills_gibbs": Case(
        *("Hill races, Cauchy by `gibbs`", 10, *HILLS, "cauchy", 100, OMEGA, 200_000),
        {"JAGS": 50_000},
        {"samplers": ["gibbs"]},
    ),
    "unknown_nu": Case(
        *("Student-t, unknown ν, 50 rows", 20, example("t50"), "y ~ 1", "student_t", 1),
        *({"sigma2": "inverse_gamma(5, 1)"} | NU, 200_000, each(50_000, JAGS=20_000)),
    ),
    "iris": Case(
        *("Iris, logistic", 20, lambda: example("iris")()[50:]),
        *("species ~ sepal_width + sepal_length", "bernoulli", 25, {}, 200_000),
        each(50_000, MCMCpack=200_000, JAGS=20_000),
    ),
    "radon": Case(
        *("Radon, 85 groups", 20, example("radon")),
        *("log_radon ~ floor + log_uranium + (1 | county)", "normal", 10),
        *({"sigma": "half_normal(1)", "sd(county)": "half_normal(1)"}, 20_000),
        each(10_000, JAGS=10_000),
    ),
    "meuse": Case(
        *("Meuse, Gaussian kriging", 10, example("meuse"), "log(zinc) ~ dist + gp(x, y)"),
        *("normal", 10),
        {
            "sigma2": "inverse_gamma(2, 0.05)",
            "gp.sd": "half_normal(1)",
            "gp.range": "lognormal(5.5, 0.5)",
        },
        *(8000, each(1500, spBayes=10_000)),
    ),
    "poisson_kriging": Case(
        *("Poisson kriging, 157 sites", 10, radiation_counts),
        *("count ~ 1 + offset(log(time)) + gp(x, y)", "poisson", 10),
        *({"gp.sd": "half_normal(1)", "gp.range": "lognormal(5, 1)"}, 8000, each(1500)),
    ),
    "bym2": Case(
        *("North Carolina, BYM2", 3, example("sids")),
        *("deaths ~ 1 + offset(log(births)) + car(county)", "poisson", 10),
        *({"car.sd": "half_normal(5)", "car.mixing": "beta(0.5, 0.5)"}, 8000, each(8000)),
        {"neighbors": DATA / "north_carolina.geojson"},
    ),
    "large_normal": Case(
        *("100,000 × 20, Normal", 100, lambda: large("normal"), LARGE, "normal", 10, OMEGA),
        *(8000, {"MCMCpack": 3000, "nutpie": 1500, "Stan": 1500}),
    ),
    "large_t": Case(
        *("100,000 × 20, Student-t", 100, lambda: large("student_t"), LARGE, "student_t", 10),
        *(OMEGA | NU, 8000, {"nutpie": 1500, "nutpie low-rank": 1500, "Stan": 1500}),
    ),
    "large_logistic": Case(
        *("100,000 × 20, logistic", 100, lambda: large("bernoulli"), LARGE, "bernoulli", 10, {}),
        *(8000, {"NumPyro": 1500, "nutpie": 1500, "Stan": 1500, "MCMCpack": 3000}),
    ),
}
