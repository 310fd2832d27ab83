"""One study's part of the report."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from naismith.reporting import equations, figures, tables
from naismith.reporting.figures.canvas import Gallery
from naismith.reporting.findings import Finding, findings
from naismith.reporting.markup import fill
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults


@dataclass(frozen=True)
class Section:
    title: str
    goal: str | None
    findings: list[Finding]
    body: str  # Markdown
    checklist: list[dict[str, str]]
    topics: list[str]  # that the methods appendix must cover
    flagged: int  # rows, by any model


def write_section(view: StudyView, folder: Path, threads: int) -> Section:
    gallery = Gallery(folder, view.study.name, helpers=threads * (threads > 1))
    folder.mkdir(parents=True, exist_ok=True)
    models = list(view.study.models.values())
    body = fill(
        "study.md" if models else "bootstrap.md",
        view=view,
        study=view.study,
        gallery=gallery,
        version=version("naismith"),
        tables=tables,
        equations=equations,
        figures=figures,
    )
    gallery.wait()
    topics = {"checks" if models else "bootstrap"}
    topics |= {"calibration"} if view.calibrated else set()
    for model in models:
        topics |= {model.record["family"], model.record["link"]}
        topics |= {term["kind"] for term in model.record["terms"]}
        for run in model.record["runs"]:
            method = run["method"].removeprefix("orthogonal_")
            topics |= {method, f"{model.record['family']} {method}"}
    return Section(
        view.title,
        view.wording.goal,
        findings(view),
        body,
        [tables.convergence.checklist_row(view, model) for model in models],
        sorted(topics),
        len({row for model in view.study.passed for row in _flagged(model)}),
    )


def _flagged(model: ModelResults) -> list[int]:
    return model.table("outliers").query("outlier")["row"].tolist()
