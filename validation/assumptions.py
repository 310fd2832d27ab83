"""How often each assumption fails on clean data, and how often where it truly does not hold.

Usage: assumptions.py [clean|power ...]
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from scipy.spatial.distance import cdist

import naismith

ROWS, GROUPS = 200, 40
CLEAN_SETS, DEPARTURES = 50, 100
HALF_AGAIN = 1.5**2  # the variance of an estimate whose interval is half as wide again

type Rng = np.random.Generator
# Each family's response, from the linear predictor and standard Normal errors, through a copula.
type Law = Callable[[np.ndarray, np.ndarray], Any]


def _from(law: Callable[[np.ndarray], Any]) -> Law:
    return lambda eta, z: law(eta).ppf(special.ndtr(z))


def _with_zeros(law: Callable[[np.ndarray], Any], is_hurdle: bool) -> Law:
    def response(eta: np.ndarray, z: np.ndarray) -> np.ndarray:
        own, level = law(eta), np.fmax(special.ndtr(z) - 0.3, 0) / 0.7
        floor = own.cdf(0) * is_hurdle
        return np.where(level > 0, own.ppf(floor + level * (1 - floor)), 0)

    return response


def _poisson(eta: np.ndarray) -> Any:
    return stats.poisson(np.exp(1 + eta))


def _negative_binomial(eta: np.ndarray) -> Any:
    return stats.nbinom(3, 3 / (3 + np.exp(1 + eta)))


def _gamma(eta: np.ndarray) -> Any:
    return stats.gamma(4, scale=np.exp(eta) / 4)


def _lognormal(eta: np.ndarray) -> Any:
    return stats.lognorm(0.5, scale=np.exp(eta))


def _categorical(eta: np.ndarray, z: np.ndarray) -> np.ndarray:
    below = special.softmax([0 * eta, eta, -eta], axis=0).cumsum(axis=0)
    return np.array(["a", "b", "c"])[(below[:-1] < special.ndtr(z)).sum(axis=0)]


LAWS: dict[str, Law] = {
    "normal": lambda eta, z: eta + z,
    "student_t": _from(lambda eta: stats.t(4, eta)),
    "cauchy": _from(stats.cauchy),
    "bernoulli": _from(lambda eta: stats.bernoulli(special.expit(eta))),
    "binomial": _from(lambda eta: stats.binom(10, special.expit(eta))),
    "beta_binomial": _from(
        lambda eta: stats.betabinom(10, 8 * special.expit(eta), 8 * special.expit(-eta))
    ),
    "poisson": _from(_poisson),
    "negative_binomial": _from(_negative_binomial),
    "zero_inflated_poisson": _with_zeros(_poisson, False),
    "zero_inflated_negative_binomial": _with_zeros(_negative_binomial, False),
    "hurdle_poisson": _with_zeros(_poisson, True),
    "hurdle_negative_binomial": _with_zeros(_negative_binomial, True),
    "hurdle_gamma": _with_zeros(_gamma, True),
    "hurdle_lognormal": _with_zeros(_lognormal, True),
    "gamma": _from(_gamma),
    "lognormal": _from(_lognormal),
    "weibull": _from(lambda eta: stats.weibull_min(1.5, scale=np.exp(eta))),
    "beta": _from(lambda eta: stats.beta(8 * special.expit(eta), 8 * special.expit(-eta))),
    "ordinal": lambda eta, z: np.digitize(eta + special.logit(special.ndtr(z)), [-1.5, 0, 1.5]) + 1,
    "categorical": _categorical,
}


def columns(rng: Rng) -> pd.DataFrame:
    """Two predictors, and spare columns that give every check something to try."""
    return pd.DataFrame(
        {
            "x": rng.normal(size=ROWS),
            "treated": rng.permutation(np.arange(ROWS) % 2),
            "id": rng.permutation(np.arange(ROWS) % GROUPS),
            "day": rng.permutation(ROWS),
            "east": rng.random(ROWS),
            "north": rng.random(ROWS),
            "visits": rng.poisson(3, ROWS),
            "trials": 10,
        }
    )


def outcomes(frame: pd.DataFrame, family: str, right: str, seed: int) -> pd.Series:
    """For each assumption that was tried, whether it failed."""
    left = "y | trials(trials)" if family in ("binomial", "beta_binomial") else "y"
    fit = naismith.fit(f"{left} ~ {right}", frame, family=family, seed=seed, target_ess=400)
    tried = fit.assumptions().query("outcome != 'not_checked'")
    return (tried["outcome"] == "fails").groupby(tried["assumption"]).any()


def clean() -> pd.DataFrame:
    """The percentage of clean data sets that fail. Every fifth has a random intercept."""
    rows = []
    for family, law in LAWS.items():
        for seed in range(CLEAN_SETS):
            rng = np.random.default_rng([seed, len(rows)])
            frame, is_mixed = columns(rng), seed % 5 == 0
            eta = 0.5 * frame["x"] + 0.3 * frame["treated"]
            eta += is_mixed * 0.5 * rng.normal(size=GROUPS)[frame["id"]]
            frame["y"] = law(eta.to_numpy(), rng.normal(size=ROWS))
            try:
                failed = outcomes(frame, family, "x + treated" + is_mixed * " + (1 | id)", seed)
            except naismith.ConvergenceError:
                continue
            rows.append({"family": family, **failed, "any": failed.any()})
    table = pd.DataFrame(rows).set_index("family").astype(float) * 100
    rates = table.groupby("family", sort=False).mean()
    rates.loc["all"] = table.mean()
    return rates.assign(sets=table.groupby("family").size().reindex(rates.index).fillna(len(table)))


# Each departure edits the columns, and returns what it adds to eta and the standard errors.
# Cutting errors in two weakens their correlations by 2 / π, which `gain` makes up for.
def _clusters(rng: Rng, frame: pd.DataFrame, gain: float) -> tuple:
    """Whole groups are treated, and the design effect is 2.25."""
    frame["treated"], share = frame["id"] % 2, gain * (HALF_AGAIN - 1) / (ROWS / GROUPS - 1)
    shared = rng.normal(size=GROUPS)[frame["id"]]
    return 0, share**0.5 * shared + (1 - share) ** 0.5 * rng.normal(size=ROWS)


def _slopes(rng: Rng, frame: pd.DataFrame, gain: float) -> tuple:
    """The slopes' variance makes that of their mean 2.25 times what is claimed."""
    size = ROWS / GROUPS
    frame["x"] = (frame.groupby("id").cumcount() - (size - 1) / 2) / np.std(np.arange(size))
    # The slopes' share of the variance also adds to the claimed error, through the residuals.
    share = gain * (HALF_AGAIN - 1) / (size - 1 - HALF_AGAIN / (size - 1))
    slopes = share**0.5 * rng.normal(size=GROUPS)[frame["id"]]
    z = slopes * frame["x"] + (1 - share) ** 0.5 * rng.normal(size=ROWS)
    return 0.5 * rng.normal(size=GROUPS)[frame["id"]], z


