"""Whether the priors matter: conclusions that flip along the grid, and how far estimates move."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from naismith.analysis.power_scaling import CONFLICT, LED
from naismith.errors import listed
from naismith.model.variations import WIDTH
from naismith.reporting import numbers
from naismith.reporting.findings.adequacy import quoted_coefficients, share_of_interval
from naismith.reporting.findings.comparison import ERRORS, WEAK_FACTOR, has_default_priors
from naismith.reporting.findings.finding import Finding, caution
from naismith.reporting.study_view import StudyView, free_coefficients
from naismith.reporting.words import model_name
from naismith.results import ModelResults

_DIRECTIONS = {1: "lies above zero", 0: "includes zero", -1: "lies below zero"}
_MOST_FLIPS = 3
NOTABLE_MOVE = 1.0  # posterior sds
# What only drifts across a threshold has not flipped. A Bayes factor must change threefold, and the
# end of an interval must move by this many posterior sds.
_LEAST_MOVE = 0.25
_ADVICE = "state a prior that you can defend, and report the answer under the others too."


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
    quoted, power = _quoted(model), view.study.table("power_scaling")
    moved, size = _largest_move(view, model, own[own["parameter"].isin(quoted)])
    led = power.loc[(power["model"] == model.name) & (power["diagnosis"] == LED), "parameter"]
    sentences += moved * (size >= NOTABLE_MOVE) + _led(view, model, led[led.isin(quoted)])
    if not flips and (grid["method"] != "unavailable").any():
        opening = "Still, no" if sentences else "No"
        sentences.append(f"{opening} conclusion changes under the other priors that were tried.")
    if flips or led.isin(quoted).any() or size >= NOTABLE_MOVE:
        yield caution("Priors", " ".join(sentences), _ADVICE)
    elif sentences:
        yield Finding("Priors", " ".join(sentences))
    details = _largest_move(view, model, own[own["parameter"] != "nu"])[0]
    details += _led(view, model, led[~led.isin(quoted)])
    if len(missing := grid[grid["method"] == "unavailable"]):
        details.append(f"Some fits could not be made, and are left out: {_points(view, missing)}.")
    if details:
        yield Finding("Priors", " ".join(details), "detail")


def _quoted(model: ModelResults) -> list[str]:
    """What the findings rest on: all but the family's own parameters, unless they are all."""
    terms = [name for term in model.record["terms"] for name in term["parameters"]]
    return [*quoted_coefficients(model), *model.record["contrasts"], *terms] or model.record["free"]


def _led(view: StudyView, model: ModelResults, parameters: pd.Series) -> list[str]:
    names = listed(view.parameter(model, name) for name in parameters)
    return [f"The prior, more than the data, decides {names}."] * bool(names)


def _conflicts(view: StudyView) -> Iterator[Finding]:
    power = view.study.table("power_scaling")
    for model in view.ranked:
        rows = power[(power["model"] == model.name) & (power["diagnosis"] == CONFLICT)]
        sentences = [_conflict(view, model, row) for row in rows[:_MOST_FLIPS].itertuples()]
        if len(rest := rows["parameter"][_MOST_FLIPS:]):
            names = listed(view.parameter(model, name) for name in rest)
            sentences.append(f"The same goes for {names}.")
        if sentences:
            advice = "check that the prior is in the data’s units, and widen it if you can."
            yield caution("Prior conflict", " ".join(sentences), advice)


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
            models = view.study.models
            names = {-1: model_name(models[rival]), 0: "neither", 1: model_name(models[best])}
            # Between two default families, evidence that only fades or firms changes no finding.
            pair = models[best], models[rival]
            is_routine = len({m.record["formula"] for m in pair}) == 1 and has_default_priors(*pair)
            is_routine &= len({m.record["family"] for m in pair}) == 2
            for side, name in names.items():
                if is_routine and side * baseline == 0:
                    continue
                if side != baseline and len(moved := points[(low == side) & (high == side)]):
                    yield (
                        f"Between the {names[1]} and {names[-1]} models, the Bayes factor flips to "
                        f"favour {name} {_points(view, moved)}."
                    )


def _direction_flips(view: StudyView, model: ModelResults, grid: pd.DataFrame) -> Iterator[str]:
    names = [name for name in free_coefficients(model) if name != "Intercept"]
    if not names and not model.record["scale"]:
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
                f"{_DIRECTIONS[baseline]} under the priors used, but not "
                f"{_points(view, flipped)}."
            )


def _direction(rows: pd.DataFrame | pd.Series, margin: float) -> np.ndarray:
    return np.asarray(rows["lower"] > margin, int) - np.asarray(rows["upper"] < -margin, int)


def _largest_move(
    view: StudyView, model: ModelResults, grid: pd.DataFrame
) -> tuple[list[str], float]:
    """A sentence on the estimate that moves most along the grid, and how far in posterior sds."""
    names = model.record["free"] + model.record["contrasts"]
    rows = grid[grid["parameter"].isin(names) & (grid["sd"] > 0)]
    if rows.empty:
        return [], 0.0
    baseline = model.summary.loc[rows["parameter"]].set_axis(rows.index)
    moves = ((rows["mean"] - baseline["mean"]) / baseline["sd"]).abs()
    if moves.max() < 0.1:
        return [f"No estimate{view.under(model)} moves appreciably under other priors."], 0.0
    worst, size = rows.loc[[moves.idxmax()]], float(moves.max())
    name = worst["parameter"].iloc[0]
    return [
        f"The estimate for {view.parameter(model, name)} moves most: by "
        f"{share_of_interval(view, model, name, size)}, {_points(view, worst)}."
    ], size


def _points(view: StudyView, rows: pd.DataFrame) -> str:
    """Points of the grid in words: 'when the prior for the effects is 4 times as wide'."""
    model = view.study.models[rows["model"].iloc[0]]
    keys = {prior["key"] for own in view.ranked for prior in own.record["priors"]}
    clauses = []
    for setting, found in rows.groupby("setting", sort=False)["value"].unique().items():
        values = listed(map(numbers.plain, found)).replace(" and ", " or ")
        key, _, argument = str(setting).rpartition(".")
        if setting in keys or not key:
            clauses.append(f"{view.parameter(model, str(setting))} is fixed at {values}")
        else:
            how = f"is {values} times as wide" if argument == WIDTH else f"has {argument} {values}"
            clauses.append(f"the prior for {view.parameter(model, key)} {how}")
    return "when " + ", or when ".join(clauses)
