"""What the groups, the Gaussian process or the map contribute."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

SURE = 0.95


def terms(view: StudyView) -> Iterator[Finding]:
    """Each term, under the best model that has it."""
    told = set()
    for model in view.ranked:
        for term in (term for term in model.record["terms"] if term["name"] not in told):
            told.add(term["name"])
            if term["kind"] not in _WRITERS:
                continue
            unit = f" in {scale}" if (scale := model.record["scale"]) else ""
            scale = _quoted(view, model, term["parameters"][0], unit)
            topic, text = _WRITERS[term["kind"]](view, model, term, scale)
            yield Finding(topic + view.under(model), text, "answer")


def _groups(
    view: StudyView, model: ModelResults, term: dict[str, Any], scale: str
) -> tuple[str, str]:
    return "Groups", (
        f"The {term['levels']:,} levels of {view.label(term['name'])} differ with a standard "
        f"deviation of {scale}. {_correlation(view, model, term['name'])}"
    )


def _correlation(view: StudyView, model: ModelResults, term: str) -> str:
    found, values = model.table("correlations"), model.table("latent")
    found = found[found["term"] == term]
    if found.empty and values.loc[values["term"] == term, "count"].max() == 1:
        return (
            "Each level has one row, so only the priors and the errors’ assumed shape tell this "
            "spread from the rows’ own noise, and no correlation within a level is given."
        )
    if found.empty:
        return "Errors with ν of 2 or less have no variance, so rows have no correlation to give."
    levels = [0.5, (1 - view.interval) / 2, (1 + view.interval) / 2]
    median, lower, upper = np.interp(levels, found["level"], found["value"])
    text = f"Sharing one gives two rows a correlation of {median:.2f} ({lower:.2f} to {upper:.2f})."
    if lower == 0 and model.record["heavy_tailed"]:
        text += " It reaches 0 because ν may be 2 or less, where the errors have no variance."
    return text


def _sites(
    view: StudyView, model: ModelResults, term: dict[str, Any], scale: str
) -> tuple[str, str]:
    unit = " km" if term["is_global"] else view.unit(term["columns"][0])
    text = (
        f"The spatial field has a standard deviation of {scale}, and its correlation fades over "
        f"a range of {_quoted(view, model, 'gp.range', unit)}."
    )
    if term["is_approximate"]:
        text += (
            f" With {term['levels']:,} sites, the likelihood is Vecchia’s nearest-neighbour "
            "approximation."
        )
    return "Space", text


def _areas(
    view: StudyView, model: ModelResults, term: dict[str, Any], scale: str
) -> tuple[str, str]:
    values = model.table("latent")
    values = values[values["term"] == term["name"]].sort_values("mean", ascending=False)
    high, low = values[values["prob_positive"] > SURE], values[values["prob_positive"] < 1 - SURE]
    text = f"The areas’ effects have a scale of {scale}."
    if "car.mixing" in model.record["free"]:
        share = _quoted(view, model, "car.mixing")
        text += f" The share of their variance that is spatially structured is {share}."
    named = f" ({listed(high['category'], 4)})" if len(high) else ""
    return "Areas", (
        f"{text} With a probability over {SURE}, {len(high):,} of the {len(values):,} lie above "
        f"the overall level{named} and {len(low):,} below."
    )


_WRITERS = {"groups": _groups, "sites": _sites, "areas": _areas}


def _quoted(view: StudyView, model: ModelResults, name: str, unit: str = "") -> str:
    """Scales are skewed, so by their median."""
    row = model.parameter(name)
    if not row["sd"]:
        return f"{numbers.estimate(row)}{unit} (fixed)"
    median = numbers.rounded(row["median"], max(row["mcse_median"], row["mcse_interval"] / 2))
    return f"{median}{unit} (median; {view.interval_name} {numbers.bounds(row)})"


def gaps_in_the_map(view: StudyView) -> Iterator[Finding]:
    """Both can be real, and both are what a misspelt name looks like."""
    texts = []
    for model in view.ranked:
        for term in (term for term in model.record["terms"] if term["kind"] == "areas"):
            values = model.table("latent")
            empty = values.loc[
                (values["term"] == term["name"]) & (values["count"] == 0), "category"
            ]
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
