"""Whether the priors matter: conclusions that flip along the grid, and how far estimates move."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from naismith.analysis.power_scaling import CONFLICT, LED
from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.findings.comparison import ERRORS, WEAK_FACTOR
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView, free_coefficients
from naismith.results import ModelResults

_DIRECTIONS = {1: "lies above zero", 0: "includes zero", -1: "lies below zero"}
_MOST_FLIPS = 3
NOTABLE_MOVE = 1.0  # posterior sds
# What only drifts across a threshold has not flipped. A Bayes factor must change threefold, and the
# end of an interval must move by this many posterior sds.
_LEAST_MOVE = 0.25


def sensitivity(view: StudyView) -> Iterator[Finding]:
    if (model := view.leading) is None:
        return
    yield from _conflicts(view)
    grid = view.study.table("sensitivity")
    own = grid[grid["model"] == model.name]
    flips = [*_factor_flips(view), *_direction_flips(view, model, own)]
    sentences = flips[:_MOST_FLIPS]
    if len(flips) > _MOST_FLIPS:
        sentences.append(f"{numbers.counted(len(flips) - _MOST_FLIPS, 'more conclusion')} flipped.")
    if not flips and (grid["method"] != "unavailable").any():
        sentences.append("No conclusion flips along the grid of priors.")
    moved, size = _largest_move(view, model, own)
    sentences += moved
    power = view.study.table("power_scaling")
    led = power[(power["model"] == model.name) & (power["diagnosis"] == LED)]
    if len(led):
        names = listed(view.parameter(model, name) for name in led["parameter"])
        sentences.append(f"The prior, more than the data, decides {names}.")
    if len(missing := grid[grid["method"] == "unavailable"]):
        sentences.append(f"Some fits could not be made and are left out: at {_points(missing)}.")
    if sentences:
        matters = flips or len(led) or size >= NOTABLE_MOVE
        yield Finding("Priors", " ".join(sentences), "caution" if matters else "note")


def _conflicts(view: StudyView) -> Iterator[Finding]:
    power = view.study.table("power_scaling")
    for model in view.ranked:
        rows = power[(power["model"] == model.name) & (power["diagnosis"] == CONFLICT)]
        sentences = [_conflict(view, model, row) for row in rows[:_MOST_FLIPS].itertuples()]
        if len(rest := rows["parameter"][_MOST_FLIPS:]):
            names = listed(view.parameter(model, name) for name in rest)
            sentences.append(f"The same goes for {names}.")
        if sentences:
            yield Finding("Prior conflict", " ".join(sentences), "caution")


def _conflict(view: StudyView, model: ModelResults, row: Any) -> str:
    error, stated = (row.data_upper - row.data_lower) / 100, model.parameter(row.parameter)
    return (
        f"The stated prior for {view.parameter(model, row.parameter)}{view.under(model)} "
        "conflicts with the data. Under default priors its median is "
        f"{numbers.rounded(row.data_median, error)} "
        f"({numbers.interval(row.data_lower, row.data_upper, 2 * error)}), far out in the stated "
        "prior’s tail; under the stated priors it is "
        f"{numbers.rounded(stated['median'], stated['mcse_median'])}."
    )


def _factor_flips(view: StudyView) -> Iterator[str]:
    known = view.study.table("comparison").dropna(subset="log_evidence")
    factors = view.study.table("bayes_factors")
    for _, rows in known.groupby("response", sort=False):
        evidence = rows.set_index("model")["log_evidence"]
        best = evidence.idxmax()
        for rival, points in factors[factors["model"] == best].groupby("against", sort=False):
            stated = evidence[best] - evidence[rival]
            baseline = int(stated > WEAK_FACTOR)
            points = points[(points["log_bayes_factor"] - stated).abs() > WEAK_FACTOR]
            ends = (points["log_bayes_factor"] + way * ERRORS * points["error"] for way in (-1, 1))
            low, high = (np.digitize(end, [-WEAK_FACTOR, WEAK_FACTOR]) - 1 for end in ends)
            for side, name in {-1: rival, 0: "neither", 1: best}.items():
                if side != baseline and len(moved := points[(low == side) & (high == side)]):
                    yield (
                        f"Between {best} and {rival}, the Bayes factor flips to favour {name} "
                        f"at {_points(moved)}."
                    )


def _direction_flips(view: StudyView, model: ModelResults, grid: pd.DataFrame) -> Iterator[str]:
    names = [name for name in free_coefficients(model) if name != "Intercept"]
    if not names and model.record["link"] == "identity":
        names = free_coefficients(model)
    for name in names + model.record["contrasts"]:
        rows, stated = grid[(grid["parameter"] == name) & (grid["sd"] > 0)], model.parameter(name)
        baseline, margin = int(_direction(stated, 0)), ERRORS * stated["mcse_interval"]
        is_sure = (_direction(rows, margin) != baseline) & (_direction(rows, -margin) != baseline)
        end = "lower" if stated["lower"] + stated["upper"] > 0 else "upper"
        moves = (rows[["lower", "upper"]] - stated[["lower", "upper"]].astype(float)).abs()
        is_far = (moves[end] if baseline else moves.max(axis=1)) > _LEAST_MOVE * stated["sd"]
        if len(flipped := rows[is_sure & is_far]):
            yield (
                f"The conclusion about {view.parameter(model, name)} flips: its interval "
                f"{_DIRECTIONS[baseline]} under the stated priors, but not at {_points(flipped)}."
            )


def _direction(rows: pd.DataFrame | pd.Series, margin: float) -> np.ndarray:
    return np.asarray(rows["lower"] > margin, int) - np.asarray(rows["upper"] < -margin, int)


def _largest_move(
    view: StudyView, model: ModelResults, grid: pd.DataFrame
) -> tuple[list[str], float]:
    """Of every estimate but ν, which nobody quotes and the data seldom pin down."""
    names = [name for name in model.record["free"] + model.record["contrasts"] if name != "nu"]
    rows = grid[grid["parameter"].isin(names) & (grid["sd"] > 0)]
    if rows.empty:
        return [], 0.0
    baseline = model.summary.loc[rows["parameter"]].set_axis(rows.index)
    moves = ((rows["mean"] - baseline["mean"]) / baseline["sd"]).abs()
    if moves.max() < 0.1:
        return [f"No estimate{view.under(model)} moves by a tenth of its posterior sd."], 0.0
    worst = rows.loc[[moves.idxmax()]]
    return [
        f"The estimate that moves most{view.under(model)} is "
        f"{view.parameter(model, worst['parameter'].iloc[0])}, by {moves.max():.1f} "
        f"posterior sds at {_points(worst)}."
    ], float(moves.max())


def _points(rows: pd.DataFrame) -> str:
    values = rows.groupby("setting", sort=False)["value"].unique()
    return "; ".join(
        f"{name} = {listed(map(numbers.plain, found))}" for name, found in values.items()
    )
