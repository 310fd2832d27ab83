"""Odds, rate, time and hazard ratios, and what a submodel's predictors multiply."""

from collections.abc import Iterator

import numpy as np

from naismith.arrays import Array
from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.answers import Answers
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import free_coefficients

_MOST_RATIOS, _MOST_ANSWERS = 12, 6  # past the second, they are notes
_SUBMODELS = {
    "sigma": ("Spread", "the standard deviation of the errors is"),
    "dispersion": ("Dispersion", "the dispersion parameter, which falls as counts vary more, is"),
    "shape": ("Shape", "the shape parameter, which falls as values vary more, is"),
    "precision": ("Precision", "the precision, which falls as shares vary more, is"),
}


def ratios(answers: Answers) -> Iterator[Finding]:
    """Only a coefficient that is all of its column's effect has one."""
    record, parts = answers.model.record, dict[str, list[str]]()
    for name in free_coefficients(answers.model):
        if (effect := record["effects"][name])["column"]:
            parts.setdefault(effect["submodel"], []).append(name)
    for submodel in dict.fromkeys([*parts, *record["submodels"]]):
        if not (found := _multiplied(answers, submodel)):
            continue
        (topic, subject), names = found, parts.get(submodel, [])
        if 0 < len(names) <= _MOST_RATIOS:
            each = listed((_ratio(answers, name) for name in names), _MOST_RATIOS)
            text = f"Other things equal, {subject} multiplied {each}."
            yield Finding(topic, text, "answer" if len(names) <= _MOST_ANSWERS else "note")
        elif submodel and (columns := record["marginal"]["submodels"].get(submodel)):
            text = f"allowed to vary with {listed(map(answers.view.label, columns), 8)}"
            yield Finding(topic, f"In this model, {subject} {text}; see the estimates.")


def hazards(answers: Answers) -> Iterator[Finding]:
    """Where the leading model has no hazard ratios, those of a rival that has."""
    if not answers.is_survival or answers.model.record["hazard_shape"]:
        return
    for rival in answers.view.ranked:
        record, draws = rival.record, rival.draws()
        if record["formula"] == answers.model.record["formula"] and record["hazard_shape"] in draws:
            effects = ((name, record["effects"][name]) for name in free_coefficients(rival))
            steps = {name: _step(answers, own) for name, own in effects if own["column"]}
            shape = draws[record["hazard_shape"]]
            each = [
                f"by {_exponential(answers, -step * draws[name] * shape)} {words}"
                for name, (step, words) in steps.items()
            ]
            if 0 < len(each) <= _MOST_RATIOS:
                found = listed(each, _MOST_RATIOS)
                text = f"The hazard{answers.view.under(rival)} is multiplied {found}."
                yield Finding("Hazard ratios", text, "answer")
            return


def _multiplied(answers: Answers, submodel: str) -> tuple[str, str] | None:
    """A topic, and what exp(coefficient) multiplies, with its verb."""
    record, name = answers.model.record, answers.name
    zero_part = record["zero_part"]
    if record["has_categories"] and not record["is_ordered"]:
        first, second, *_ = record["outcomes"]
        return "Odds ratios", f"the odds of {submodel or second} against {first} are"
    if submodel == "zero":
        kind = "a zero" if zero_part == "hurdle" else "a structural zero"
        return "Zeros", f"the odds of {kind} in {name} are"
    if submodel:
        return _SUBMODELS.get(submodel, ("Submodel", f"{submodel} is"))
    if record["ratio"] == "odds":
        if record["is_ordered"]:
            return "Odds ratios", f"the odds of a higher {name} are"
        if not answers.is_chance:
            return "Odds ratios", f"the expected {name}, as odds against the rest of the whole, is"
        event = f"that {name} is {record['outcomes'][1]}" if record["outcomes"] else f"of {name}"
        return "Odds ratios", f"the odds {event} are"
    if record["ratio"] and answers.is_survival:
        # Where the shape varies too, the early and the late times are stretched unequally.
        subject = "the scale of survival times is" if record["submodels"] else "survival times are"
        return "Time ratios", subject
    # With a spread of its own on the log scale, a coefficient multiplies only the median.
    is_mean = record["ratio"] and "sigma" not in record["submodels"]
    measure = "the rate of" if record["ratio"] == "rate" else "mean" if is_mean else "median"
    if record["hazard_shape"] in record["submodels"]:  # the mean then moves with the shape too
        measure = "the scale of"
    if {"floor", "ceiling"} & set(record["modifiers"]):
        measure = f"without the truncation, {measure}"
    if zero_part == "hurdle":
        return "Above zero", f"once past zero, {measure} {name} is"
    if zero_part:
        return "Rate ratios", f"apart from structural zeros, {measure} {name} is"
    if record["ratio"] or record["response"] == f"log({record['marginal']['median_of']})":
        return "Rate ratios" if record["ratio"] == "rate" else "Ratios", f"{measure} {name} is"
    return None


def _ratio(answers: Answers, name: str) -> str:
    record, draws = answers.model.record, answers.model.draws()
    step, words = _step(answers, record["effects"][name])
    text = f"by {_exponential(answers, step * draws[name])} {words}"
    shape = (
        answers.is_survival and not record["effects"][name]["submodel"] and record["hazard_shape"]
    )
    if shape in draws:  # one that has a formula of its own leaves hazards unproportional
        text += f" [hazard ratio {_exponential(answers, -step * draws[name] * draws[shape])}]"
    return text


def _step(answers: Answers, effect: dict[str, str]) -> tuple[float, str]:
    column = effect["column"]
    label, described = answers.view.label(column), answers.view.study.record["columns"][column]
    if effect["level"]:
        return 1, f"where {label} is {effect['level']} rather than {effect['baseline']}"
    if "levels" in described:
        return 1, f"where {label} is true"
    if described["is_whole"] and described["max"] - described["min"] == 1:
        high, low = (answers.view.value(column, described[end]) for end in ("max", "min"))
        return 1, f"where {label} is {high} rather than {low}"
    return answers.step(column)[0], f"with {answers.more_of(column)}"


def _exponential(answers: Answers, logs: Array) -> str:
    """The median, and the interval."""
    tail = (1 - answers.view.interval) / 2
    ends = np.quantile(logs, [0.5, tail, 1 - tail])
    median, lower, upper = (numbers.from_log(end, min(np.ptp(ends) / 120, 0.02)) for end in ends)
    return f"{median} ({lower} to {upper})"
