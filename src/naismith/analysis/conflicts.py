"""Stated priors whose mass lies far from where the data put their parameters."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import special

from naismith.arrays import Array
from naismith.config.model import ModelSettings, Priors
from naismith.config.priors import PriorSpec
from naismith.fitting.posterior import Posterior
from naismith.model.build import build_model
from naismith.model.model import Model
from naismith.model.parameters import Parameter
from naismith.model.priors import Prior
from naismith.model.randomness import stream

LEVEL = 0.01  # the chance that priors which the truth was drawn from are said to conflict
_LEAST_DROP = 3.0  # in log density: a Normal's, at about 2.5 sds
_INFORMED = 0.5  # the data place a parameter if they narrow its prior to this share
_LEVELS, _PRIOR_DRAWS = special.expit(np.linspace(-20, 20, 801)), 1000


def conflicts(posterior: Posterior, settings: ModelSettings) -> dict[str, Array]:
    """Each parameter in conflict, with its draws under default priors, which let the data speak."""
    stated = list(_stated(posterior.model))
    if not stated or not posterior.affordable_refits:
        return {}
    defaults = settings.model_copy(update={"priors": Priors(**_fixed(settings.priors.given))})
    model = build_model(posterior.model.design, defaults)
    if (alone := posterior.refit(model, "default priors")) is None:
        return {}
    widths = relative_widths(alone)
    return {
        p.name: alone.named[p.name].ravel()
        for p in stated
        if widths[p.name] < _INFORMED
        and _is_far(p, p.value(alone.named[p.name].ravel()), LEVEL / len(stated))
    }


def relative_widths(posterior: Posterior) -> dict[str, float]:
    """Each free parameter's interquartile range, as a share of that under the prior."""
    model, rng = posterior.model, stream(posterior.seed, "prior widths")
    states = rng.normal(0, 1e100, (_PRIOR_DRAWS, len(model.parameters)))  # where it is improper
    with np.errstate(all="ignore"):
        for j, p in enumerate(model.parameters):
            if p.prior.spec.is_proper or p.is_fixed:
                levels = (rng.permutation(_PRIOR_DRAWS) + 0.5) / _PRIOR_DRAWS
                states[:, j] = np.clip(p.state(p.prior.quantile(levels)), -1e100, 1e100)
        before = model.named(states)
        return {
            name: _width(posterior.named[name]) / _width(before[name]) for name in model.free_names
        }


def _width(draws: Array) -> float:
    return np.ptp(np.quantile(draws, [0.25, 0.75]))


def _stated(model: Model) -> Iterator[Parameter]:
    """Those with a proper prior of the user's. A joint Normal gives its margins."""
    for p in (model.parameters[j] for j in model.free):
        if p.key == "coefficients":
            row = model.design.names.index(p.name)
            sd = p.prior.spec.values[1] * np.linalg.norm(model.mapping[row])
            yield Parameter(p.name, p.key, Prior(PriorSpec("normal", (model.base[row], float(sd)))))
        elif not p.is_default and p.prior.spec.is_proper:
            yield p


def _fixed(given: Mapping[str, Any]) -> dict[str, Any]:
    """Fixed values are part of the model, so they stay."""
    kept: dict[str, Any] = {}
    for key, prior in given.items():
        if isinstance(prior, Mapping) and (own := _fixed(prior)):
            kept[key] = own
        elif isinstance(prior, PriorSpec) and prior.is_fixed:
            kept[key] = prior.values[0]
    return kept


def _is_far(parameter: Parameter, values: Array, level: float) -> bool:
    """In the prior's tail, allowing for the values' own spread, and where its density is low.

    A vague prior on a scale can leave the data in its tail, as half_normal(1000) and
    gamma(0.001, 0.001) do, but its density there is high, for the value or for its logarithm.
    """
    prior = parameter.prior
    with np.errstate(all="ignore"):
        below = np.interp(values, prior.quantile(_LEVELS), _LEVELS).mean()
        places = np.array([prior.quantile(np.array([0.5]))[0], np.median(values)])
        if not prior.lower < places[1] < prior.upper:
            drop = np.inf
        else:
            places = places.round() if prior.is_discrete else np.fmax(places, prior.lower + 1e-300)
            drop = -np.diff(prior.log_density(places))[0]
            if prior.lower >= 0:
                drop = min(drop, drop + np.log(places[0]) - np.log(places[1]))
    return bool(2 * min(below, 1 - below) < level and drop > _LEAST_DROP)
