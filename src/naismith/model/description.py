"""A model in plain data, for the record and the report."""

import math
from dataclasses import asdict
from typing import Any

from naismith.config.priors import PriorSpec
from naismith.data.design import INTERCEPT
from naismith.model.latent import LatentTerm
from naismith.model.latent.areal import Areal
from naismith.model.model import Model
from naismith.model.parameters import Parameter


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
        "link": model.family.link,
        "is_discrete": model.family.is_discrete,
        "has_trials": design.response.has_trials,
        "outcomes": design.response.outcomes,
        "terms": [_term(term) for term in model.terms],
        "response": design.response.name,
        "response_columns": design.response.columns,
        "has_se": model.family.uses_known and not model.family.is_discrete,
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
        "is_centred": parameter.name == INTERCEPT and parameter.is_default and has_slopes,
    }


def _term(term: LatentTerm) -> dict[str, Any]:
    return {
        "name": term.structure.name,
        "kind": type(term.structure).__name__.lower(),
        "columns": term.structure.columns,
        "levels": term.size,
        "title": term.title,
        "equation": term.equation,
        "is_approximate": not getattr(term, "is_exact", True),
        "is_global": getattr(term.structure, "lonlat", False),
        "islands": term.islands if isinstance(term, Areal) else [],
        "parameters": [hyper.name for hyper in term.hyperparameters],
    }
