"""Fit the models that the failed assumptions of a study's leading model suggest."""

import pandas as pd

from naismith.analysis import follow_ups
from naismith.reporting.study_view import leading_model
from naismith.results import StudyResults, write_table
from naismith.steps.diagnose import load_diagnosis
from naismith.steps.job import Job


def run(job: Job) -> None:
    table = pd.DataFrame(columns=follow_ups.COLUMNS)
    model = leading_model(StudyResults(job.layout, job["study"], job["models"]))
    if job["follow_up"] and model and model.table("assumptions")["outcome"].eq("fails").any():
        diagnosis = load_diagnosis(job, model.name)
        table = follow_ups.follow_ups(follow_ups.Baseline(diagnosis, model.table))
    write_table(table, job.study_file("follow_ups.csv"))
