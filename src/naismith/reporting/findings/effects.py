"""The leading model's coefficients, in the data's own units."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView, clearest, free_coefficients
from naismith.results import ModelResults

MOST_EFFECTS = 5
# A date's effect is given for the longest of these that its range covers.
_PERIODS = (("a year", 365.25), ("30 days", 30.0), ("a day", 1.0))


def effects(view: StudyView) -> Iterator[Finding]:
    if (model := view.leading) is None:
        return
    slopes = [name for name in free_coefficients(model) if name != "Intercept"]
    shown = clearest(model, slopes, MOST_EFFECTS)
    sentences = [effect_sentence(view, model, name) for name in shown]
    if len(shown) < len(slopes):
        sentences.append(f"These are the clearest {len(shown)} of {len(slopes):,} coefficients.")
    simple = {model.record["effects"][name]["column"] for name in shown}
    if simple - {""} and len(slopes) > 1:
        sentences.append("Each effect holds the other predictors fixed.")
    if "" in simple:
        sentences += _joint_effects(view, model)
    if list(model.record["effects"]) == ["Intercept"] == free_coefficients(model):
        sentences.append(_centre(view, model))
    for name in model.record["contrasts"]:
        sentences.append(f"The contrast {name} is {_quoted(view, model.parameter(name))}.")
    if "nu" in model.record["free"]:
        nu = model.parameter("nu")
        sentences.append(
            f"The errors have {numbers.rounded(nu['median'], nu['mcse_median'])} degrees of "
            f"freedom (median; {view.interval_name} {numbers.bounds(nu)}); "
            "fewer mean heavier tails."
        )
    if outcomes := model.record["outcomes"]:
        sentences.insert(0, f"The event is {outcomes[1]}, as opposed to {outcomes[0]}.")
    if sentences:
        yield Finding(f"Estimates{view.under(model)}", " ".join(sentences), "answer")


def _joint_effects(view: StudyView, model: ModelResults) -> list[str]:
    """For the columns that no single coefficient speaks for."""
    simple = {effect["column"] for effect in model.record["effects"].values()}
    sentences = ["Coefficients of terms that share a column cannot be read one at a time."]
    for column, curve in (
        model.table("effects").query("by_predictor == ''").groupby("column", sort=False)
    ):
        if column not in simple and curve["category"].eq("").all():
            (low, first), (high, last) = (
                (
                    view.value(str(column), row["value"]),
                    numbers.rounded(row["mean"], (row["upper"] - row["lower"]) / 50),
                )
                for _, row in curve.iloc[[0, -1]].iterrows()
            )
            sentences.append(
                f"With any others at typical values, as {view.label(str(column))} goes from "
                f"{low} to {high}{view.unit(str(column))}, the predicted "
                f"{view.expectation(model)} starts at {first} and ends at {last}."
            )
    is_shared = len(model.record["effects"]) - 1 > model.table("effects")["column"].nunique()
    return sentences if is_shared or model.record["terms"] else sentences[1:]


def effect_sentence(view: StudyView, model: ModelResults, name: str) -> str:
    effect, row = model.record["effects"][name], model.parameter(name)
    if not (column := effect["column"]):
        return f"The coefficient of {name} is {_quoted(view, row)}{_doubt(row)}."
    label, step = view.label(column), 1.0
    described = view.study.record["columns"][column]
    if effect["level"]:
        opening = f"Having {label} {effect['level']} rather than {effect['baseline']}"
    elif "levels" in described:
        opening = f"Having {label} true rather than false"
    elif view.is_date(column):
        span = described["max"] - described["min"]
        period, step = next(own for own in _PERIODS if span >= own[1] or own is _PERIODS[-1])
        opening = f"Having {label} {period} later"
    elif described["is_whole"] and described["max"] - described["min"] == 1:
        opening = f"Having {label} {described['max']:g} rather than {described['min']:g}"
    else:
        # A round step of about the column's own spread.
        power = math.floor(math.log10(described["sd"] or 1))
        step = 10.0 ** (max(power, 0) if described["is_whole"] else power)
        unit = view.unit(column) or (" unit" if step == 1 else " units")
        opening = f"An extra {numbers.plain(step)}{unit} of {label}".replace(
            "1 unit of", "unit of", step == 1
        )
    return f"{opening} {_outcome(view, model, row, step)}{_doubt(row)}."


def _outcome(view: StudyView, model: ModelResults, row: pd.Series, step: float) -> str:
    response, column = model.record["response"], model.record["response_columns"][0]
    if model.record["link"] != "identity":
        measure = "odds" if model.record["link"] == "logit" else "rate"
        return f"multiplies the {measure} of {view.outcome(model)} by {_ratio(view, row, step)}"
    if response == f"log({column})":
        return f"multiplies the typical {view.label(column)} by {_ratio(view, row, step)}"
    name, unit = view.response(model), ""
    if response == column:
        name, unit = view.label(column), view.unit(column)
    verb, row = "raises" if row["lower"] > 0 else "changes", step * row
    if row["upper"] < 0:
        verb = "lowers"
        row[["mean", "lower", "upper"]] = -row[["mean", "upper", "lower"]].to_numpy()
    return f"{verb} the predicted {name} by {numbers.quoted(row, view.interval_name, unit)}"


def _ratio(view: StudyView, row: pd.Series, step: float, note: str = "") -> str:
    error = step * max(row["mcse_median"], row["mcse_interval"] / 2)
    median = numbers.from_log(step * row["median"], error)
    lower, upper = (numbers.from_log(step * row[end], error) for end in ("lower", "upper"))
    return f"{median} ({note}{view.interval_name} {lower} to {upper})"


def _centre(view: StudyView, model: ModelResults) -> str:
    row, link = model.parameter("Intercept"), model.record["link"]
    typical = " at a typical level" * bool(model.record["terms"])
    if model.record["has_offset"]:
        typical += ", for each unit of exposure," if link == "log" else ", net of the offset,"
    if link == "log":
        rate = _ratio(view, row, 1, "median; ")
        return f"The rate of {view.outcome(model)}{typical} is {rate}."
    if link == "logit":
        chance = 1 / (1 + np.exp(-row[["median", "lower", "upper"]].astype(float)))
        error = row["mcse_interval"] / 2 * chance["median"] * (1 - chance["median"])
        median, lower, upper = (numbers.rounded(value, error) for value in chance)
        within = f"(median; {view.interval_name} {lower} to {upper})"
        return f"The probability of {view.outcome(model)}{typical} is {median} {within}."
    return f"The centre of {view.response(model)}{typical} is {_quoted(view, row)}."


def _quoted(view: StudyView, row: pd.Series) -> str:
    return numbers.quoted(row, view.interval_name)


def _doubt(row: pd.Series) -> str:
    return ", so its direction is uncertain" if row["lower"] < 0 < row["upper"] else ""
