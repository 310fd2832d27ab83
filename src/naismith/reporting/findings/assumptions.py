"""Which assumptions fail, whether the conclusions survive, and what was and was not checked."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from naismith.errors import listed
from naismith.reporting.answers import Answers, is_clear, quoted
from naismith.reporting.assumptions import (
    UNFITTED,
    WORDS,
    FollowUp,
    before,
    effect_name,
    has_changed_direction,
)
from naismith.reporting.findings.finding import Finding, caution
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

CHECKED = "What was checked"  # a topic that the report's verdict takes up


def failed(model: ModelResults) -> pd.DataFrame:
    table = model.table("assumptions")
    return table[table["outcome"] == "fails"]


def failures(view: StudyView) -> Iterator[Finding]:
    """One finding for each assumption. It is a caution unless follow-ups show that all is well."""
    if (model := view.leading) is None:
        return
    follow_ups = {own["remedy"]: own for own in FollowUp.all_of(Answers(view, model))}
    distinct = failed(model).drop_duplicates("remedy")  # one remedy can mend two faults
    for assumption, rows in distinct.groupby("assumption", sort=False):
        topic, checks = WORDS[str(assumption)].fault.capitalize(), rows.to_dict("records")
        tried = [follow_ups.get(check["remedy"]) for check in checks]
        first = next((k for k, own in enumerate(tried) if own and _matters(own)), 0)
        check, follow_up = checks.pop(first), tried.pop(first)
        text = f"{check['detail']} {_outcome(follow_up)}" if follow_up else check["detail"]
        if checks:
            others = listed(view.label(own["column"]) or "the file’s order" for own in checks)
            text += f" The check also fails for {others}."
        is_settled = all(own and own["status"] == "fitted" for own in (follow_up, *tried))
        if follow_up and is_settled and not _matters(follow_up):
            yield Finding(topic, f"{text} To adopt it, {check['remedy']}.")
        elif follow_up and (
            follow_up.predicts == "worse" or follow_up["status"] == "not_converged"
        ):
            advice = f"treat the intervals with care. To try that model, {check['remedy']}."
            yield caution(topic, text, advice)
        else:
            yield caution(topic, text, f"{check['remedy']}.")


def _matters(follow_up: FollowUp) -> bool:
    """A curve that predicts better is another answer, even if its average slope is the same."""
    if follow_up["status"] != "fitted":
        return False
    is_curved = follow_up["assumption"] == "linearity" and follow_up.predicts == "better"
    return is_curved or follow_up.effects.empty or follow_up.notable is not None


def _outcome(follow_up: FollowUp) -> str:
    if follow_up["status"] != "fitted":
        return f"A model that allows for that {UNFITTED[follow_up['status']]}."
    opening = "Without it" if follow_up["assumption"] == "no_deciding_row" else "Allowing for that"
    is_asked = follow_up["family"] in (
        follow_up["remedy"].split()[-1],
        follow_up.answers.model.record["family"],
    )
    opening += ", under Normal errors" * (not is_asked)
    predicts = f" That model predicts new rows {follow_up.predicts}." * bool(follow_up.predicts)
    if follow_up.effects.empty:
        return f"A model that allows for that estimates other things than yours.{predicts}"
    if (effect := follow_up.notable) is None:
        kept = "the average effects stand" if _matters(follow_up) else "no conclusion changes"
        return f"{opening}, {kept}.{predicts}"
    return f"{opening}, {_contrast(follow_up.answers, effect)}.{predicts}"


def _contrast(answers: Answers, effect: Any) -> str:
    name, unit = effect_name(answers, effect), answers.unit(bool(effect["predictor"]))
    subject = f"the difference for {name}," if effect["predictor"] else name
    if not effect["lower"] <= effect["mean"] <= effect["upper"]:  # a few huge draws decide it
        return f"{subject} is too unstable to quote"
    text = f"{subject} is {quoted(effect, unit)}"
    if pd.isna(effect["mean_before"]):
        return f"{text}; one slope cannot describe such differences"
    text += f" rather than {quoted(before(effect))}"
    if not has_changed_direction(effect):
        return text
    if is_clear(effect) and is_clear(before(effect)):
        return f"{text}, so its direction is reversed"
    return f"{text}, and its direction is {'clear' if is_clear(effect) else 'uncertain'}"


def coverage(view: StudyView) -> Iterator[Finding]:
    if (model := view.leading) is None:
        return
    outcomes = model.table("assumptions").groupby("assumption", sort=False)["outcome"].agg(set)
    sentences = []
    for opening, outcome in (
        ("Looked for and not found", "holds"),
        ("Not checked, or not relevant", "not_checked"),
    ):
        if faults := [WORDS[str(name)].fault for name, own in outcomes.items() if own == {outcome}]:
            sentences.append(f"{opening}: {listed(faults, len(WORDS))}.")
    sentences.append("No check can show confounding or a biased sample.")
    yield Finding(CHECKED, " ".join(sentences))
