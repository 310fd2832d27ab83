"""A model in plain data, for the record and the report."""

from dataclasses import asdict
from typing import Any

from naismith.data.design import INTERCEPT
from naismith.model.model import Model
from naismith.model.parameters import Parameter


def describe(model: Model) -> dict[str, Any]:
    design = model.design
    order = {name: place for place, name in enumerate(design.names)}
    coefficients = sorted(
        model.coefficients + model.fixed_coefficients, key=lambda p: order[p.name]
    )
    stated = [*coefficients, *(p for p in model.hyperparameters if p.key)]
    is_joint = any(p.key == "coefficients" for p in coefficients)
    joint = {"mean": model.base.tolist(), "cov": (model.mapping @ model.mapping.T).tolist()}
    return {
        "title": model.family.title,
        "equation": model.family.equation,
        "heavy_tailed": model.family.heavy_tailed,
        "response": design.response.name,
        "response_columns": design.response.columns,
        "has_offset": bool(design.offset.any()),
        "effects": {name: asdict(e) for name, e in zip(design.names, design.effects, strict=True)},
        "contrasts": list(design.contrasts),
        "free": model.free_names,
        "priors": [_prior(parameter, len(order) > 1) for parameter in stated],
        "joint_prior": joint if is_joint else None,
    }


def _prior(parameter: Parameter, has_slopes: bool) -> dict[str, Any]:
    prior = parameter.prior
    is_truncated = not prior.spec.is_fixed and prior.floor > prior.law.support[0]
    return {
        "parameter": parameter.name,
        "key": parameter.key,
        "quantity": parameter.name if parameter.power == 1 else parameter.key,
        "distribution": prior.spec.name,
        "arguments": prior.spec.values,
        "is_default": parameter.is_default,
        "truncated_below": prior.floor if is_truncated else None,
        "is_centred": parameter.name == INTERCEPT and parameter.is_default and has_slopes,
    }
