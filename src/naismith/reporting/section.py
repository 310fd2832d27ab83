"""One study's parts of the report: those of its main pages, and its supplement."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from naismith.reporting import equations, figures, references, tables, words
from naismith.reporting.figures.canvas import Gallery
from naismith.reporting.findings.comparison import twins
from naismith.reporting.markup import fill
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_FAMILY_TOPICS = {
    "amounts": {"lognormal", "gamma", "weibull"},
    "shares": {"beta"},
    "zeros": {"inflated", "hurdle"},
}


@dataclass(frozen=True)
class Section:
    parts: dict[str, str]  # Markdown, by the name that the report's templates know it by
    checklist: list[dict[str, str]]
    topics: list[str]  # that the methods appendix must cover
    flagged: int  # rows, by any model


def write_section(view: StudyView, new_rows: pd.DataFrame, folder: Path, threads: int) -> Section:
    """`new_rows` has the predictors of the first rows that were predicted, by their numbers."""
    gallery = Gallery(folder, view.study.name, helpers=threads * (threads > 1))
    folder.mkdir(parents=True, exist_ok=True)
    models, plain = list(view.study.models.values()), words.PlainView.of(view)
    values: dict[str, Any] = {
        "study": view.study,
        "gallery": gallery,
        "version": version("naismith"),
    }
    values |= {"tables": tables, "equations": equations, "figures": figures, "words": words}
    values |= {"twins": twins(view), "new_rows": new_rows, "sources": references.SAMPLERS}
    parts: dict[str, str] = {
        name: fill(f"parts/{name}.md", view=plain, **values)
        for name in ("question", "evidence", "paragraph")
    }
    parts["body"] = fill("study.md" if models else "bootstrap.md", view=view, **values)
    parts["references"] = references.bibliography(parts["paragraph"])
    parts["paragraph"] = references.linked(parts["paragraph"])
    gallery.wait()
    topics = {"checks" if models else "bootstrap"}
    topics |= {"calibration"} if view.calibrated else set()
    topics |= {topic for model in models for topic in _topics(model.record)}
    return Section(
        parts,
        [tables.convergence.checklist_row(view, model) for model in models],
        sorted(topics),
        len({row for model in view.study.passed for row in _flagged(model)}),
    )


def _topics(record: dict[str, Any]) -> Iterator[str]:
    """What the methods appendix must explain of one model."""
    yield record["family"]
    if record["is_discrete"] and not record.get("has_categories"):
        yield {"odds": "logit", "rate": "log"}.get(record["ratio"], "")
    named = set(record["family"].split("_"))
    yield from (topic for topic, families in _FAMILY_TOPICS.items() if named & families)
    if record.get("modifiers"):
        yield "observation"
    if record["submodels"]:
        yield "submodels"
    if any(prior["is_default"] and prior["key"].endswith("slopes") for prior in record["priors"]):
        yield "default_prior"
    for term in record["terms"]:
        yield term["kind"]
        if term["kind"] == "groups" and any(" | " in name for name in term["parameters"]):
            yield "slopes"
    for run in record["runs"]:
        method = run["method"].removeprefix("orthogonal_")
        yield from (method, f"{record['family']} {method}")


def _flagged(model: ModelResults) -> list[int]:
    deciding = model.table("assumptions")["row"].dropna().astype(int)
    return [*model.table("outliers").query("outlier")["row"], *deciding]
