"""The jobs of a project, each with exactly the settings, data and code that it depends on."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from naismith.config.files import load_project
from naismith.config.study import Project, Selection, Source, Study, Wording
from naismith.errors import InputError, unknown
from naismith.layout import Layout

PACKAGE = Path(__file__).parent
REPORT_FOLDER = Path("report")
LIBRARIES = (
    *("naismith", "numpy", "scipy", "numba", "pandas"),
    *("formulaic", "arviz-stats", "statsmodels", "polyagamma"),
)
_JOBS = Path(".snakemake/jobs")


@dataclass
class Plan:
    project: Project
    # Markdown files, by study, that open its section of the report.
    notes: dict[str, Path] = field(default_factory=dict)

    @classmethod
    def load(cls, overlays: Sequence[Path] = (), overrides: Mapping[str, Any] = {}) -> "Plan":
        plan = cls(load_project([Path(os.path.relpath(path)) for path in overlays], overrides))
        for name, study in plan.studies.items():
            files = [("data", study.data.path), ("predict", study.predict and study.predict.path)]
            for key, path in files + [("neighbors", recipe[2]) for recipe in study.recipes]:
                if path and not Path(path).is_file():
                    siblings = Path(path).parent.glob("*.*")
                    raise InputError(f"studies.{name}.{key}: {unknown('file', path, siblings)}")
        return plan

    @cached_property
    def studies(self) -> dict[str, Study]:
        return self.project.chosen

    @property
    def layout(self) -> Layout:
        return Layout(Path(self.project.output))

    def draws(self, study: str, model: str) -> list[Path]:
        samplers = self.studies[study].resolved[model].samplers
        return [self.layout.draws(study, model, sampler) for sampler in samplers]

    def model_results(self, study: str) -> list[Path]:
        return [
            path
            for model in self.studies[study].resolved
            for path in (*self.draws(study, model), *self.layout.diagnosis(study, model))
        ]

    def study_tables(self, study: str) -> list[Path]:
        layout, settings = self.layout, self.studies[study]
        if settings.bootstrap:
            return [layout.study_file(study, "data.json"), *layout.bootstrap(study)]
        predicted = settings.resolved if settings.predict else ()
        return [
            layout.study_file(study, "data.json"),
            *self.model_results(study),
            *layout.comparison(study),
            *layout.sensitivity(study),
            *(layout.model_file(study, model, "predictions.csv") for model in predicted),
        ]

    def target(self, name: str) -> list[Path]:
        tables = [path for study in self.studies for path in self.study_tables(study)]
        reports = [self.layout.report(kind) for kind in ("html", "pdf") if name == "report"]
        return [*tables, self.layout.provenance, *reports]

    def job(self, step: str, **wildcards: str) -> Path:
        """Write a step's job file, unless the same one is there already."""
        content = {
            "step": step,
            "output": self.project.output,
            "code": _code_hash(with_reporting=step in ("describe", "render")),
            **wildcards,
            **self._needs(step, wildcards),
        }
        text = json.dumps(content)
        path = _JOBS / f"{step}-{hashlib.sha256(text.encode()).hexdigest()[:20]}.json"
        if not path.exists():
            write_whole(path, text)
        return path

    def _needs(self, step: str, wildcards: dict[str, str]) -> dict[str, Any]:
        project = self.project
        if step == "verdict":
            return {"models": {name: list(study.resolved) for name, study in self.studies.items()}}
        if step == "render":
            notes = {study: str(path) for study, path in self.notes.items()}
            prose = _files_hash(REPORT_FOLDER.rglob("*"))
            return {"title": project.title, "notes": notes, "prose": prose}
        if step == "provenance":
            return {
                "project": {"seed": project.seed, "interval": project.interval},
                "studies": {name: _dump(study) for name, study in self.studies.items()},
                "hashes": {name: _hashes(study) for name, study in self.studies.items()},
            }
        study = self.studies[wildcards["study"]]
        needs = {"seed": project.seed, "rows": self._rows(study)}
        if step == "prepare":
            return needs
        models = {name: _dump(settings) for name, settings in study.resolved.items()}
        if step == "fit":
            settings = models[wildcards["model"]] | {"samplers": [wildcards["sampler"]]}
            return needs | {"models": {wildcards["model"]: settings}}
        needs["interval"] = project.interval
        if study.bootstrap:
            needs["bootstrap"] = _dump(study.bootstrap)
        if "model" in wildcards:
            models = {wildcards["model"]: models[wildcards["model"]]}
        needs["models"] = models
        if step in ("vary", "describe"):
            needs["sensitivity"] = study.sensitivity
        if step in ("predict", "describe") and study.predict:
            needs["predict"] = {"source": _dump(study.predict), "hash": _hash(study.predict)}
        if step == "describe":
            needs["wording"] = study.model_dump(mode="json", include=set(Wording.model_fields))
        return needs

    def _rows(self, study: Study) -> dict[str, Any]:
        """All that decides a study's rows and designs, as a study of its own."""
        kept = study.model_dump(mode="json", include={*Selection.model_fields, "contrasts"})
        recipes = sorted(study.recipes, key=str)
        keys = "formula", "se", "neighbors"
        models = {
            f"design{i}": dict(zip(keys, recipe, strict=True)) for i, recipe in enumerate(recipes)
        }
        return {
            "study": kept | {"data": _dump(study.data), "models": models},
            "hashes": _hashes(study),
        }


def write_whole(path: Path, text: str) -> None:
    """A reader finds all of the file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(text, "utf-8")
    partial.replace(path)


def shipped_project() -> Path:
    """The workflow and the examples: inside the installed package, or around its source."""
    return PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]


def _dump(section: Any) -> dict[str, Any]:
    return section.model_dump(mode="json", exclude_unset=True)


def _hashes(study: Study) -> dict[str, Any]:
    maps = {path: _file_hash(Path(path)) for _, _, path in study.recipes if path}
    return {"data_sha256": _hash(study.data), "neighbors_sha256": maps}


def _hash(source: Source) -> str:
    if source.path is None:
        return hashlib.sha256(json.dumps(_dump(source)).encode()).hexdigest()
    return _file_hash(Path(source.path))


@cache
def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_hash(paths: Iterable[Path]) -> str:
    files = sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return hashlib.sha256("".join(map(_file_hash, files)).encode()).hexdigest()


@cache
def _code_hash(with_reporting: bool) -> str:
    left_out = {"project"} if with_reporting else {"project", "reporting"}
    paths = (p for p in PACKAGE.rglob("*") if p.relative_to(PACKAGE).parts[0] not in left_out)
    return " ".join([_files_hash(paths), *map(version, LIBRARIES)])
