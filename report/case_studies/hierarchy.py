"""Shrinkage and the hyperprior, in a model with one grouping."""

import pandas as pd

from naismith.results import MissingResult, ModelResults, StudyResults


def _scale(model: ModelResults) -> str:
    if [term["kind"] for term in model.record["terms"]] != ["groups"]:
        raise MissingResult("the model no longer has one grouping")
    return model.record["terms"][0]["parameters"][0]


def most_extreme(model: ModelResults, term: str) -> pd.Series:
    model.parameter(f"sd({term})")
    values = model.table("latent")
    return values.loc[values["unpooled"].abs().idxmax()]


def kept_shares(model: ModelResults) -> dict[str, float]:
    """τ² / (τ² + σ²/n), averaged over the posterior, for the smallest and the largest group."""
    between, within = (model.draws()[name] ** 2 for name in (_scale(model), "sigma"))
    fewest, most = model.table("latent")["count"].agg(["min", "max"])
    small, large = (float((between / (between + within / n)).mean()) for n in (fewest, most))
    return {"fewest": fewest, "most": most, "small": small, "large": large}


def hyperprior_grid(study: StudyResults, model: ModelResults) -> dict[str, float]:
    grid, name = study.table("sensitivity"), _scale(model)
    means = grid.loc[(grid["parameter"] == name) & grid["setting"].str.startswith(name), "mean"]
    if means.empty:
        raise MissingResult("the grid does not vary the hyperprior")
    return {"least": means.min(), "most": means.max(), "groups": model.record["terms"][0]["levels"]}
