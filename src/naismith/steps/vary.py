"""Vary the priors of a study's models that passed their verdict."""

from naismith.analysis.power_scaling import power_scaling
from naismith.analysis.sensitivity import along_grid, bayes_factors, grid_table
from naismith.model.variations import grid
from naismith.results import write_table
from naismith.steps.job import Job
from naismith.steps.loading import load_evidence, load_models, load_passed


def run(job: Job) -> None:
    models = load_models(job)
    changes, posteriors = grid(job["sensitivity"], models.values()), load_passed(job, models)
    # The evidence is dear, and with one model there is no Bayes factor to spend it on.
    baselines = {name: load_evidence(job, name) for name in posteriors if len(posteriors) > 1}
    points = {
        name: along_grid(fit, job.models[name], baselines.get(name), changes, job["interval"])
        for name, fit in posteriors.items()
    }
    factors = bayes_factors(changes, points, {name: models[name] for name in posteriors})
    write_table(grid_table(changes, points), job.study_file("sensitivity.csv"))
    write_table(factors, job.study_file("bayes_factors.csv"))
    scaled = power_scaling(posteriors, job.models, job["interval"])
    write_table(scaled, job.study_file("power_scaling.csv"))
