"""Give every parameter its prior, written or default, and assemble the model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.config.model import JointNormal, ModelSettings
from naismith.config.priors import PriorSpec
from naismith.data.design import INTERCEPT, Design, Moments
from naismith.errors import InputError, listed, located
from naismith.model.densities import LOGARITHM
from naismith.model.families import Family, family_named
from naismith.model.families.base import SIGMA, Hyperparameter
from naismith.model.latent import LatentTerm, all_hyperparameters, latent_term
from naismith.model.model import Model
from naismith.model.parameters import Parameter
from naismith.model.priors import INF, Prior
from naismith.model.propriety import refuse_improper_posterior

DEFAULT_WIDTH = 2.5

# Given a prior's key, its parameter's name and the prior, returns the prior to use instead.
type Variation = Callable[[str, str, PriorSpec], PriorSpec]
type Limits = tuple[float, float]


def build_model(design: Design, settings: ModelSettings) -> Model:
    """Priors that this model has no parameter for are left to the study's other models."""
    family = family_named(str(settings.family), bool(settings.se))
    terms = tuple(map(latent_term, design.structures))
    return _with_priors(
        family.prepared(design), family, terms, settings, lambda key, name, spec: spec
    )


def varied_model(model: Model, settings: ModelSettings, vary: Variation) -> Model:
    return _with_priors(model.design, model.family, model.terms, settings, vary)


def _with_priors(
    design: Design,
    family: Family,
    terms: tuple[LatentTerm, ...],
    settings: ModelSettings,
    vary: Variation,
) -> Model:
    given = settings.priors.given
    spread, centres = _spread(design, family, given), _default_centres(design, family)

    def parameter(
        name: str,
        key: str,
        spec: PriorSpec,
        is_default: bool,
        limits: Limits = (-INF, INF),
        power: float = 1,
    ) -> Parameter:
        with located(f"priors.{key}"):
            return Parameter(name, key, Prior(vary(key, name, spec), *limits), power, is_default)

    def coefficient(column: int, name: str) -> Parameter:
        if "coefficients" in given:
            return parameter(name, "coefficients", PriorSpec("normal", (0, 1)), False)
        if name == INTERCEPT and "rate" in given and family.link == "log":
            return parameter(name, "rate", given["rate"], False, (0, INF), LOGARITHM)
        key = "intercept" if name == INTERCEPT else "slopes"
        written = given.get(key)
        if isinstance(written, Mapping):
            written = written.get(name)
        spec = written or _normal(centres[column], _default_scale(design, family, column, spread))
        return parameter(name, key, spec, written is None)

    def hyperparameter(hyper: Hyperparameter) -> Parameter:
        for key, power in hyper.keys.items():
            if key in given:
                return parameter(hyper.name, key, given[key], False, hyper.limits, power)
        key, limits = hyper.name if hyper.keys else "", (hyper.default_floor, hyper.limits[1])
        return parameter(hyper.name, key, hyper.default(spread), True, limits)

    coefficients = [coefficient(column, name) for column, name in enumerate(design.names)]
    hyperparameters = tuple(map(hyperparameter, all_hyperparameters(family, terms)))
    _refuse_misuse(coefficients, hyperparameters, design)
    if "coefficients" in given:
        with located("priors.coefficients"):
            base, mapping = _joint_basis(given["coefficients"], design.names)
    else:
        base, mapping = _independent_basis(coefficients, design)
    free = tuple(p for p in coefficients if not p.is_fixed)
    fixed = tuple(p for p in coefficients if p.is_fixed)
    model = Model(design, family, terms, free, hyperparameters, fixed, base, mapping, spread)
    refuse_improper_posterior(model)
    return model


def _normal(mean: float, scale: float) -> PriorSpec:
    return PriorSpec("normal", (float(mean), DEFAULT_WIDTH * scale))


def _spread(design: Design, family: Family, given: Mapping[str, Any]) -> float:
    if family.link != "identity":
        return 1.0
    # Values can agree by chance more closely than their known errors would have them.
    noise = 0.0 if family.has_scale else Moments.of(design.known).root_mean_square
    for key, power in SIGMA.keys.items() if family.has_scale else ():
        if key in given and given[key].is_fixed and given[key].values[0] > 0:
            noise = float(given[key].values[0] ** power)
    if spread := max(design.moments[-1].sd, noise):
        return spread
    raise InputError(
        f"the response {design.response.name!r} is {design.y[0]:g} in every row, "
        "so its error scale cannot be estimated"
    )


def _default_centres(design: Design, family: Family) -> Array:
    """Levels that stand in for the intercept under an offset share its centre, as the exposure's
    units would otherwise matter."""
    shares = np.array([name == INTERCEPT for name in design.names], float)
    if not shares.any() and design.names and family.link != "identity" and design.offset.any():
        shares = np.linalg.lstsq(design.x, np.ones(len(design.y)))[0].round(9)
        shares *= np.allclose(design.x @ shares, 1)
    return shares * family.centre(design) + 0.0


def _default_scale(design: Design, family: Family, column: int, spread: float) -> float:
    x, y = design.moments[column], design.moments[-1]
    if design.names[column] == INTERCEPT:
        return spread
    if INTERCEPT not in design.names:
        size = max(y.root_mean_square, spread * (spread > y.sd))
        return (size if family.link == "identity" else 1) / (x.root_mean_square or 1)
    return spread / (x.sd or x.root_mean_square or 1)


def _independent_basis(coefficients: list[Parameter], design: Design) -> tuple[Array, Array]:
    mapping = np.eye(len(coefficients))
    for j, parameter in enumerate(coefficients):
        if parameter.name == INTERCEPT and parameter.is_default:
            # Its prior holds at the predictors' means.
            mapping[j] = [-column.mean for column in design.moments[:-1]]
            mapping[j, j] = 1
    is_fixed = np.array([p.is_fixed for p in coefficients], dtype=bool)
    values = [p.state(np.array(p.prior.spec.values[0])) for p in coefficients if p.is_fixed]
    return mapping[:, is_fixed] @ np.array(values), np.ascontiguousarray(mapping[:, ~is_fixed])


def _joint_basis(prior: JointNormal, names: tuple[str, ...]) -> tuple[Array, Array]:
    size = len(names)
    if {len(prior.mean), len(prior.cov), *map(len, prior.cov)} != {size}:
        raise InputError(
            f"mean needs {size} values and cov {size} rows of {size}, for {listed(names, 10)}"
        )
    cov = np.array(prior.cov)
    if not np.allclose(cov, cov.T, rtol=1e-8, atol=0):
        raise InputError("cov must be symmetric")
    try:
        return np.array(prior.mean), np.linalg.cholesky(cov)
    except np.linalg.LinAlgError:
        raise InputError("cov must be positive definite") from None


def _refuse_misuse(
    coefficients: list[Parameter], hyperparameters: tuple[Parameter, ...], design: Design
) -> None:
    taken = {name for p in hyperparameters if p.key for name in (p.name, p.key)}
    taken |= {p.key for p in coefficients if p.power != 1}
    for parameter in coefficients:
        if parameter.name in taken:
            raise InputError(
                f"the predictor {parameter.name!r} has the name of a parameter; "
                f"rename the column, or write I({parameter.name})"
            )
        taken.add(parameter.name)
    if twins := taken & set(design.contrasts):
        raise InputError(f"the contrast {min(twins)!r} has the name of a parameter; rename it")
    for parameter in (*coefficients, *hyperparameters):
        if parameter.prior.is_discrete and parameter.key != "nu":
            raise InputError(f"priors.{parameter.key}: discrete_gamma is only for nu")
