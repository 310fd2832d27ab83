"""Refuse improper priors where the data cannot make the posterior proper."""

import numpy as np

from naismith.data.design import dependent_columns
from naismith.errors import InputError, listed, rows_listed
from naismith.model.model import Model
from naismith.model.parameters import Parameter
from naismith.model.separation import separation


def refuse_improper_posterior(model: Model) -> None:
    if cause := next(filter(None, (_cause(model, p) for p in improper_parameters(model))), None):
        raise InputError(f"the posterior is improper: {cause}; give it a proper prior")
    flat = [
        j
        for j, p in enumerate(model.coefficients)
        if p.prior.spec.name == ("reciprocal" if p.key == "rate" else "flat")
    ]
    for owner in range(len(model.offsets)):
        own = [j for j in flat if model.owners[j] == owner]
        if own and (unidentified := dependent_columns(model.x[:, own])):
            names = listed(repr(model.coefficients[own[j]].name) for j in unidentified)
            raise InputError(
                f"the posterior is improper: the data do not determine {names} under flat "
                "priors; give them proper priors"
            )
    flat = [j for j in flat if not model.owners[j]]
    ends = model.family.open_ends(model.design.response)
    if flat and (found := separation(model.x[:, flat], *ends)):
        names = listed(repr(model.coefficients[flat[j]].name) for j in found.columns)
        raise InputError(
            f"the posterior is improper: {names} can fit "
            f"{rows_listed(model.design.rows[found.rows])} perfectly by growing without limit "
            "(separation); replace the flat priors with proper ones"
        )


def improper_parameters(model: Model) -> list[Parameter]:
    return [p for p in model.parameters if not p.prior.spec.is_proper]


def _cause(model: Model, parameter: Parameter) -> str | None:
    written = f"`{parameter.key}: {parameter.prior.spec}`"
    name = parameter.prior.spec.name
    if parameter.key == "rate":
        # 1/rate is flat in the intercept. Only a Poisson likelihood is sure to outrun a flat rate.
        is_safe = name == "reciprocal" or not model.hyperparameters
        return None if is_safe else f"{written} has infinite mass on large rates"
    if parameter in model.coefficients:
        return None if name == "flat" else f"{written} has infinite mass near zero"
    for column, term in enumerate(model.terms):
        is_lone = [hyper.name for hyper in term.hyperparameters] == [parameter.name]
        if is_lone and term.kind == "groups" and not term.prefix and name == "flat":
            return _flat_group_scale(model, column, written)
    if not (model.family.scale and parameter.name == model.family.scale.name):
        return f"{written} has infinite mass on values that the data cannot rule out"
    if model.terms and (name == "reciprocal" or parameter.power < 0) and _is_saturated(model):
        return f"under {written}, the latent terms can fit every row exactly"
    # The prior density of log σ grows like σ ** growth; the likelihood falls like σ ** -spare.
    growth = 1 / parameter.power if parameter.prior.spec.name == "flat" else 0
    rows = len(model.x)
    spare = rows - sum(not p.prior.spec.is_proper for p in model.coefficients)
    if spare <= growth:
        return f"under {written}, {rows} rows are too few to rule out a large error scale"
    if growth <= 0 and rows <= model.x.shape[1] and np.linalg.matrix_rank(model.x) == rows:
        return f"under {written}, the predictors can fit all {rows} rows exactly"
    return None


def _flat_group_scale(model: Model, column: int, written: str) -> str | None:
    """For large sd the likelihood falls by one power of it for each group that pins its value."""
    codes = model.design.placements[column].codes
    low, high = model.family.open_ends(model.design.response)
    pinned = len(np.intersect1d(codes[~low], codes[~high]))
    others = sum(not p.prior.spec.is_proper for p in model.parameters) - 1
    return (
        f"under {written}, {pinned} informative groups are too few" if pinned < others + 2 else None
    )


def _is_saturated(model: Model) -> bool:
    codes = np.column_stack([own.codes for own in model.design.placements])
    cells = len(np.unique(codes, axis=0)) * sum(term.width for term in model.terms)
    reach = min(cells, sum(term.size for term in model.terms)) + len(model.coefficients)
    return reach >= len(model.x)
