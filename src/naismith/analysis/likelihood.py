"""The maximum-likelihood fit of a model with a link, to set beside its posterior."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from naismith.model.model import Model
from naismith.model.separation import separation

COLUMNS = ["parameter", "estimate", "se", "z", "p_value", "lower", "upper"]
_MOST_CELLS = 30_000_000


@dataclass(frozen=True)
class MaximumLikelihood:
    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    fit: dict[str, float] = field(default_factory=dict)
    separation: dict[str, Any] | None = None  # then no maximum exists


def maximum_likelihood(model: Model, interval: float) -> MaximumLikelihood:
    """Fixed coefficients stay fixed. There is no table under latent terms, or past a size."""
    design, names = model.design, [parameter.name for parameter in model.coefficients]
    if not model.family.is_discrete or not names or design.submodels or model.family.has_categories:
        return MaximumLikelihood()
    x = design.x[:, [design.names.index(name) for name in names]]
    if found := separation(x, *model.family.open_ends(design.response)):
        described = {"parameters": [names[j] for j in found.columns], "rows": len(found.rows)}
        return MaximumLikelihood(separation=described)
    if model.terms or x.size > _MOST_CELLS or len(x) <= len(names):
        return MaximumLikelihood()
    fixed = {p.name: p.prior.spec.values[0] for p in model.hyperparameters if p.is_fixed}
    offset = design.offset.copy()
    for parameter in model.fixed_coefficients:
        value = parameter.state(np.array(parameter.prior.spec.values[0]))
        offset += value * design.x[:, design.names.index(parameter.name)]
    # An orthonormal design keeps the fit accurate whatever the units and origins.
    q, upper = np.linalg.qr(x)
    with warnings.catch_warnings(action="ignore"):
        if (glm := model.family.glm(design.response, q, offset, fixed)) is None:
            return MaximumLikelihood()
        result, shape = glm
        fit = {
            "log_likelihood": result.llf,
            "deviance": result.deviance,
            "pearson": result.pearson_chi2,
        }
    if not result.converged:
        return MaximumLikelihood()
    back = np.linalg.inv(upper)
    test = result.t_test(back)
    columns = (
        names,
        test.effect,
        np.ravel(test.sd),
        np.ravel(test.tvalue),
        np.ravel(test.pvalue),
        *test.conf_int(1 - interval).T,
    )
    fit |= {"residual_df": len(x) - len(names)} | shape
    return MaximumLikelihood(
        pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))),
        {k: float(v) for k, v in fit.items()},
    )
