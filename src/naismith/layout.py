"""Where every result lives. The rules, the steps and the reader all ask here."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).parent
# The workflow and the examples: inside the installed package, or around its source.
SHIPPED = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
# Of provenance.json and the result files that it indexes.
FORMAT_VERSION = 2
# Tells the code in a report which results it is reporting.
FOLDER_VARIABLE = "NAISMITH_RESULTS"

REPORT_FORMATS = ("html", "pdf", "docx")
# The tables that each step writes if they have rows.
TABLES = {
    "diagnose": (
        *("summary", "samplers", "outliers", "modes", "checks", "prior_checks", "replicates"),
        *(
            "assumptions",
            "marginal_effects",
            "marginal_means",
            "median_survival",
            "median_survival_effects",
        ),
        *("effects", "maximum_likelihood", "latent", "correlations", "variogram"),
    ),
    "predict": ("predictions",),
    "calibrate": ("calibration", "ranks"),
    "compare": ("comparison", "without_outliers"),
    "follow_up": ("follow_ups",),
    "vary": ("sensitivity", "bayes_factors", "power_scaling"),
}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A path to write to instead, so that a reader finds all of the file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@dataclass(frozen=True)
class Layout:
    """In its methods, `folder` is a study's name, or a study's and a model's."""

    root: Path

    @property
    def provenance(self) -> Path:
        return self.root / "provenance.json"

    def report(self, extension: str) -> Path:
        return self.root / f"report.{extension}"

    def study_file(self, study: str, name: str) -> Path:
        return self.root / study / name

    def model_file(self, study: str, model: str, name: str) -> Path:
        return self.root / study / model / name

    def draws(self, study: str, model: str, sampler: str) -> Path:
        return self.model_file(study, model, f"{sampler}.nc")

    def table(self, name: str, *folder: str) -> Path:
        return self.root.joinpath(*folder, f"{name}.csv")

    def outdated(self, *folder: str) -> Path:
        return self.root.joinpath(*folder, "OUT_OF_DATE.txt")

    def diagnosis(self, study: str, model: str) -> list[Path]:
        return [self.model_file(study, model, "model.json"), self.receipt("diagnose", study, model)]

    def predictions(self, study: str, model: str) -> Path:
        return self.table("predictions", study, model)

    def calibration(self, study: str, model: str) -> list[Path]:
        record = self.model_file(study, model, "calibration.json")
        return [record, self.receipt("calibrate", study, model)]

    def bootstrap(self, study: str) -> list[Path]:
        return [self.study_file(study, name) for name in ("bootstrap.csv", "resamples.csv")]

    def figures(self, study: str) -> Path:
        return self.root / "figures" / study

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    def log(self, *parts: str) -> Path:
        return self.logs / f"{'.'.join(parts)}.log"

    @property
    def work(self) -> Path:
        """Files that pass between steps, in no fixed format."""
        return self.root / ".work"

    def designs(self, study: str) -> Path:
        return self.work / study / "designs.pickle"

    def data_sample(self, study: str) -> Path:
        return self.work / study / "sample.pickle"

    def batch(self, study: str, model: str, batch: int | str) -> Path:
        return self.work / study / model / f"ranks-{batch}.csv"

    def findings(self, study: str) -> Path:
        return self.work / study / "findings.json"

    def section(self, study: str) -> Path:
        return self.work / study / "section.json"

    def receipt(self, step: str, *folder: str) -> Path:
        """Says which of a step's tables were written, and which had no rows."""
        return self.work.joinpath(*folder, f"{step}.tables.json")

    def receipts(self, *folder: str) -> list[Path]:
        return [path for step in TABLES if (path := self.receipt(step, *folder)).exists()]

    @property
    def origin(self) -> Path:
        """Leads back to the project, and says what its data and settings were."""
        return self.work / "origin.json"

    def rendered(self, extension: str) -> Path:
        """It is there while that report is up to date."""
        return self.work / f"report-{extension}.rendered"

    def passed(self, target: str) -> Path:
        return self.work / f"{target}.passed"
