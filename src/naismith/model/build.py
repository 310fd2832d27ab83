"""Give every parameter its prior, written or default, and assemble the model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.config.model import JointNormal, ModelSettings
from naismith.config.priors import PriorSpec
from naismith.data.design import INTERCEPT, Design, Moments
from naismith.errors import InputError, listed, located
from naismith.model.default_priors import DefaultPrior
from naismith.model.densities import LOGARITHM
from naismith.model.families import Family, family_named
from naismith.model.families.base import SIGMA, Hyperparameter
from naismith.model.latent import LatentTerm, all_hyperparameters, latent_term
from naismith.model.model import Model
from naismith.model.parameters import Parameter
from naismith.model.priors import INF, Prior
from naismith.model.propriety import refuse_improper_posterior
from naismith.model.variations import Change

type Limits = tuple[float, float]


def build_model(design: Design, settings: ModelSettings) -> Model:
    """Priors that this model has no parameter for are left to the study's other models."""
    family, given = family_named(str(settings.family), bool(settings.se)), settings.priors.given
    terms, design = tuple(map(latent_term, design.structures)), family.prepared(design)
    defaults = DefaultPrior(design, family, _spread(design, family, given))
    return _with_priors(defaults, terms, given, lambda key, name, spec: spec)


def varied_model(model: Model, settings: ModelSettings, change: Change) -> Model:
    """A default slope whose mean, sd or value is set becomes a stated one."""
    given = settings.priors.given
    restated = {
        p.name: margin
        for p, margin in zip(model.coefficients, model.coefficient_priors, strict=True)
        if p.is_default and p.key == "slopes" and change.restates(p.key, p.name, margin)
    }
    if restated:
        given = given | {"slopes": given.get("slopes", {}) | restated}
    return _with_priors(model.defaults, model.terms, given, change)


def _with_priors(
    defaults: DefaultPrior,
    terms: tuple[LatentTerm, ...],
    given: Mapping[str, Any],
    vary: Callable[[str, str, PriorSpec], PriorSpec],
) -> Model:
    design, family, spread = defaults.design, defaults.family, defaults.spread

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

    def stated(name: str) -> Parameter | None:
        if "coefficients" in given:
            return parameter(name, "coefficients", PriorSpec("normal", (0, 1)), False)
        if name == INTERCEPT and "rate" in given and family.link == "log":
            return parameter(name, "rate", given["rate"], False, (0, INF), LOGARITHM)
        written = given.get(_key(name))
        written = written.get(name) if isinstance(written, Mapping) else written
        return written and parameter(name, _key(name), written, False)

    def hyperparameter(hyper: Hyperparameter) -> Parameter:
        for key, power in hyper.keys.items():
            if key in given:
                return parameter(hyper.name, key, given[key], False, hyper.limits, power)
        key, limits = hyper.name if hyper.keys else "", (hyper.default_floor, hyper.limits[1])
        return parameter(hyper.name, key, hyper.default(spread), True, limits)

    written = [stated(name) for name in design.names]
    form = defaults.independent_form(np.array([own is None for own in written], bool))
    coefficients = [
        own or parameter(name, _key(name), PriorSpec("normal", (float(mean), float(sd))), True)
        for own, name, mean, sd in zip(written, design.names, form.means, form.sds, strict=True)
    ]
    hyperparameters = tuple(map(hyperparameter, all_hyperparameters(family, terms)))
    _refuse_misuse(coefficients, hyperparameters, design)
    if "coefficients" in given:
        with located("priors.coefficients"):
            base, mapping = _joint_basis(given["coefficients"], design.names)
    else:
        base, mapping = _without_fixed(coefficients, form.mapping)
    free = tuple(p for p in coefficients if not p.is_fixed)
    fixed = tuple(p for p in coefficients if p.is_fixed)
    model = Model(design, family, terms, free, hyperparameters, fixed, base, mapping, defaults)
    refuse_improper_posterior(model)
    return model


def _key(coefficient: str) -> str:
    return "intercept" if coefficient == INTERCEPT else "slopes"


def _spread(design: Design, family: Family, given: Mapping[str, Any]) -> float:
    if family.link != "identity":
        return 1.0
    # Values can agree by chance more closely than their known errors would have them.
    noise = 0.0 if family.has_scale else Moments.of(design.known).root_mean_square
    for key, power in SIGMA.keys.items() if family.has_scale else ():
        if key in given and given[key].is_fixed and given[key].values[0] > 0:
            noise = float(given[key].values[0] ** power)
    if spread := max(Moments.of(family.working_response(design)).sd, noise):
        return spread
    raise InputError(
        f"the response {design.response.name!r} is {design.y[0]:g} in every row, "
        "so its error scale cannot be estimated"
    )


def _without_fixed(coefficients: list[Parameter], mapping: Array) -> tuple[Array, Array]:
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
