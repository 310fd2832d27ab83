"""The marginal likelihood: exact where it can be, otherwise by bridge sampling."""

from dataclasses import dataclass

import numpy as np

from naismith.analysis import bridges
from naismith.arrays import Array
from naismith.config.model import Sampling
from naismith.errors import InputError, listed
from naismith.fitting.landscape import Landscape
from naismith.fitting.posterior import Posterior
from naismith.fitting.sampling import sample
from naismith.model.model import Model
from naismith.model.propriety import improper_parameters
from naismith.model.randomness import subseed
from naismith.samplers.exact import is_conjugate
from naismith.samplers.field.marginal import FieldMarginal
from naismith.samplers.field.scale_mixture import is_saturated
from naismith.samplers.quadrature import tabulate

TARGET_ERROR = 0.01
_AIM = 0.007  # leaves room for a prior's reweighting, and for the error of the error
_LONGER_RUN = Sampling(target_ess=30_000, max_draws=50_000)
_QUADRATURE_WORK = 1e6


@dataclass(frozen=True)
class Evidence:
    log_evidence: float
    error: float  # a standard error; 0 where the value is exact
    method: str


def improper_priors(model: Model) -> list[str]:
    return list(dict.fromkeys(f"{p.key}: {p.prior.spec}" for p in improper_parameters(model)))


def evidence(posterior: Posterior) -> Evidence:
    if improper := improper_priors(posterior.model):
        raise InputError(f"the evidence is undefined under an improper prior ({listed(improper)})")
    return log_normaliser(posterior)


def log_normaliser(posterior: Posterior, aim: float = _AIM) -> Evidence:
    """The log integral of prior times likelihood, whether or not the prior is normalised."""
    model, landscape = posterior.model, posterior.landscape
    if (value := _exact(landscape)) is not None:
        return Evidence(value, 0.0, "exact")
    if landscape.target is None or not (model.family.has_scale or landscape.suits_independence):
        route = bridges.over_precisions if is_saturated(model) else bridges.tempered
        return Evidence(*route(posterior, aim), "bridge sampling")
    value, error = bridges.direct(landscape, posterior.run.states, aim)
    if error > max(aim, TARGET_ERROR) and posterior.affordable_refits >= 8:
        # More proposals have stopped helping, so the chains are what is short.
        landscape = Landscape(model, subseed(posterior.seed, "longer run"))
        longer = sample(landscape, "auto", _LONGER_RUN)
        if not longer.problems:
            value, error = bridges.direct(landscape, longer.states, aim)
    return Evidence(value, error, "bridge sampling")


def _exact(landscape: Landscape) -> float | None:
    """Where Gaussian integrals leave at most one dimension for quadrature."""
    model, target = landscape.model, landscape.target
    if is_conjugate(model) and len(model.free):
        return landscape.exact.scale.log_integral
    is_linear = model.family.is_gaussian and model.has_gaussian_priors and model.coefficients
    if target is model and is_linear:
        target = FieldMarginal(model, landscape.basis)
    if target is None or len(target.free) > 1:
        return None
    if not len(target.free):
        return float(target.log_density(np.empty((1, 0)))[0])
    if target.work > _QUADRATURE_WORK or target.parameters[target.free[0]].prior.is_discrete:
        return None
    centre, scale = landscape.modes[0].point[0], abs(landscape.modes[0].factor[0, 0])

    def stretched(t: Array) -> Array:
        with np.errstate(all="ignore"):
            return target.log_density((centre + scale * np.sinh(t))[:, None]) + np.log(
                scale * np.cosh(t)
            )

    return tabulate(stretched, -30, 30).log_integral
