"""Draw a study's figures, and write its findings and its section of the report."""

from dataclasses import asdict

import pandas as pd

from naismith.reporting.section import Options, write_section
from naismith.results import StudyResults
from naismith.steps.job import Job, write_json


def run(job: Job) -> None:
    name, layout = job["study"], job.layout
    options = Options(job["title"] or name, job["interval"], "predict" in job.content)
    study, data = (
        StudyResults(layout, name, job["models"]),
        pd.read_pickle(layout.data_sample(name)),
    )
    write_json(
        asdict(write_section(study, data, options, layout.figures(name))), layout.section(name)
    )
