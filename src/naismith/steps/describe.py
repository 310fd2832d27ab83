"""Draw a study's figures, and write its parts of the report."""

from dataclasses import asdict

import pandas as pd

from naismith.config.source import Source
from naismith.config.study import Wording
from naismith.data.table import new_columns
from naismith.model.study import realised
from naismith.reporting.section import write_section
from naismith.reporting.study_view import StudyView
from naismith.reporting.tables.estimates import PREDICTED_ROWS
from naismith.results import StudyResults
from naismith.steps.job import Job, write_json
from naismith.steps.prepare import prepared_study


def run(job: Job) -> None:
    folder = job.layout.figures(job["study"])
    section = write_section(study_view(job), _new_rows(job), folder, job.threads)
    write_json(asdict(section), job.layout.section(job["study"]))


def study_view(job: Job) -> StudyView:
    name, layout = job["study"], job.layout
    data, outlines = pd.read_pickle(layout.data_sample(name))
    # A dot's jitter depends on its place in the frame, and must not give away the file's order.
    data = data.iloc[pd.util.hash_pandas_object(data, index=False).argsort()]
    study = StudyResults(layout, name, job["models"])
    return StudyView(
        study,
        Wording.parse(job["wording"]),
        job["interval"],
        data,
        outlines,
        has_predictions="predict" in job.content,
        calibrated=[study.models[model] for model in job["calibrated"]],
    )


def _new_rows(job: Job) -> pd.DataFrame:
    """The predictors of the first rows to predict, as their file has them."""
    if "predict" not in job.content:
        return pd.DataFrame()
    origin, cells = realised(Source.parse(job["predict"]["source"]), job["seed"]), {}
    for encoder in prepared_study(job).encoders.values():
        columns = new_columns(origin, encoder)
        for name in filter(columns.places, encoder.columns):
            cells[name] = columns.raw(name).iloc[:PREDICTED_ROWS]
    return pd.DataFrame(cells)
