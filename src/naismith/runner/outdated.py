"""Keep earlier results, but mark them until a run has brought them up to date.

Marks go on before any job starts, so they are there however the run ends.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from naismith.config.files import load_project
from naismith.config.study import Project
from naismith.errors import InputError
from naismith.layout import REPORT_FORMATS, Layout, atomic_write
from naismith.origin import changes
from naismith.plan import Plan
from naismith.runner.banners import add_banner

_NOTICE = """The files in this folder are out of date: they are not, or not all, the results of the
project's present data and settings. A run that finishes this analysis removes this notice.
"""
_OUTPUTS = Path(".snakemake/outputs")


def load_or_mark(overlays: Sequence[Path], overrides: Mapping[str, Any] = {}) -> Project:
    """Load the project, and mark the results that it outdates.

    A broken config names no results, so those that the same command last wrote are marked.
    """
    command = json.dumps([[str(path.resolve()) for path in overlays], overrides], default=str)
    memory = _OUTPUTS / hashlib.sha256(command.encode()).hexdigest()[:20]
    try:
        project = load_project(overlays, overrides)
    except InputError:
        if memory.exists():
            mark_everything(Layout(Path(memory.read_text("utf-8"))))
        elif not overlays and not overrides:
            mark_everything(Layout(Path(Project.model_fields["output"].default)))
        raise
    with atomic_write(memory) as partial:
        partial.write_text(project.output, "utf-8")
    # Now, as the run may end before Snakemake has settled on any job.
    layout = Layout(Path(project.output))
    if layout.provenance.exists() and any(
        changes(layout, json.loads(layout.provenance.read_bytes()))
    ):
        mark_reports(layout)
    return project


def mark_everything(layout: Layout) -> None:
    mark_studies(layout, _studies_in(layout))
    mark_reports(layout)


def mark_studies(layout: Layout, studies: Iterable[str]) -> None:
    for study in studies:
        if layout.outdated(study).parent.is_dir():
            layout.outdated(study).write_text(_NOTICE, "utf-8")


def mark_abandoned(plan: Plan) -> None:
    """The folders of studies that were set aside, and of whatever has left the config."""
    layout = plan.layout
    mark_studies(layout, {*plan.errors, *_studies_in(layout) - {*plan.project.studies}})
    for name, study in plan.studies.items():
        for record in (layout.root / name).glob("*/model.json"):
            if record.parent.name not in study.resolved:
                layout.outdated(name, record.parent.name).write_text(_NOTICE, "utf-8")


def mark_reports(layout: Layout, formats: Iterable[str] = REPORT_FORMATS) -> None:
    for extension in formats:
        layout.rendered(extension).unlink(missing_ok=True)
        if layout.report(extension).exists():
            add_banner(layout.report(extension))


def reopen_steps(plan: Plan) -> None:
    """Remove an output of each step that must run again for a reason that Snakemake cannot see."""
    layout = plan.layout
    for name, study in plan.studies.items():
        for folder in [(name,), *((name, model) for model in study.resolved)]:
            if layout.outdated(*folder).exists():  # and the config may since have been put back
                layout.origin.unlink(missing_ok=True)
            for receipt in layout.receipts(*folder):
                tables = json.loads(receipt.read_bytes())["written"]
                if not all(layout.table(table, *folder).exists() for table in tables):
                    receipt.unlink()


def _studies_in(layout: Layout) -> set[str]:
    return {record.parent.name for record in layout.root.glob("*/data.json")}
