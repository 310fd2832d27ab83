"""Whether the priors matter: conclusions that flip along the grid, and how far estimates move."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.findings.comparison import ERRORS, WEAK_FACTOR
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
        yield Finding("Priors", " ".join(sentences), "caution" if flips or len(led) else "note")


def _factor_flips(subject: Subject) -> Iterator[str]:
    known = subject.study.table("comparison").dropna(subset="log_evidence")
    factors = subject.study.table("bayes_factors")
    for _, rows in known.groupby("response", sort=False):
        evidence = rows.set_index("model")["log_evidence"]
        best = evidence.idxmax()
        for rival, points in factors[factors["model"] == best].groupby("against", sort=False):
            baseline = int(evidence[best] - evidence[rival] > WEAK_FACTOR)
            ends = (points["log_bayes_factor"] + way * ERRORS * points["error"] for way in (-1, 1))
            low, high = (np.digitize(end, [-WEAK_FACTOR, WEAK_FACTOR]) - 1 for end in ends)
            for side, name in {-1: rival, 0: "neither", 1: best}.items():
                if side != baseline and len(moved := points[(low == side) & (high == side)]):
                    yield (
                        f"Between {best} and {rival}, the Bayes factor flips to favour {name} "
                        f"at {_points(moved)}."
                    )


def _direction_flips(subject: Subject, model: ModelResults, grid: pd.DataFrame) -> Iterator[str]:
    names = [name for name in free_coefficients(model) if name != "Intercept"]
    if not names and model.record["link"] == "identity":
        names = free_coefficients(model)
    for name in names + model.record["contrasts"]:
        rows, stated = grid[(grid["parameter"] == name) & (grid["sd"] > 0)], model.parameter(name)
        baseline, margin = int(_direction(stated, 0)), ERRORS * stated["mcse_interval"]
        is_sure = (_direction(rows, margin) != baseline) & (_direction(rows, -margin) != baseline)
        if len(flipped := rows[is_sure]):
            yield (
                f"The conclusion about {subject.parameter(model, name)} flips: its interval "
                f"{_DIRECTIONS[baseline]} under the stated priors, but not at {_points(flipped)}."
            )


def _direction(rows: pd.DataFrame | pd.Series, margin: float) -> np.ndarray:
    return np.asarray(rows["lower"] > margin, int) - np.asarray(rows["upper"] < -margin, int)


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
