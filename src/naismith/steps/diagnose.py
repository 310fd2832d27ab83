"""Write one model's verdict and tables. A failed model gets only those that explain its failure."""

from naismith.analysis.diagnosis import TABLES, Diagnosis
from naismith.model.build import build_model
from naismith.results import write_table
from naismith.steps.job import Job, write_json
from naismith.steps.loading import load_posterior
from naismith.steps.prepare import prepared_study


def run(job: Job) -> None:
    diagnosis = load_diagnosis(job, job["model"])
    for table in TABLES:
        write_table(diagnosis.table(table), job.model_file(f"{table}.csv"))
    write_json(dict(diagnosis.record), job.model_file("model.json"))


def load_diagnosis(job: Job, name: str) -> Diagnosis:
    settings, prepared = job.models[name], prepared_study(job)
    model = build_model(prepared.designs[settings.recipe], settings)
    return Diagnosis(load_posterior(job, name, model), prepared, settings, job["interval"])
