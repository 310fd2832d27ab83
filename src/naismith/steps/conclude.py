"""Write a study's findings."""

from dataclasses import asdict

from naismith.reporting.findings import findings
from naismith.steps.describe import study_view
from naismith.steps.job import Job, write_json


def run(job: Job) -> None:
    view = study_view(job)
    told = {"title": view.title, "findings": [*map(asdict, findings(view))]}
    write_json(told, job.layout.findings(job["study"]))
