"""Whether the priors matter: conclusions that flip along the grid, and how far estimates move."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding
from naismith.reporting.subject import Subject, free_coefficients
from naismith.results import ModelResults

_DIRECTIONS = {1: "lies above zero", 0: "includes zero", -1: "lies below zero"}
_MOST_FLIPS = 3


def sensitivity(subject: Subject) -> Iterator[Finding]:
    if (model := subject.leading) is None:
        return
    grid = subject.study.table("sensitivity")
    own = grid[grid["model"] == model.name]
    flips = [*_factor_flips(subject), *_direction_flips(subject, model, own)]
    sentences = flips[:_MOST_FLIPS]
    if len(flips) > _MOST_FLIPS:
        sentences.append(f"{numbers.counted(len(flips) - _MOST_FLIPS, 'more conclusion')} flipped.")
    if not flips and (grid["method"] != "unavailable").any():
        sentences.append("No conclusion flips along the grid of priors.")
    sentences += _largest_move(subject, model, own)
    power = subject.study.table("power_scaling")
    led = power[(power["model"] == model.name) & (power["diagnosis"] == "mostly the prior")]
    if len(led):
        names = listed(subject.parameter(model, name) for name in led["parameter"])
        sentences.append(f"The prior, more than the data, decides {names}.")
    if len(missing := grid[grid["method"] == "unavailable"]):
        sentences.append(f"Some fits could not be made and are left out: at {_points(missing)}.")
    if sentences:
        yield Finding("Priors", " ".join(sentences), "caution" if flips else "note")


def _factor_flips(subject: Subject) -> Iterator[str]:
    known = subject.study.table("comparison").dropna(subset="log_evidence")
    factors = subject.study.table("bayes_factors")
    reversed_ = factors[factors["log_bayes_factor"] < -3 * factors["error"]]
    for _, rows in known.groupby("response", sort=False):
        best = rows.loc[rows["log_evidence"].idxmax(), "model"]
        for rival, points in reversed_[reversed_["model"] == best].groupby("against", sort=False):
            yield f"The Bayes factor flips to favour {rival} over {best} at {_points(points)}."


def _direction_flips(subject: Subject, model: ModelResults, grid: pd.DataFrame) -> Iterator[str]:
    slopes = [name for name in free_coefficients(model) if name != "Intercept"]
    for name in slopes + model.record["contrasts"]:
        rows = grid[(grid["parameter"] == name) & (grid["sd"] > 0)]
        baseline = int(_direction(model.parameter(name)))
        if len(flipped := rows[_direction(rows) != baseline]):
            yield (
                f"The conclusion about {subject.parameter(model, name)} flips: its interval "
                f"{_DIRECTIONS[baseline]} under the stated priors, but not at {_points(flipped)}."
            )


def _direction(rows: pd.DataFrame | pd.Series) -> np.ndarray:
    return np.asarray(rows["lower"] > 0, int) - np.asarray(rows["upper"] < 0, int)


def _largest_move(subject: Subject, model: ModelResults, grid: pd.DataFrame) -> list[str]:
    rows = grid[grid["parameter"].isin(free_coefficients(model)) & (grid["sd"] > 0)]
    if rows.empty:
        return []
    baseline = model.summary.loc[rows["parameter"]].set_axis(rows.index)
    moves = ((rows["mean"] - baseline["mean"]) / baseline["sd"]).abs()
    if moves.max() < 0.1:
        return [f"No coefficient{subject.under(model)} moves by a tenth of its posterior sd."]
    worst = rows.loc[[moves.idxmax()]]
    return [
        f"The coefficient that moves most{subject.under(model)} is "
        f"{subject.parameter(model, worst['parameter'].iloc[0])}, by {moves.max():.1f} "
        f"posterior sds at {_points(worst)}."
    ]


def _points(rows: pd.DataFrame) -> str:
    values = rows.groupby("setting", sort=False)["value"].unique()
    return "; ".join(
        f"{name} = {listed(map(numbers.plain, found))}" for name, found in values.items()
    )
