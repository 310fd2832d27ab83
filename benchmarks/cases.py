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
    """A coefficient is Normal(0, `width`) unless `priors` says otherwise. The peers share them."""

    title: str
    target: int
    data: Callable[[], pd.DataFrame]
    formula: str
    family: str
    width: float
    priors: dict[str, str]
    draws: int  # Naismith's
    peers: dict[str, int]  # and the draws of each; the fastest when last compared comes first
    keys: dict[str, Any] = field(default_factory=dict)

    @property
    def is_described(self) -> bool:
        """Whether only nutpie runs it, from a general description of the model."""
        return all(name.startswith("nutpie") for name in self.peers)

    @property
    def settings(self) -> dict[str, Any]:
        has_intercept = "~ 0" not in self.formula and self.family != "ordinal"
        shared = ["slopes", *["intercept"] * has_intercept]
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
        "ordinal": 1 + np.searchsorted([-1.5, 0, 1, 2.5], eta + rng.logistic(size=rows)),
        "weibull": np.exp(eta) * rng.weibull(1.5, rows),
        "zero_inflated_poisson": rng.poisson(np.exp(eta)) * (rng.random(rows) > 0.25),
    }[family]
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    if family == "weibull":
        end = rng.exponential(6, rows)
        return frame.assign(y=np.minimum(y, end), died=1 * (y < end))
    return frame


def lecture_ratings() -> pd.DataFrame:
    """Like lme4's InstEval: 2,972 students, in uneven numbers, rate 1,128 lecturers."""
    rng, rows = np.random.default_rng(1), 73_421
    s, d = (rng.choice(n, rows, p=rng.dirichlet([a] * n)) for n, a in ((2972, 3), (1128, 1)))
    service = 1 * (rng.random(rows) < rng.beta(0.5, 0.65, 1128)[d])
    effects = rng.normal(0, 0.32, 2972)[s] + rng.normal(0, 0.52, 1128)[d]
    y = 3.3 - 0.09 * service + effects + rng.normal(0, 1.18, rows)
    return pd.DataFrame({"y": y, "service": service, "s": s, "d": d})


def radiation_counts() -> pd.DataFrame:
    """Like the Rongelap survey: 157 sites, some in tight clusters, with counts in the thousands."""
    rng = np.random.default_rng(1)
    spread = rng.random((57, 2)) * [6000, 600]
    sites = np.vstack([spread, np.repeat(spread[:4], 25, axis=0) + rng.random((100, 2)) * 200])
    effect = 0.55 * np.linalg.cholesky(np.exp(-cdist(sites, sites) / 110)) @ rng.normal(size=157)
    time = rng.choice([200, 300, 400, 1000], 157)
    count = rng.poisson(time * np.exp(1.8 + effect))
    return pd.DataFrame(sites, columns=["x", "y"]).assign(time=time, count=count)


def each(draws: int, fastest: str = "nutpie low-rank", **others: int) -> dict[str, int]:
    return {fastest: draws} | dict.fromkeys(GRADIENT, draws) | others


def nutpie(draws: int, fastest: str = "nutpie low-rank") -> dict[str, int]:
    return dict.fromkeys([fastest, "nutpie", "nutpie low-rank"], draws)


