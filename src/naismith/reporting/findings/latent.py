"""What the groups, the smooths, the series, the Gaussian process or the map contribute."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from naismith.data.structures import INTERCEPT
from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding, caution
from naismith.reporting.study_view import StudyView
from naismith.reporting.words import without_codes
from naismith.results import ModelResults

type Term = dict[str, Any]

SURE = 0.95
_MOST_SLOPES, _YEAR = 4, 365.25
# A basis is too small past this share of its degrees of freedom, or this z of its residuals.
_FULL_BASIS, _PATTERNED = 0.85, 3.5


def terms(view: StudyView) -> Iterator[Finding]:
    """Each term, under the best model that has it."""
    told = set()
    for model in view.ranked:
        for term in model.record["terms"]:
            if (identity := tuple(term["parameters"])) not in told:
                told.add(identity)
                for found in _WRITERS[term["kind"]](view, model, term):
                    yield Finding(found.topic + view.under(model), found.text, found.kind)


def values_of(model: ModelResults, label: str) -> pd.DataFrame:
    """The rows of latent.csv for one kind of value."""
    table = model.table("latent")
    return table[table["term"] == label]


def slopes_of(term: Term) -> list[tuple[str, str]]:
    """Of a grouping, each column whose slope varies, with the label of its values."""
    pairs = zip(term.get("varying", ()), term.get("labels", ()), strict=False)
    return [(column, label) for column, label in pairs if column != INTERCEPT]


def scale_of(model: ModelResults, term: Term) -> str:
    """What a term adds to. Empty if that is the response itself."""
    if submodel := term.get("submodel"):
        if model.record["has_categories"]:
            return f"the log-odds of {submodel}"
        return "the log-odds of a zero" if submodel == "zero" else f"the log of {submodel}"
    return model.record["scale"]


def _groups(view: StudyView, model: ModelResults, term: Term) -> Iterator[Finding]:
    levels = f"{term['levels']:,} levels of {view.label(term['group'])}"
    if not (slopes := slopes_of(term)):
        text = f"The {levels} differ with a standard deviation of {_sd(view, model, term)}."
        yield Finding("Groups", text + _correlation(view, model, term), "answer")
        return
    texts = [_slope(view, model, term, levels, *slope) for slope in slopes[:_MOST_SLOPES]]
    if others := [column for column, _ in slopes[_MOST_SLOPES:]]:
        texts.append(f"The estimates also give the spread of {listed(map(without_codes, others))}.")
    if INTERCEPT in term["varying"]:
        texts.append(_intercepts(view, model, term))
    yield Finding("Slopes", " ".join(texts), "answer")


def _slope(
    view: StudyView, model: ModelResults, term: Term, levels: str, column: str, label: str
) -> str:
    name, unit = term["parameters"][term["varying"].index(column)], _unit(model, term)
    factor, unit = (_YEAR, f"{unit} a year") if view.is_date(column) else (1.0, unit)
    sd = factor * model.parameter(name)["median"]
    noun = "effect" if column.endswith("]") else "slope"
    text = (
        f"The {noun} of {without_codes(view.label(column))} differs between the {levels} with a "
        f"standard deviation of {_quoted(view, model, name, unit, factor)}, so about 95% of levels "
        f"lie within {numbers.plain(1.96 * sd, 2)} of the average {noun}"
    )
    if (fitted := factor * values_of(model, label)["slope"].dropna()).empty:
        return f"{text}."
    least, most = (numbers.rounded(end, sd / 50) for end in (fitted.min(), fitted.max()))
    return f"{text}; those in the data run from {least} to {most}."


def _intercepts(view: StudyView, model: ModelResults, term: Term) -> str:
    """Their sd and correlations describe the place where every varying column is 0."""
    slopes = slopes_of(term)
    for column, label in slopes:
        lines = values_of(model, label)
        least, most = lines["x_min"].min(), lines["x_max"].max()
        if max(least, -most) > (most - least) / 2:
            return (
                f"The intercepts’ spread is that where {view.label(column)} is "
                f"{view.value(column, 0)}, far from the data; to read it, centre the column."
            )
    columns = listed(without_codes(view.label(column)) for column, _ in slopes)
    where = f"Where {columns} {'is' if len(slopes) == 1 else 'are'} 0"
    if all(column.endswith("]") for column, _ in slopes):
        where = "In the baseline condition"
    text = f"{where}, the levels differ with a standard deviation of {_sd(view, model, term)}."
    if len(term["parameters"]) == 3 and len(slopes) == 1:
        correlation = _quoted(view, model, term["parameters"][2])
        text += f" Intercepts and slopes have a correlation of {correlation}."
    return text


def _correlation(view: StudyView, model: ModelResults, term: Term) -> str:
    found = model.table("correlations")
    found = found[found["term"] == term["name"]]
    if term["submodel"]:
        return ""
    if found.empty and values_of(model, term["name"])["count"].max() == 1:
        return (
            " Each level has one row, so only the priors and the errors’ assumed shape tell this "
            "spread from the rows’ own noise, and no correlation within a level is given."
        )
    if found.empty:
        text = " Errors with ν of 2 or less have no variance, so rows have no correlation to give."
        return text * model.record["heavy_tailed"]
    levels = [0.5, (1 - view.interval) / 2, (1 + view.interval) / 2]
    median, lower, upper = np.interp(levels, found["level"], found["value"])
    text = f" Sharing one gives two rows a correlation of {median:.2f}"
    text += f" ({lower:.2f} to {upper:.2f})."
    if lower == 0 and model.record["heavy_tailed"]:
        text += " It reaches 0 because ν may be 2 or less, where the errors have no variance."
    return text


def _smooth(view: StudyView, model: ModelResults, term: Term) -> Iterator[Finding]:
    curves, knots = values_of(model, term["name"]), term["knots"]
    used = " to ".join(dict.fromkeys(f"{df:.1f}" for df in curves["effective_df"].quantile([0, 1])))
    text = (
        f"{'The' if len(curves) == 1 else 'Each'} curve of {term['name']} uses {used} of the "
        f"{knots - 1} degrees of freedom that its k allows"
    )
    is_full = curves["effective_df"].max() > _FULL_BASIS * (knots - 1)
    if knots < term["distinct"] and (is_full or curves["residual_z"].max() > _PATTERNED):
        if not is_full:
            column = view.label(term["columns"][0])
            text += f", yet the data still rise and fall about it along {column}"
        advice = f"write k={min(2 * knots, term['distinct'])} in that smooth."
        yield caution("Smooth", f"{text}, so k may be too small.", advice)
    else:
        line = "a straight line uses 1" if term["period"] is None else "a flat line uses none"
        yield Finding("Smooth", f"{text}; {line}.", "detail")


def _series(view: StudyView, model: ModelResults, term: Term) -> Iterator[Finding]:
    count, step = term["series"], term["step"] or f"unit of {view.label(term['columns'][0])}"
    subject = "The latent series has" if count == 1 else f"The {count:,} latent series have"
    text = (
        f"{subject} a standard deviation of {_sd(view, model, term)}, and values one {step} apart "
        f"have a correlation of {_quoted(view, model, term['parameters'][1])}. Leave-one-out "
        "predicts each row from the times on both sides of it, so here it measures "
        "interpolation, not forecasting."
    )
    yield Finding("Time", text, "answer")


def _sites(view: StudyView, model: ModelResults, term: Term) -> Iterator[Finding]:
    unit = " km" if term["is_global"] else view.unit(term["columns"][0])
    text = (
        f"The spatial field has a standard deviation of {_sd(view, model, term)}, and its "
        f"correlation fades over a range of {_quoted(view, model, term['parameters'][1], unit)}."
    )
    if term["is_approximate"]:
        text += (
            f" With {term['levels']:,} sites, the likelihood is Vecchia’s nearest-neighbour "
            "approximation."
        )
    yield Finding("Space", text, "answer")


def _areas(view: StudyView, model: ModelResults, term: Term) -> Iterator[Finding]:
    values = values_of(model, term["name"]).sort_values("mean", ascending=False)
    high, low = values[values["prob_positive"] > SURE], values[values["prob_positive"] < 1 - SURE]
    text = f"The areas’ effects have a scale of {_sd(view, model, term)}."
    if (last := term["parameters"][-1]).endswith("car.mixing") and last in model.record["free"]:
        share = _quoted(view, model, last)
        text += f" The share of their variance that is spatially structured is {share}."
    named = f" ({listed(high['category'], 12)})" if len(high) else ""
    text += (
        f" With a probability over {SURE}, {len(high):,} of the {len(values):,} lie above "
        f"the overall level{named} and {len(low):,} below."
    )
    yield Finding("Areas", text, "answer")


_WRITERS = {
    "groups": _groups,
    "smooth": _smooth,
    "series": _series,
    "sites": _sites,
    "areas": _areas,
}


def _unit(model: ModelResults, term: Term) -> str:
    return f" in {scale}" if (scale := scale_of(model, term)) else ""


def _sd(view: StudyView, model: ModelResults, term: Term) -> str:
    return _quoted(view, model, term["parameters"][0], _unit(model, term))


def _quoted(
    view: StudyView, model: ModelResults, name: str, unit: str = "", factor: float = 1.0
) -> str:
    """Scales are skewed, so by their median."""
    row = factor * model.parameter(name)
    if not row["sd"]:
        return f"{numbers.estimate(row)}{unit} (fixed)"
    median = numbers.rounded(row["median"], max(row["mcse_median"], row["mcse_interval"] / 2))
    return f"{median}{unit} (median; {view.interval_name} {numbers.bounds(row)})"


def gaps_in_the_map(view: StudyView) -> Iterator[Finding]:
    """Both can be real, and both are what a misspelt name looks like."""
    texts = []
    for model in view.ranked:
        for term in (term for term in model.record["terms"] if term["kind"] == "areas"):
            empty = values_of(model, term["name"]).query("count == 0")["category"]
            if term["islands"]:
                texts.append(
                    f"Islands, which borrow nothing from neighbours: {listed(term['islands'])}."
                )
            if len(empty):
                texts.append(
                    f"Areas with no data, predicted from their neighbours: {listed(empty)}."
                )
    if texts:
        yield Finding("The map", " ".join(dict.fromkeys(texts)))