def _correlated(rng: Rng, correlations: np.ndarray) -> tuple:
    return 0, np.linalg.cholesky(correlations) @ rng.normal(size=ROWS)


def _series(rng: Rng, frame: pd.DataFrame, gain: float) -> tuple:
    """(1 + ρ) / (1 - ρ) is 2.25."""
    lags = cdist(frame[["day"]], frame[["day"]])
    correlations = ((HALF_AGAIN - 1) / (HALF_AGAIN + 1)) ** lags
    return _correlated(rng, correlations if gain == 1 else np.sin(gain * correlations))


def _field(rng: Rng, frame: pd.DataFrame, gain: float) -> tuple:
    """The variance of the mean is 2.25 times what is claimed."""
    sites = frame[["east", "north"]]
    near = np.exp(-cdist(sites, sites) / 0.05) - np.eye(ROWS)
    return _correlated(rng, np.eye(ROWS) + gain * near * (HALF_AGAIN - 1) * ROWS / near.sum())


def _spread(rng: Rng, frame: pd.DataFrame, gain: float) -> tuple:
    """A fifth are treated, and their sd of 2.1 times the rest's widens the difference's by half."""
    frame["treated"] = (frame["id"] % 5 == 0).astype(int)
    ratio = (0.8 * HALF_AGAIN - 0.2) / (0.8 - 0.2 * HALF_AGAIN)
    sds = np.where(frame["treated"], ratio**0.5, 1) / (0.8 + 0.2 * ratio) ** 0.5
    return 0, sds * rng.normal(size=ROWS)


