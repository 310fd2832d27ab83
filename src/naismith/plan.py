"""The jobs of a project, each with exactly the settings, data and code that it depends on."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from naismith.config.model import SAMPLER_NAMES
from naismith.config.source import Source
from naismith.config.study import Project, Selection, Study, Wording
from naismith.layout import PACKAGE, TABLES, Layout, atomic_write, file_hash

REPORT_FOLDER = Path("report")
LIBRARIES = (
    *("naismith", "numpy", "scipy", "numba", "pandas"),
    *("formulaic", "arviz-stats", "statsmodels", "polyagamma", "matplotlib"),
    *("pyarrow", "python-calamine", "pyreadstat", "rdata", "shapely"),
)
_JOBS = Path(".snakemake/jobs")
_BATCH = 50  # replications of a calibration job
_TELLING = ("conclude", "describe")  # the steps that put a study's results into words
_file_hash = cache(file_hash)


@dataclass(frozen=True)
class Size:
    """Of a study's largest design."""

    rows: int = 0
    columns: int = 0
    levels: int = 0  # of its latent terms


@dataclass
class Plan:
    project: Project
    # What was merged over the config.
    overlays: Sequence[Path] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict)
    # Markdown files, by study, that open its section of the report.
    notes: dict[str, Path] = field(default_factory=dict)
    sizes: dict[str, Size] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # of the studies that were set aside
    calibrates: Callable[[], bool] = bool

    def set_aside(self, study: str, reason: str) -> None:
        del self.studies[study]
        self.errors[study] = reason

    @property
    def error_lines(self) -> list[str]:
        return [f"Error: study {name!r}: {reason}" for name, reason in self.errors.items()]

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
            layout.receipt("compare", study),
            layout.receipt("vary", study),
            layout.receipt("follow_up", study),
            *(layout.receipt("predict", study, model) for model in predicted),
        ]

    def batches(self, study: str, model: str) -> list[Path]:
        return [self.layout.batch(study, model, k) for k in range(self._batch_count)]

    def calibrated(self, study: str) -> list[str]:
        """The models whose calibration is asked for, or was run on their present settings."""

        def is_current(model: str) -> bool:
            record = self.layout.calibration(study, model)[0]
            return record.exists() and (
                json.loads(record.read_bytes())["job"]
                == self.job("calibrate", study=study, model=model).name
            )

        return [m for m in self.studies[study].resolved if self.calibrates() or is_current(m)]

    def calibrations(self, study: str) -> list[Path]:
        models = self.calibrated(study)
        return [path for model in models for path in self.layout.calibration(study, model)]

    def tables(self) -> list[Path]:
        """All that provenance.json vouches for."""
        kinds = self.study_tables, self.calibrations
        return [path for kind in kinds for study in self.studies for path in kind(study)]

    def target(self, name: str) -> list[Path]:
        layout, formats = self.layout, self.project.formats * (name != "tables")
        reports = [*map(layout.report, formats), *map(layout.rendered, formats)]
        return [*self.tables(), layout.provenance, layout.origin, *reports]

    def leftovers(self) -> list[Path]:
        """Files of earlier settings that would pass for a present model's."""
        layout, current, found = self.layout, set(self.tables()), []
        for study, settings in self.studies.items():
            for model in settings.resolved:
                found += [layout.draws(study, model, name) for name in SAMPLER_NAMES]
                found += layout.calibration(study, model)
                for step in ("predict", "calibrate"):
                    if (receipt := layout.receipt(step, study, model)) not in current:
                        found += [receipt, *(layout.table(n, study, model) for n in TABLES[step])]
        return [path for path in found if path not in current]

    def job(self, step: str, **wildcards: str) -> Path:
        """Write a step's job file, unless the same one is there already."""
        content = {
            "step": step,
            "output": self.project.output,
            "code": _code_hash(with_reporting=step in (*_TELLING, "render")),
            **wildcards,
            **self._needs(step, wildcards),
        }
        text = json.dumps(content)
        name = f"{step}-{hashlib.sha256(text.encode()).hexdigest()[:20]}"
        # In a folder of its own, because Snakemake lists each folder once and then trusts the list.
        path = _JOBS / name / f"{name}.json"
        if not path.exists():
            with atomic_write(path) as partial:
                partial.write_text(text, "utf-8")
        return path

    @property
    def _batch_count(self) -> int:
        return -(-self.project.calibration.replications // _BATCH)

    def _needs(self, step: str, wildcards: dict[str, str]) -> dict[str, Any]:
        project = self.project
        if step == "verdict":
            records = {name: self._records(name) for name in self.studies}
            return {"records": records, "errors": self.error_lines}
        if step == "render":
            return {
                "title": project.title,
                "studies": list(self.studies),
                "errors": self.errors,
                "notes": {study: str(path) for study, path in self.notes.items()},
                "prose": _files_hash(REPORT_FOLDER.rglob("*")),
            }
        if step == "provenance":
            return {
                "project": {"seed": project.seed, "interval": project.interval},
                "studies": {name: _dump(study) for name, study in self.studies.items()},
                "hashes": {name: data_hashes(study) for name, study in self.studies.items()},
                "origin": self._origin(),
            }
        study = self.studies[wildcards["study"]]
        if step == "check":
            hashes = data_hashes(study), study.predict and source_hash(study.predict)
            return {"seed": project.seed, "settings": _dump(study), "hashes": hashes}
        needs = {"seed": project.seed, "rows": self._rows(study)}
        if step == "prepare":
            return needs
        models = {name: _dump(settings) for name, settings in study.resolved.items()}
        if step == "fit":
            settings = models[wildcards["model"]] | {"samplers": [wildcards["sampler"]]}
            return needs | {"models": {wildcards["model"]: settings}}
        if "model" in wildcards:
            models = {wildcards["model"]: models[wildcards["model"]]}
        needs["models"], count = models, project.calibration.replications
        if step == "replicate":
            first = _BATCH * int(wildcards["batch"])
            return needs | {"replications": [first, min(first + _BATCH, count)]}
        if step == "calibrate":
            return needs | {"replications": count, "batches": self._batch_count}
        needs["interval"] = project.interval
        if study.bootstrap:
            needs["bootstrap"] = _dump(study.bootstrap)
        if step in ("follow_up", *_TELLING):
            needs["follow_up"] = project.follow_up if study.follow_up is None else study.follow_up
        if step in ("vary", *_TELLING):
            needs["sensitivity"] = study.sensitivity
        if step in ("predict", *_TELLING) and study.predict:
            needs["predict"] = {"source": _dump(study.predict), "hash": source_hash(study.predict)}
        if step in _TELLING:
            needs["wording"] = study.model_dump(mode="json", include=set(Wording.model_fields))
            needs["calibrated"] = self.calibrated(wildcards["study"])
        return needs

    def _origin(self) -> dict[str, Any]:
        """The inputs as the user gave them, for `naismith.origin` to compare with later ones."""
        studies = {name: self.project.studies[name] for name in self.studies}
        paths = [path for study in studies.values() for _, path in study.files]
        settings = self.project.model_dump(include={"title", "seed", "interval", "output"})
        return {
            "output": self.project.output,
            "overlays": [*map(str, self.overlays)],
            "overrides": self.overrides,
            "settings": settings | {"studies": {name: _dump(s) for name, s in studies.items()}},
            "files": {path: _file_hash(Path(path)) for path in paths},
        }

    def _records(self, study: str) -> dict[str, list[str]]:
        """The files that list each model's problems."""
        calibrated = self.calibrated(study)
        return {
            model: ["model.json", *["calibration.json"] * (model in calibrated)]
            for model in self.studies[study].resolved
        }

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
            "hashes": data_hashes(study),
        }


def _dump(section: Any) -> dict[str, Any]:
    return section.model_dump(mode="json", exclude_unset=True)


def data_hashes(study: Study) -> dict[str, Any]:
    maps = {path: _file_hash(Path(path)) for _, _, path in study.recipes if path}
    return {"data_sha256": source_hash(study.data), "neighbors_sha256": maps}


def source_hash(source: Source) -> str:
    if source.sha256:
        return source.sha256
    if source.path is None:
        return hashlib.sha256(json.dumps(_dump(source)).encode()).hexdigest()
    return _file_hash(Path(source.path))


def _files_hash(paths: Iterable[Path]) -> str:
    files = sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    listing = "".join(f"{path.name} {_file_hash(path)}" for path in files)
    return hashlib.sha256(listing.encode()).hexdigest()


@cache
def _code_hash(with_reporting: bool) -> str:
    left_out = {"project", "cli", "runner"} | (set() if with_reporting else {"reporting"})
    paths = (p for p in PACKAGE.rglob("*") if p.relative_to(PACKAGE).parts[0] not in left_out)
    return " ".join([_files_hash(paths), *map(version, LIBRARIES)])
