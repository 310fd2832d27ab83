"""A linear model's predictive moments under reference priors, exact and simulated."""

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.reporting import numbers
from naismith.reporting.markup import Markdown, table
from naismith.results import MissingResult, Results, StudyResults

PREDICTORS = ["dist", "climb"]


def exact_moments(x: Array, y: Array, new: Array) -> tuple[Array, Array]:
    beta, (squares,), *_ = np.linalg.lstsq(x, y)
    inflation = 1 + (new * np.linalg.solve(x.T @ x, new.T).T).sum(axis=1)
    return new @ beta, squares / (len(y) - len(beta) - 2) * inflation


def moments_table(results: Results, study: StudyResults) -> Markdown:
    model, settings = study.model("normal"), results.provenance["studies"][study.name]["settings"]
    model.prior("sigma", "reciprocal")
    for name in PREDICTORS:
        model.prior(name, "flat")
    if list(model.record["effects"]) != PREDICTORS or "predict" not in settings:
        raise MissingResult("the study no longer predicts from dist and climb alone")
    races, new = (pd.read_csv(settings[key]["path"]) for key in ("data", "predict"))
    races = races.iloc[model.table("outliers")["row"] - 1]
    x = new[PREDICTORS].to_numpy(float)
    means, variances = exact_moments(races[PREDICTORS].to_numpy(float), races["time"].to_numpy(), x)

    draws = {name: values.ravel() for name, values in model.draws().items()}
    noise = np.random.default_rng(results.provenance["seed"]).standard_normal(
        (len(x), len(draws["sigma"]))
    )
    simulated = x @ np.array([draws[name] for name in PREDICTORS]) + draws["sigma"] * noise
    rows = (
        {
            "New race": race,
            "Exact mean": numbers.fixed(mean, 2),
            "Simulated mean": _with_error(times),
            "Exact variance": numbers.fixed(variance, 1),
            "Simulated variance": _with_error((times - times.mean()) ** 2),
        }
        for race, mean, variance, times in zip(
            new["race"], means, variances, simulated, strict=True
        )
    )
    return table(rows, "The predictive distribution of new record times, with Monte Carlo errors.")


def _with_error(values: Array) -> str:
    error = values.std() / np.sqrt(len(values))  # the draws are independent
    return f"{numbers.rounded(values.mean(), error / 10)} ± {numbers.plain(error, 1)}"
