"""From a study's settings and data to its models. All bad input surfaces here, before sampling."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from naismith.config.model import Priors
from naismith.config.study import Analysis, Source
from naismith.data.contrasts import parse_contrast
from naismith.data.design import INTERCEPT, Design, Predictors
from naismith.data.formula import Encoder, Formula
from naismith.data.table import Origin, Table, new_table, study_table
from naismith.errors import InputError, located, unknown
from naismith.model.build import build_model
from naismith.model.model import Model
from naismith.model.priors import Prior
from naismith.model.randomness import stream
from naismith.model.variations import grid


@dataclass(frozen=True)
class PreparedStudy:
    table: Table
    designs: dict[str, Design]  # by formula
    encoders: dict[str, Encoder]

    def new_rows(self, formula: str, origin: Origin, seed: int) -> Predictors:
        encoder = self.encoders[formula]
        with located(_name(origin)):
            return encoder.encode(new_table(_realised(origin, seed), encoder))


def prepare_study(study: Analysis, origin: Origin, seed: int) -> PreparedStudy:
    formulas = []
    for text in dict.fromkeys(settings.formula for settings in study.resolved.values()):
        with located(f"formula {text!r}"):
            formulas.append(Formula(text))
    designs, encoders = {}, {}
    with located(_name(origin)):
        table = study_table(_realised(origin, seed), formulas, study)
        for formula in formulas:
            designs[formula.text], encoders[formula.text] = formula.build(table.frame, table.labels)
    for name, text in study.contrasts.items():
        with located(f"contrasts.{name}"):
            designs = _with_contrast(designs, name, text)
    return PreparedStudy(table, designs, encoders)


def checked_models(study: Analysis, designs: Mapping[str, Design]) -> dict[str, Model]:
    """The study's models, once every prior and grid point has been shown to apply to them."""
    models = {}
    for name, settings in study.resolved.items():
        with located(f"model {name!r}"):
            models[name] = build_model(designs[settings.formula], settings)
            if name in study.models:
                _refuse_idle_priors(study.models[name].priors, [models[name]])
    _refuse_idle_priors(study.priors, models.values())
    with located("sensitivity"):
        for change in grid(study.sensitivity, models.values()) if study.sensitivity else ():
            for name, settings in study.resolved.items():
                with located(f"{change.setting} = {change.value:g}"):
                    if change.affects(models[name]):
                        build_model(models[name].design, settings, change)
    return models


def _name(origin: Origin) -> str:
    return (isinstance(origin, Source) and origin.path) or "data"


def _realised(origin: Origin, seed: int) -> Origin:
    if not isinstance(origin, Source) or origin.simulate is None:
        return origin
    columns = {}
    for name, spec in origin.simulate.items():
        if not spec.is_proper:
            raise InputError(f"simulate.{name}: {spec} is improper, so it cannot be drawn from")
        columns[name] = Prior(spec).quantile(stream(seed, "data", name).random(origin.rows or 0))
    return pd.DataFrame(columns)


def _with_contrast(designs: dict[str, Design], name: str, text: str) -> dict[str, Design]:
    """A contrast goes to each design that has its coefficients, and must fit at least one."""
    extended, errors = dict(designs), []
    for formula, design in designs.items():
        try:
            contrast = parse_contrast(text, design.names)
        except InputError as error:
            errors.append(error)
        else:
            extended[formula] = replace(design, contrasts=design.contrasts | {name: contrast})
    if len(errors) == len(designs):
        raise errors[0]
    return extended


def _refuse_idle_priors(priors: Priors, models: Iterable[Model]) -> None:
    """A prior that no model can use is a mistake, and ignoring it would hide that."""
    # `slopes` may stand idle, as it does in a null model that shares its study's priors.
    keys, slopes = {"coefficients", "slopes"}, set()
    for model in models:
        keys |= {key for hyper in model.family.hyperparameters for key in hyper.keys}
        keys |= {"intercept"} if INTERCEPT in model.design.names else set()
        slopes |= set(model.design.names) - {INTERCEPT}
    for key, value in priors.given.items():
        if key not in keys:
            raise InputError(f"priors.{key}: the formula and family have no such parameter")
        for name in value if isinstance(value, Mapping) else ():
            if name not in slopes:
                raise InputError(f"priors.slopes: {unknown('slope', name, sorted(slopes))}")
