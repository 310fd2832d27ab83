"""Where every result lives. The rules, the steps and the reader all ask here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).parent
# The workflow and the examples: inside the installed package, or around its source.
SHIPPED = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
# Of provenance.json and the result files that it indexes.
FORMAT_VERSION = 1
# Tells the code in a report which results it is reporting.
FOLDER_VARIABLE = "NAISMITH_RESULTS"

_DIAGNOSIS = (
    *("model.json", "summary.csv", "samplers.csv", "outliers.csv", "modes.csv"),
    *("checks.csv", "prior_checks.csv", "replicates.csv", "effects.csv"),
    *("maximum_likelihood.csv", "latent.csv", "correlations.csv", "variogram.csv"),
)


@contextmanager
def whole(path: Path) -> Iterator[Path]:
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

    def diagnosis(self, study: str, model: str) -> list[Path]:
        return [self.model_file(study, model, name) for name in _DIAGNOSIS]

    def predictions(self, study: str, model: str) -> Path:
        return self.model_file(study, model, "predictions.csv")

    def calibration(self, study: str, model: str) -> list[Path]:
        names = "calibration.json", "calibration.csv", "ranks.csv"
        return [self.model_file(study, model, name) for name in names]

    def comparison(self, study: str) -> list[Path]:
        return [self.study_file(study, name) for name in ("comparison.csv", "without_outliers.csv")]

    def sensitivity(self, study: str) -> list[Path]:
        names = "sensitivity.csv", "bayes_factors.csv", "power_scaling.csv"
        return [self.study_file(study, name) for name in names]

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

    def sweeps(self, study: str) -> Path:
        return self.work / study / "sweeps.pickle"

    def data_sample(self, study: str) -> Path:
        return self.work / study / "sample.pickle"

    def batch(self, study: str, model: str, batch: int | str) -> Path:
        return self.work / study / model / f"ranks-{batch}.csv"

    def section(self, study: str) -> Path:
        return self.work / study / "section.json"

    def passed(self, target: str) -> Path:
        return self.work / f"{target}.passed"
