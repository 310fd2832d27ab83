"""Run one sampler on one model, and store its draws."""

from naismith.fitting.approximations import Approximations
from naismith.fitting.sampling import sample
from naismith.fitting.storage import write_run
from naismith.steps.job import Job
from naismith.steps.loading import load_models


def run(job: Job) -> None:
    name, sampler = job["model"], job["sampler"]
    model = load_models(job)[name]
    found = sample(Approximations(model, job["seed"]), sampler, job.models[name])
    write_run(model, found, job.layout.draws(job["study"], name, sampler))
    print(f"{found.method}: {found.states.shape[1]:,} draws a chain", *found.problems, sep="\n")
