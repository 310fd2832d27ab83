"""Draw a study's figures, and write its findings and its section of the report."""

from dataclasses import asdict

import pandas as pd

from naismith.config.study import Wording
from naismith.reporting.section import write_section
from naismith.reporting.study_view import StudyView
from naismith.results import StudyResults
from naismith.steps.job import Job, write_json


def run(job: Job) -> None:
    name, layout = job["study"], job.layout
    data, outlines = pd.read_pickle(layout.data_sample(name))
    # A dot's jitter depends on its place in the frame, and must not give away the file's order.
    data = data.iloc[pd.util.hash_pandas_object(data, index=False).argsort()]
    study = StudyResults(layout, name, job["models"])
    view = StudyView(
        study,
        Wording.parse(job["wording"]),
        job["interval"],
        data,
        outlines,
        has_predictions="predict" in job.content,
        calibrated=[study.models[model] for model in job["calibrated"]],
    )
    write_json(asdict(write_section(view, layout.figures(name), job.threads)), layout.section(name))