HILLS = example("hills"), "time ~ 0 + dist + climb"
OMEGA = {"omega": "gamma(0.01, 0.01)"}
NU = {"nu": "gamma(2, 0.1)"}
WIDE, THRESHOLDS = {"intercept": "normal(0, 5)"}, {"thresholds": "normal(0, 5)"}
SHAPE, CURVE = {"shape": "lognormal(0, 1)"}, {"sd(s(times))": "half_normal(100)"}
SPREAD = {"sigma.intercept": "normal(2, 2)", "sigma.slopes": "normal(0, 0.5)"}
LARGE = f"y ~ {' + '.join(f'x{j}' for j in range(20))}"
CASES = {
    "hills_normal": Case(
        *("Hill races, Normal", 20, *HILLS, "normal", 100, OMEGA, 200_000),
        each(50_000, "MCMCpack", MCMCpack=200_000, JAGS=50_000),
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
        *(8000, each(1500, "spBayes", spBayes=10_000)),
    ),
    "poisson_kriging": Case(
        *("Poisson kriging, 157 sites", 10, radiation_counts),
        *("count ~ 1 + offset(log(time)) + gp(x, y)", "poisson", 10),
        *({"gp.sd": "half_normal(1)", "gp.range": "lognormal(5, 1)"}, 8000, each(1500)),
    ),
    "bym2": Case(
        *("North Carolina, BYM2", 3, example("sids")),
        *("deaths ~ 1 + offset(log(births)) + car(county)", "poisson", 10),
        *({"car.sd": "half_normal(5)", "car.mixing": "beta(0.5, 0.5)"}, 8000, each(8000, "nutpie")),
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
    "sleep": Case(
        *("Sleep study, correlated slopes", 20, example("sleepstudy")),
        *("reaction ~ days + (1 + days | subject)", "normal", 50),
        {
            "intercept": "normal(250, 100)",
            "sigma": "half_normal(50)",
            "sd(subject)": "half_normal(50)",
            "sd(days | subject)": "half_normal(20)",
            "cor(subject)": "lkj(2)",
        },
        *(50_000, nutpie(5000, "nutpie")),
    ),
    "contraception": Case(
        *("Contraception, logistic with slopes", 10, example("contraception")),
        *("use ~ age + urban + (1 + urban | district)", "bernoulli", 2.5),
        WIDE
        | dict.fromkeys(["sd(district)", "sd(urban[T.Y] | district)"], "half_normal(1)")
        | {"cor(district)": "lkj(2)"},
        *(20_000, nutpie(5000, "nutpie")),
    ),
    "epilepsy": Case(
        *("Epilepsy, Poisson with slopes", 10, example("epilepsy")),
        *("y ~ lbase + trt + period + (1 + period | subject)", "poisson", 2.5),
        WIDE
        | {"sd(subject)": "half_normal(1)", "sd(period | subject)": "half_normal(0.5)"}
        | {"cor(subject)": "lkj(1)"},
        *(50_000, nutpie(5000)),
    ),
    "discoveries": Case(
        *("Discoveries, Poisson AR(1)", 10, example("discoveries"), "value ~ ar1(time)", "poisson"),
        *(2, {"ar1.sd": "half_normal(1)", "ar1.rho": "beta(4, 4)"}, 50_000, nutpie(5000)),
    ),
    "smooth": Case(
        *("Motorcycle, a smooth", 20, example("mcycle"), "accel ~ s(times)", "normal", 100),
        *(CURVE | {"sigma": "half_normal(50)"}, 200_000, nutpie(20_000)),
    ),
    "two_smooths": Case(
        *("The same, with a smooth for σ", 2, example("mcycle")),
        *("accel ~ s(times); sigma ~ s(times)", "normal", 100),
        *(CURVE | SPREAD | {"sigma.sd(s(times))": "half_normal(2)"}, 20_000, nutpie(5000)),
    ),
    "crossed": Case(
        *("73,421 simulated ratings, crossed", 30, lecture_ratings),
        *("y ~ service + (1 | s) + (1 | d)", "normal", 10),
        *(dict.fromkeys(["sigma", "sd(s)", "sd(d)"], "half_normal(1)"), 8000, {"nutpie": 1500}),
    ),
    "wine": Case(
        *("Wine, ordinal", 20, example("wine"), "rating ~ temp + contact", "ordinal", 2.5),
        *(THRESHOLDS, 200_000, nutpie(20_000)),
    ),
    "wine_judges": Case(
        *("The same, by judge", 10, example("wine"), "rating ~ temp + contact + (1 | judge)"),
        *("ordinal", 2.5, THRESHOLDS | {"sd(judge)": "half_normal(2)"}, 50_000, nutpie(10_000)),
    ),
    "women": Case(
        *("Women's work, categorical", 20, example("women"), "partic ~ hincome + children"),
        *("categorical", 2.5, WIDE, 200_000, nutpie(20_000)),
    ),
    "lung": Case(
        *("Lung cancer, Weibull", 20, example("lung"), "Surv(time, status) ~ age + sex", "weibull"),
        *(1, {"intercept": "normal(6, 5)"} | SHAPE, 200_000, nutpie(20_000)),
    ),
    "trees": Case(
        *("Trees, gamma", 20, example("trees"), "volume ~ log(girth) + log(height)", "gamma", 5),
        *({"intercept": "normal(0, 10)", "shape": "lognormal(4, 2)"}, 200_000, nutpie(50_000)),
    ),
    "cars": Case(
        *("Cars, a line for σ", 20, example("cars"), "dist ~ speed; sigma ~ speed", "normal", 10),
        *({"intercept": "normal(0, 50)"} | SPREAD, 200_000, nutpie(50_000)),
    ),
    "articles": Case(
        *("Articles, zero-inflated negative binomial", 20, example("articles")),
        "art ~ fem + mar + kid5 + phd + ment; zero ~ ment",
        *("zero_inflated_negative_binomial", 2.5),
        WIDE
        | {"zero.intercept": "normal(0, 1.5)", "zero.slopes": "normal(0, 0.5)"}
        | {"dispersion": "lognormal(1, 1)"},
        *(50_000, nutpie(5000)),
    ),
    "large_ordinal": Case(
        *("100,000 × 20, ordinal", 100, lambda: large("ordinal"), LARGE, "ordinal", 10),
        *(THRESHOLDS, 8000, nutpie(1000, "nutpie")),
    ),
    "large_weibull": Case(
        *("100,000 × 20, Weibull", 100, lambda: large("weibull")),
        *(LARGE.replace("y", "Surv(y, died)"), "weibull", 10, SHAPE, 8000, nutpie(1000, "nutpie")),
    ),
    "large_zeros": Case(
        *("100,000 × 20, zero-inflated Poisson", 100, lambda: large("zero_inflated_poisson")),
        *(LARGE, "zero_inflated_poisson", 10, {"zero": "beta(1, 1)"}, 8000, nutpie(1000, "nutpie")),
    ),
}
