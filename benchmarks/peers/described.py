"""A PyMC model from the description that `samplers.described` writes."""

from itertools import pairwise
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

_CENTRED_ROWS = 20  # for each level; with this many, the centred form of an effect mixes better


def prior(name: str, law: str, values: list[float]) -> Any:
    if law == "lkj":  # of two effects
        return 2 * pm.Beta(name, values[0], values[0]) - 1
    laws = {"half_normal": pm.HalfNormal, "lognormal": pm.LogNormal, "beta": pm.Beta}
    return laws[law](name, *values)


def effect(name: str, term: dict[str, Any], hyper: list[Any]) -> Any:
    """What a latent term adds to each row."""
    codes, loadings = np.array(term["codes"]), np.array(term["loadings"])
    levels, width = int(codes.max()) + 1, loadings.shape[1]
    if term["kind"] == "groups" and width == 1 and len(codes) > _CENTRED_ROWS * levels:
        return pm.Normal(name, 0, hyper[0], shape=levels)[codes]
    if term["kind"] == "smooth":
        return hyper[0] * (loadings @ pm.Normal(name, shape=width))
    z = pm.Normal(name, shape=levels)
    if term["kind"] == "series":
        sd, rho = hyper
        later = pytensor.scan(
            lambda new, last, rho: rho * last + new,
            *(z[1:] * pt.sqrt(1 - rho**2), z[0], rho),
            return_updates=False,
        )
        return sd * pt.concatenate([z[:1], later])[codes]
    if width == 1:
        return hyper[0] * z[codes]
    slopes = hyper[2] * z + pt.sqrt(1 - hyper[2] ** 2) * pm.Normal(f"{name} slopes", shape=levels)
    return hyper[0] * z[codes] + hyper[1] * slopes[codes] * loadings[:, 1]


def observe(data: dict[str, Any], etas: list[Any], theta: list[Any]) -> None:
    family, y, eta = data["family"], data["y"], etas[0]
    if family == "normal":
        pm.Normal("y", eta, theta[0] if theta else pt.exp(etas[1]), observed=y)
    elif family == "bernoulli":
        pm.Bernoulli("y", logit_p=eta, observed=y)
    elif family == "poisson":
        pm.Poisson("y", pt.exp(eta), observed=y)
    elif family == "gamma":
        pm.Gamma("y", theta[0], theta[0] * pt.exp(-eta), observed=y)
    elif family == "zero_inflated_poisson":
        pm.ZeroInflatedPoisson("y", 1 - theta[0], pt.exp(eta), observed=y)
    elif family == "zero_inflated_negative_binomial":
        # PyMC's own mixture has no gradient once the chance of an extra zero rounds to nothing.
        counts = pm.logp(pm.NegativeBinomial.dist(mu=pt.exp(eta), alpha=theta[0]), y)
        either = counts + (y == 0) * pt.softplus(etas[1] - counts)
        pm.Potential("y", (either - pt.softplus(etas[1])).sum())
    elif family == "weibull":  # these three are faster written out than as PyMC's distributions
        z = theta[0] * (np.log(y) - eta)
        pm.Potential("y", ((data["censoring"] == 0) * (pt.log(theta[0]) + z) - pt.exp(z)).sum())
    elif family == "ordinal":
        ends, place = pt.concatenate([[-100.0], theta[0], [100.0]]), y.astype(int)
        chances = pt.sigmoid(ends[place + 1] - eta) - pt.sigmoid(ends[place] - eta)
        pm.Potential("y", pt.log(chances).sum())
    else:
        chosen = sum((y == k + 1) * own for k, own in enumerate(etas))
        pm.Potential("y", (chosen - pt.log1p(sum(map(pt.exp, etas)))).sum())


def described_model(data: dict[str, Any]) -> tuple[Any, list[str]]:
    x, owners, laws = data["x"], data["owners"], list(data["hyperparameters"])
    with pm.Model() as model:
        beta = pm.Normal("beta", *data["coefficients"].T, shape=x.shape[1])
        ends = np.searchsorted(owners, np.arange(owners.max() + 2))
        etas = [x[:, a:b].copy() @ beta[a:b] for a, b in pairwise(ends)]
        theta = []
        if data["family"] == "ordinal":
            count = int(data["y"].max())
            options = {"transform": pm.distributions.transforms.ordered, "shape": count}
            theta.append(pm.Normal("cuts", *laws[0]["values"], initval=np.arange(count), **options))
            laws = laws[count:]
        hyper = [prior(f"h{j}", own["law"], own["values"]) for j, own in enumerate(laws)]
        if laws or theta:
            pm.Deterministic("hyper", pt.concatenate([pt.atleast_1d(h) for h in theta + hyper]))
        for k, term in reversed(list(enumerate(data["terms"]))):
            hyper, own = hyper[: -term["count"]], hyper[-term["count"] :]
            etas[term["owner"]] += effect(f"u{k}", term, own)
        observe(data, etas, theta + hyper)
    return model, ["beta", *["hyper"] * bool(len(data["hyperparameters"]))]