def _bend(rng: Rng, frame: pd.DataFrame, gain: float) -> tuple:
    """A parabola that makes the slope's variance 2.25 times what is claimed."""
    share = gain * (HALF_AGAIN - 1) / 4  # since E[x² (x² - 1)²] / E[(x² - 1)²] is 5
    return 0, (share / 2) ** 0.5 * (frame["x"] ** 2 - 1) + (1 - share) ** 0.5 * rng.normal(
        size=ROWS
    )


def _stray_row(rng: Rng, frame: pd.DataFrame, gain: float) -> tuple:
    """One far row, which moves the slope by about its interval's width."""
    frame.loc[0, "x"] = -10
    return np.where(frame.index == 0, 5.0, 0), np.r_[3.0, rng.normal(size=ROWS - 1)]


DEPARTED = {
    "independence": _clusters,
    "common_slope": _slopes,
    "no_serial_correlation": _series,
    "no_spatial_correlation": _field,
    "equal_spread": _spread,
    "linearity": _bend,
    "no_deciding_row": _stray_row,
}
KINDS = ("normal", "gamma", "poisson", "bernoulli")


def _departed(assumption: str, family: str, seed: int) -> pd.Series:
    rng = np.random.default_rng([seed, 1])
    frame = columns(rng)
    added, z = DEPARTED[assumption](rng, frame, np.pi / 2 if family == "bernoulli" else 1)
    eta = 0.5 * frame["x"] + 0.3 * frame["treated"] + added
    frame["y"] = LAWS[family](np.asarray(eta), np.clip(np.asarray(z), -7, 7))
    right = "x + treated" + " + (1 | id)" * (assumption == "common_slope")
    return outcomes(frame, family, right, seed)


def _misread(assumption: str, seed: int) -> tuple[str, pd.Series]:
    """The departures that concern one kind of response."""
    rng = np.random.default_rng([seed, 2])
    frame, family = columns(rng), "normal"
    eta = 0.5 * frame["x"]
    if assumption == "zeros":  # the variance is 2.25 times the mean
        family, counts = "poisson", rng.poisson(np.exp(1 + eta))
        frame["y"] = counts * (rng.random(ROWS) > (HALF_AGAIN - 1) / np.exp(1.125))
    elif assumption == "light_tails":  # a t fit would narrow the slope's interval by a third
        frame["y"] = eta + _series(rng, frame, 1)[1] / 2 + rng.standard_t(2.5, ROWS)
        return family, outcomes(frame, family, "x + treated + ar1(day)", seed)
    elif assumption == "range":
        frame["y"] = _gamma(eta).rvs(random_state=rng)
    elif assumption == "no_censoring":  # a ceiling that takes a third off the slope's interval
        frame["y"] = np.minimum(eta + rng.normal(size=ROWS), 0.35)
    else:  # 2.25 cases to a row
        cells = pd.MultiIndex.from_product([[0, 1], [0, 1], range(6)], names=["y", "treated", "x"])
        frame = cells.to_frame(index=False).assign(freq=1 + rng.poisson(HALF_AGAIN - 1, 24))
        family = "bernoulli"
    return family, outcomes(frame, family, "x + treated", seed)


def power() -> pd.DataFrame:
    """The percentage found, of departures that change an interval by about half."""
    rows = []
    for seed in range(DEPARTURES):
        for assumption in DEPARTED:
            # Counts have no spread of their own, and one yes or no cannot move a slope so far.
            for family in KINDS[: {"equal_spread": 2, "no_deciding_row": 3}.get(assumption)]:
                rows.append((assumption, family, _departed(assumption, family, seed)))
        for assumption in ("zeros", "range", "no_censoring", "one_case_a_row", "light_tails"):
            rows.append((assumption, *_misread(assumption, seed)))
    found = [(name, family, 100 * failed.get(name, False)) for name, family, failed in rows]
    table = pd.DataFrame(found, columns=["assumption", "family", "found"])
    return table.pivot_table("found", "assumption", "family", sort=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore", naismith.Caution)
    for study in (clean, power):
        if study.__name__ in (sys.argv[1:] or [study.__name__]):
            print(study.__doc__, study().round(1).to_string(na_rep=""), "", sep="\n", flush=True)
