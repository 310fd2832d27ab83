"""Run one batch of a model's calibration."""

import pandas as pd

from naismith.analysis.calibration import RANK_COLUMNS, ranks
from naismith.results import write_table
from naismith.steps.job import Job
from naismith.steps.loading import calibration_skipped, load_models


def run(job: Job) -> None:
    name, table = job["model"], pd.DataFrame(columns=RANK_COLUMNS)
    if not calibration_skipped(job, model := load_models(job)[name]):
        replications = range(*job["replications"])
        table = ranks(model, job.models[name].samplers, job["seed"], replications)
    write_table(table, job.layout.batch(job["study"], name, job["batch"]))
