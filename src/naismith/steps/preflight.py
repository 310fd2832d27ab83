"""Find bad input, and a missing Quarto, before any job runs or any old result is removed."""

from collections.abc import Collection, Mapping

from naismith.config.study import Study
from naismith.errors import InputError, located, unknown
from naismith.plan import Plan
from naismith.quarto import find_quarto

_READS_SETTINGS = ("prepare", "fit", "predict", "vary", "resample", "describe")


def preflight(plan: Plan, pending: Collection[tuple[str, Mapping[str, str]]]) -> None:
    """`pending` holds the rule and wildcards of each job that is about to run."""
    changed = {wildcards["study"] for rule, wildcards in pending if rule in _READS_SETTINGS}
    for name, study in plan.studies.items():
        if name in changed:
            with located(f"study {name!r}"):
                check_study(study, plan.project.seed)
    if any(rule == "render" for rule, _ in pending):
        find_quarto()


def check_study(study: Study, seed: int) -> None:
    from naismith.analysis import bootstrap
    from naismith.fitting import methods
    from naismith.model.study import checked_models, prepare_study

    prepared = prepare_study(study, study.data, seed)
    for name, model in checked_models(study, prepared.designs).items():
        with located(f"model {name!r}"):
            methods.refuse_unsuited(model, study.resolved[name].samplers)
    if study.bootstrap:
        bootstrap.refuse_unsuited(prepared.designs[study.recipes[0]], study.bootstrap)
    for column in study.columns:
        if column not in prepared.table.frame:
            raise InputError(
                f"columns: {unknown('column of the formula', column, prepared.table.frame)}"
            )
    if study.predict:
        for recipe in prepared.designs:
            prepared.new_rows(recipe, study.predict, seed)
