"""The settings of a study (one data set and its models) and of the whole project."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from naismith.config.bootstrap import Bootstrap
from naismith.config.model import ModelKeys, ModelSettings, NameList, Recipe, merge_priors
from naismith.config.section import PathText, Section
from naismith.config.source import Source
from naismith.errors import InputError, unknown

UNNAMED = "model"  # until the data settle its family
DEFAULT_SEED = 2027
DEFAULT_INTERVAL = 0.95
MAX_GRID_POINTS = 1000
RESERVED_NAMES = ("figures", "logs")  # folders of the results


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,79}", name):
        raise InputError("this name becomes a folder, so use only letters, digits, _ and -")
    return name


def _own_folder(output: str) -> str:
    """Steps replace what they find there."""
    path, here = Path(output).resolve(), Path.cwd()
    inputs = (here / name for name in ("config", "data", "report", "workflow", "profiles"))
    if here.is_relative_to(path) or any(map(path.is_relative_to, inputs)):
        raise InputError("results need a folder of their own, apart from the project's inputs")
    if any(place.is_file() for place in (path, *path.parents)):
        raise InputError("a file is in the way of this folder")
    return output


def _each_once(levels: list[str | bool]) -> list[str | bool]:
    if len(set(levels)) < max(2, len(levels)):
        raise InputError("list at least two levels, each once")
    return levels


type Name = Annotated[str, AfterValidator(_folder_name)]
type Seed = Annotated[int, Field(ge=0)]
type Probability = Annotated[float, Field(gt=0, lt=1)]


class Selection(Section):
    """Which rows a study uses, and how it names them and their levels."""

    label: str | None = None
    where: str | None = None
    reference: dict[str, str | bool] = Field(default_factory=dict)
    levels: dict[str, Annotated[list[str | bool], AfterValidator(_each_once)]] = Field(
        default_factory=dict
    )


class Analysis(ModelKeys, Selection):
    """A study apart from where its data are, which the Python API supplies as a frame."""

    models: dict[Name, ModelKeys] = Field(default_factory=dict)
    contrasts: dict[str, str] = Field(default_factory=dict)
    sensitivity: dict[str, list[float]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _distinct_folders(self.resolved)
        if sum(map(len, self.sensitivity.values())) > MAX_GRID_POINTS:
            raise InputError(f"sensitivity has more than the limit of {MAX_GRID_POINTS:,} points")
        return self

    @cached_property
    def resolved(self) -> dict[str, ModelSettings]:
        """Each model's settings, with the study's as their defaults."""
        models = self.models or {self.family or UNNAMED: ModelKeys()}
        return {name: self._resolve(name, own) for name, own in models.items()}

    @property
    def recipes(self) -> list[Recipe]:
        return list(dict.fromkeys(settings.recipe for settings in self.resolved.values()))

    @property
    def is_settled(self) -> bool:
        return all(settings.family for settings in self.resolved.values())

    def settled(self, suited: Mapping[str, Sequence[str]]) -> Self:
        """With the families that suit each formula. A study with no `models` gets one of each."""
        if self.is_settled:
            return self
        written = self.model_dump(exclude_unset=True)
        if self.models:
            for name, settings in self.resolved.items():
                written["models"][name]["family"] = settings.family or suited[settings.formula][0]
        else:
            written["models"] = {name: {"family": name} for name in suited[str(self.formula)]}
        return self.parse(written)

    def _resolve(self, name: str, own: ModelKeys) -> ModelSettings:
        keys = {key: getattr(self, key) for key in ModelKeys.model_fields}
        keys |= {key: getattr(own, key) for key in own.model_fields_set}
        keys["priors"] = merge_priors(self.priors.given, own.priors.given)
        if keys["formula"] is None:
            where = f"model {name!r} or on its study" if self.models else "the study"
            raise InputError(f"a formula is required; set one on {where}")
        return ModelSettings.parse(keys)


class Column(Section):
    label: str | None = None
    unit: str | None = None

    shorthand = "label"


class Wording(Section):
    """What the report calls things. None of it changes a number."""

    title: str | None = None
    goal: str | None = None
    rationale: str | None = None
    columns: dict[str, Column] = Field(default_factory=dict)


class Study(Analysis, Wording):
    data: Source
    predict: Source | None = None
    bootstrap: Bootstrap | None = None
    follow_up: bool | None = None  # as the project has it

    @cached_property
    def resolved(self) -> dict[str, ModelSettings]:
        if not self.bootstrap:
            return super().resolved
        allowed = {"data", "where", "bootstrap", *Wording.model_fields}
        if stray := self.model_fields_set - allowed:
            raise InputError(f"a bootstrap study fits no model, so it takes no `{min(stray)}`")
        return {}

    @property
    def recipes(self) -> list[Recipe]:
        return (
            [(f"`{self.bootstrap.column}` ~ 1", None, None)] if self.bootstrap else super().recipes
        )

    @property
    def files(self) -> list[tuple[str, str]]:
        """Each file that the study reads, after the key that names it."""
        named = [("data", self.data.path), ("predict", self.predict and self.predict.path)]
        named += [("neighbors", neighbors) for _, _, neighbors in self.recipes]
        return [(key, path) for key, path in named if path]


class SingleModel(Analysis):
    """What the Python API is asked for."""

    formula: str
    seed: Seed = DEFAULT_SEED
    interval: Probability = DEFAULT_INTERVAL

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if self.models or self.sensitivity:
            raise InputError("fit takes one model; `models` and `sensitivity` belong in a config")
        return self

    def settled(self, suited: Mapping[str, Sequence[str]]) -> Self:
        family = self.family or suited[self.formula][0]
        return self.parse(self.model_dump(exclude_unset=True) | {"family": family})


class Calibration(Section):
    replications: int = Field(200, ge=20, le=100_000)


class Project(Section):
    title: str = "Bayesian analysis"
    seed: Seed = DEFAULT_SEED
    output: Annotated[PathText, AfterValidator(_own_folder)] = Field(
        "results", validate_default=True
    )
    only: NameList[str] | None = Field(None, min_length=1)
    interval: Probability = DEFAULT_INTERVAL
    formats: NameList[Literal["html", "pdf", "docx"]] = Field(["html", "pdf"], min_length=1)
    follow_up: bool = True
    calibration: Calibration = Calibration()
    studies: dict[Name, Study] = Field(min_length=1)

    @model_validator(mode="after")
    def _studies_exist(self) -> Self:
        _distinct_folders(self.studies)
        for name in self.studies:
            if name.lower() in RESERVED_NAMES:
                raise InputError(f"studies.{name}: the results already have a folder of this name")
        for name in self.only or ():
            if name not in self.studies:
                raise InputError(f"only: {unknown('study', name, self.studies)}")
        return self

    @property
    def chosen(self) -> dict[str, Study]:
        return {
            name: study for name, study in self.studies.items() if name in (self.only or [name])
        }


def _distinct_folders(named: dict[str, Any]) -> None:
    seen: dict[str, str] = {}
    for name in named:
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise InputError(f"{twin!r} and {name!r} would share a folder on macOS and Windows")
