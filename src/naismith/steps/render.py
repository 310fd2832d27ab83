"""Assemble the report and typeset it in one format."""

from pathlib import Path

from naismith.reporting.document import Contents, render
from naismith.steps.job import Job


def run(job: Job) -> None:
    notes = {study: Path(path) for study, path in job["notes"].items()}
    render(job.layout, Contents(job["title"], job["studies"], job["errors"], notes), job["format"])
