"""A model in plain data, for the record and the report."""

import math
from dataclasses import asdict
from typing import Any

from naismith.config.priors import PriorSpec
from naismith.model.model import Model
from naismith.model.parameters import Parameter
from naismith.model.terms import LatentTerm


def describe(model: Model) -> dict[str, Any]:
    design = model.design
    order = {name: place for place, name in enumerate(design.names)}
    coefficients = sorted(
        model.coefficients + model.fixed_coefficients, key=lambda p: order[p.name]
    )
    stated = [*coefficients, *(p for p in model.hyperparameters if p.key)]
    margins = dict(zip(model.coefficients, model.coefficient_priors, strict=True))
    is_joint = any(p.key == "coefficients" for p in coefficients)
    joint = {"mean": model.base.tolist(), "cov": (model.mapping @ model.mapping.T).tolist()}
    return {
        "title": model.family.title,
        "equation": model.family.equation,
        "heavy_tailed": model.family.heavy_tailed,
        "if_overdispersed": model.family.if_overdispersed,
        "link": (link := model.family.link).name,
        "scale": link.scale,
        "ratio": "time" if link.is_multiplicative and design.response.is_survival else link.ratio,
        "has_exposure": link.is_multiplicative,
        "submodels": [own.parameter for own in design.submodels if not own.is_category],
        "chosen_because": model.suitability,
        **{
            name: getattr(model.family, name)
            for name in ("has_categories", "is_ordered", "zero_part", "hazard_shape")
        },
        "is_survival": design.response.is_survival,
        "modifiers": design.response.modifiers,
        "cases": int(design.response.cases.sum()),
        "events": int(design.response.cases @ ~design.response.is_censored),
        "outcome_values": design.response.codes,
        "is_discrete": model.family.is_discrete,
        "has_trials": design.response.has_trials,
        "outcomes": design.response.outcomes,
        "terms": [_term(term) for term in model.terms],
        "response": design.response.name,
        "response_columns": design.response.columns,
        "has_se": design.response.has_se,
        "has_offset": bool(design.offset.any()),
        "effects": {name: asdict(e) for name, e in zip(design.names, design.effects, strict=True)},
        "contrasts": list(design.contrasts),
        "free": model.free_names,
        "priors": [_prior(p, margins.get(p, p.prior.spec), len(order) > 1) for p in stated],
        "joint_prior": joint if is_joint else None,
    }


def _prior(parameter: Parameter, spec: PriorSpec, has_slopes: bool) -> dict[str, Any]:
    prior = parameter.prior
    return {
        "parameter": parameter.name,
        "key": parameter.key,
        "quantity": parameter.name if parameter.power == 1 else parameter.key,
        "distribution": spec.name,
        "arguments": spec.values,
        "is_default": parameter.is_default,
        "truncated_to": [x if math.isfinite(x) else None for x in (prior.lower, prior.upper)]
        * prior.is_truncated,
        "is_centred": parameter.key.endswith(("intercept", "thresholds"))
        and parameter.is_default
        and has_slopes,
    }


def _term(term: LatentTerm) -> dict[str, Any]:
    return {
        "name": term.name,
        "kind": term.kind,
        "submodel": term.prefix.removesuffix("."),
        "columns": term.structure.columns,
        "levels": len(term.structure.levels),
        "labels": term.labels,
        "title": term.title,
        "equation": term.equation,
        "parameters": [hyper.name for hyper in term.hyperparameters],
        **term.details(),
    }
