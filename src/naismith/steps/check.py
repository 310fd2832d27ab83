"""Find a study's bad input before any job runs, and say what the plan needs to know of its data."""

from dataclasses import asdict

from naismith.analysis import bootstrap
from naismith.config.study import Study
from naismith.errors import InputError, located, unknown
from naismith.fitting import limits
from naismith.model.study import checked_models, prepare_study
from naismith.plan import Size
from naismith.steps.job import Job, write_json


def run(job: Job) -> None:
    study = Study.parse(job["settings"])
    prepared = prepare_study(study, study.data, job["seed"])
    study, designs = study.settled(prepared.suited), prepared.designs.values()
    for name, model in checked_models(study, prepared.designs).items():
        with located(f"model {name!r}"):
            limits.refuse_unsuited(model, study.resolved[name])
    if study.bootstrap:
        bootstrap.refuse_unsuited(prepared.designs[study.recipes[0]], study.bootstrap)
    used = prepared.table.used
    for column in study.columns:
        if column not in used:
            raise InputError(f"columns: {unknown('column of the formula', column, used)}")
    if study.predict:
        for recipe in prepared.designs:
            prepared.new_rows(recipe, study.predict, job["seed"])
    size = Size(
        len(prepared.table.labels),
        max(len(design.names) for design in designs),
        max(sum(len(own.levels) for own in design.structures) for design in designs),
    )
    write_json({"suited": prepared.suited, "size": asdict(size)}, job.file.with_suffix(".result"))
