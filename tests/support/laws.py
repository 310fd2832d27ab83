"""Every family again, from SciPy's distributions, for tests to simulate from and to judge by."""

import numpy as np
from scipy import special, stats

TRIALS = 12
WITHOUT_TAILS = "bernoulli", "beta_binomial", "ordinal", "categorical"
LINKS = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


class Law:
    def __init__(self, frozen):
        self.cdf, self.logcdf, self.logsf = frozen.cdf, frozen.logcdf, frozen.logsf
        self.ppf, self.mean = frozen.ppf, frozen.mean
        self.log_density = frozen.logpmf if hasattr(frozen.dist, "pmf") else frozen.logpdf


class Categories:
    def __init__(self, chances):
        self.chances, self.below = chances, chances.cumsum(axis=0)

    def log_density(self, y):
        return np.log(self.chances[y.astype(int), np.arange(len(y))])

    def cdf(self, y):
        return self.below[y.astype(int), np.arange(len(y))]

    def ppf(self, level):
        return (self.below[:-1] < level).sum(axis=0)

    def mean(self):
        return np.arange(len(self.chances)) @ self.chances


class WithZeros:
    def __init__(self, law, zero, is_hurdle):
        self.law, self.zero = law, zero
        self.factor = (1 - zero) / (np.exp(law.logsf(0)) if is_hurdle else 1)

    def log_density(self, y):
        with np.errstate(all="ignore"):
            return np.where(y > 0, np.log(self.factor) + self.law.log_density(y), self.logcdf(0))

    def logsf(self, y):
        return np.where(y < 0, 0, np.log(self.factor) + self.law.logsf(y))

    def cdf(self, y):
        return -np.expm1(self.logsf(y))

    def logcdf(self, y):
        return np.log(self.cdf(y))

    def ppf(self, level):
        is_zero = level <= self.cdf(0)
        return np.where(is_zero, 0, self.law.ppf(np.clip(1 - (1 - level) / self.factor, 1e-9, 1)))

    def mean(self):
        return self.factor * self.law.mean()


def law_of(family, eta, first=2.0, second=0.3, link="logit"):
    """`first` and `second` are the family's own parameters, in order, and the last its zeros'."""
    form, _, inner = family.replace("zero_inflated", "inflated").partition("_")
    if form in ("inflated", "hurdle"):
        zero = second if inner != "poisson" else first / (1 + first)
        return WithZeros(law_of(inner, eta, first), zero, form == "hurdle")
    p, mu = LINKS[link].cdf(eta), np.exp(eta)
    if family == "ordinal":
        cuts = np.array([-np.inf, -second, first, np.inf])[:, None]
        return Categories(np.diff(LINKS[link].cdf(cuts - eta), axis=0))
    if family == "categorical":
        return Categories(special.softmax([0 * eta, eta, first + 0 * eta], axis=0))
    laws = {
        "normal": lambda: stats.norm(eta, first),
        "student_t": lambda: stats.t(1 / second, eta, first),
        "cauchy": lambda: stats.cauchy(eta, first),
        "bernoulli": lambda: stats.bernoulli(p),
        "binomial": lambda: stats.binom(TRIALS, p),
        "poisson": lambda: stats.poisson(mu),
        "negative_binomial": lambda: stats.nbinom(first, first / (first + mu)),
        "lognormal": lambda: stats.lognorm(first, 0, mu),
        "gamma": lambda: stats.gamma(first, 0, mu / first),
        "weibull": lambda: stats.weibull_min(first, 0, mu),
        "beta": lambda: stats.beta(p * first, (1 - p) * first),
        "beta_binomial": lambda: stats.betabinom(TRIALS, p * first, (1 - p) * first),
    }
    return Law(laws[family]())


def theta_of(family, first=2.0, second=0.3):
    """What `law_of` means by its arguments, as the family's parameters."""
    special_cases = {
        "student_t": (first, 1 / second),
        "cauchy": (first, 1.0),
        "ordinal": (-second, first),
        "zero_inflated_poisson": (first / (1 + first),),
        "hurdle_poisson": (first / (1 + first),),
    }
    return special_cases.get(family, (first, second))


def left_side(family, *modifiers):
    if family in ("binomial", "beta_binomial"):
        modifiers = f"trials({TRIALS})", *modifiers
    return "y | " + " + ".join(modifiers) if modifiers else "y"
