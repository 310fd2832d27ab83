"""Refuse improper priors where the data cannot make the posterior proper."""

import numpy as np

from naismith.data.design import dependent_columns
from naismith.errors import InputError, listed
from naismith.model.model import Model
from naismith.model.parameters import Parameter


def refuse_improper_posterior(model: Model) -> None:
    if cause := next(filter(None, (_cause(model, p) for p in improper_parameters(model))), None):
        raise InputError(f"the posterior is improper: {cause}; give it a proper prior")
    flat = [j for j, p in enumerate(model.coefficients) if not p.prior.spec.is_proper]
    if flat and (unidentified := dependent_columns(model.x[:, flat])):
        names = listed(repr(model.coefficients[flat[j]].name) for j in unidentified)
        raise InputError(
            f"the posterior is improper: the data do not determine {names} under flat priors; "
            "give them proper priors"
        )


def improper_parameters(model: Model) -> list[Parameter]:
    return [p for p in model.parameters if not p.prior.spec.is_proper]


def _cause(model: Model, parameter: Parameter) -> str | None:
    written = f"`{parameter.key}: {parameter.prior.spec}`"
    if parameter in model.coefficients:
        is_flat = parameter.prior.spec.name == "flat"
        return None if is_flat else f"{written} has infinite mass near zero"
    if parameter.name != "sigma":
        return f"{written} has infinite mass on large values, which the data cannot rule out"
    # The prior density of log σ grows like σ ** growth; the likelihood falls like σ ** -spare.
    growth = 1 / parameter.power if parameter.prior.spec.name == "flat" else 0
    rows = len(model.x)
    spare = rows - sum(not p.prior.spec.is_proper for p in model.coefficients)
    if spare <= growth:
        return f"under {written}, {rows} rows are too few to rule out a large error scale"
    if growth <= 0 and rows <= model.x.shape[1] and np.linalg.matrix_rank(model.x) == rows:
        return f"under {written}, the predictors can fit all {rows} rows exactly"
    return None
