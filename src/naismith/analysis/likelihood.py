"""The maximum-likelihood fit of a model with a link, to set beside its posterior."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from naismith.arrays import Array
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
    if not model.family.is_discrete or not names:
        return MaximumLikelihood()
    x = design.x[:, [design.names.index(name) for name in names]]
    if found := separation(x, *model.family.open_ends(design)):
        described = {"parameters": [names[j] for j in found.columns], "rows": len(found.rows)}
        return MaximumLikelihood(separation=described)
    if model.terms or not model.family.classical or x.size > _MOST_CELLS or len(x) <= len(names):
        return MaximumLikelihood()
    offset = design.offset.copy()
    for parameter in model.fixed_coefficients:
        value = parameter.state(np.array(parameter.prior.spec.values[0]))
        offset += value * design.x[:, design.names.index(parameter.name)]
    # An orthonormal design keeps the fit accurate whatever the units and origins.
    q, upper = np.linalg.qr(x)
    with warnings.catch_warnings(action="ignore"):
        result, shape = _glm(model, q, offset)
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


def _glm(model: Model, x: Array, offset: Array) -> tuple[Any, dict[str, float]]:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    y, trials = model.design.y, model.design.known
    if model.family.classical == "Binomial":
        return GLM(np.column_stack([y, trials - y]), x, families.Binomial(), offset).fit(), {}
    result = GLM(y, x, families.Poisson(), offset).fit()
    if model.family.classical == "Poisson":
        return result, {}
    (dispersion,), shape = model.hyperparameters, np.inf
    for _ in range(25):  # the coefficients and the dispersion in turn, as they are orthogonal
        previous, eta = shape, np.log(result.mu)
        best = optimize.minimize_scalar(
            lambda t, eta=eta: -model.family.log_likelihood(y, eta, np.exp(t)).sum(),
            bounds=(-14, 14),
        )
        shape = dispersion.prior.spec.values[0] if dispersion.is_fixed else np.exp(best.x)
        result = GLM(y, x, families.NegativeBinomial(alpha=1 / shape), offset).fit(result.params)
        if abs(np.log(shape) - np.log(previous)) < 1e-4:
            break
    return result, {"dispersion": shape}
