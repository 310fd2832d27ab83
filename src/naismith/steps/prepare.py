"""Read a study's data, and store its designs and a description of its rows."""

import pandas as pd

from naismith.analysis.data_summary import describe_rows, plotted
from naismith.config.source import Source
from naismith.config.study import Study
from naismith.errors import InputError
from naismith.model.study import PreparedStudy, prepare_study
from naismith.plan import data_hashes
from naismith.steps.job import Job, write_json


def prepared_study(job: Job) -> PreparedStudy:
    study = Study.parse(job["rows"]["study"])
    prepared = prepare_study(study, study.data, job["seed"])
    if data_hashes(study) != job["rows"]["hashes"]:
        raise InputError("the data changed during the run; run it again")
    return prepared


def run(job: Job) -> None:
    prepared, written = prepared_study(job), job["rows"]["study"]
    pd.to_pickle(prepared.designs, job.layout.designs(job["study"]))
    pd.to_pickle(plotted(prepared), job.layout.data_sample(job["study"]))
    origin = {
        "path": Source.parse(written["data"]).name,
        "simulated": written["data"].get("simulate"),
        "where": written["where"],
    }
    write_json(origin | describe_rows(prepared), job.study_file("data.json"))
