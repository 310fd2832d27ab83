"""What is said of the response as a whole: its events, its level, and its family."""

from collections.abc import Iterator

from naismith.data.structures import INTERCEPT
from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.answers import Answers, quoted
from naismith.reporting.findings.finding import Finding
from naismith.reporting.meta_analysis import pooled


def events(answers: Answers) -> Iterator[Finding]:
    record = answers.model.record
    cases, seen = record["cases"], record["events"]
    if answers.is_survival:
        text = f"There were {numbers.counted(seen, 'event')} among {cases:,} cases."
        yield Finding("Events", text, "answer")
        return
    if seen < cases:
        yield Finding(
            "Censoring",
            f"Of the {cases:,} values, {cases - seen:,} {'are' if cases - seen > 1 else 'is'} "
            f"censored. The estimates are of {answers.name} as it would be without censoring.",
        )
    if {"floor", "ceiling"} & set(record["modifiers"]):
        text = f"Expected values are of {answers.name} within its bounds, where it can be seen."
        yield Finding("Truncation", text)


def overall(answers: Answers) -> Iterator[Finding]:
    """Of a model with no predictors."""
    view, unit, rows = answers.view, answers.unit(), answers.means.query("predictor == ''")
    if found := pooled(answers):
        yield Finding("Pooled estimate", found.sentences(answers), "answer")
    elif len(rows) and (rows["sd"] > 1e-12 * rows["mean"].abs()).any():
        each = (
            f"{answers.subject(row['outcome'])} is {quoted(row, unit, view.interval_name)}"
            for _, row in rows.iterrows()
        )
        per = ", for each unit of exposure" * answers.is_rate
        text = f"Over all the rows, {listed(each, 8)}{per}."
        if answers.model.record["terms"]:
            text += _beyond_the_data(answers)
        yield Finding("Estimate", text, "answer")


def _beyond_the_data(answers: Answers) -> str:
    """The average keeps each row's own latent values, so it is surer than their centre."""
    record, text = answers.model.record, " That is for the groups, places or times in the data"
    if record["scale"] or record["marginal"]["median_of"] or INTERCEPT not in record["free"]:
        return f"{text}; beyond them it is less certain."
    return f"{text}; in general it is {quoted(answers.model.parameter(INTERCEPT), answers.unit())}."


def contrasts(answers: Answers) -> Iterator[Finding]:
    model, interval = answers.model, answers.view.interval_name
    each = [
        f"The contrast {name} is {numbers.quoted(model.parameter(name), interval)}."
        for name in model.record["contrasts"]
    ]
    if each:
        yield Finding("Contrasts", " ".join(each), "answer")


def default_family(answers: Answers) -> Iterator[Finding]:
    record = answers.model.record
    if reason := record["chosen_because"]:
        text = f"The model has {record['title']}. That family is a default, because {reason}."
        if record["has_categories"] and not record["is_ordered"]:
            example = f"{record['response']}: [{', '.join(record['outcomes'])}]"
            text += (
                " If these are ratings, list them from lowest to highest under the key levels, "
                f"in the form {{{example}}}, to get the odds of a higher one."
            )
        yield Finding("Family", text)


def tails(answers: Answers) -> Iterator[Finding]:
    if "nu" in answers.model.record["free"]:
        nu = answers.model.parameter("nu")
        yield Finding(
            "Tails",
            f"The errors have {numbers.rounded(nu['median'], nu['mcse_median'])} degrees of "
            f"freedom (median; {answers.view.interval_name} {numbers.bounds(nu)}); "
            "fewer mean heavier tails.",
        )
