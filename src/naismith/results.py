"""Write result tables, and read a results folder back."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import h5netcdf
import pandas as pd

from naismith.arrays import Array
from naismith.errors import InputError, unknown
from naismith.layout import FOLDER_VARIABLE, FORMAT_VERSION, Layout, atomic_write
from naismith.origin import changes

_TEXT_COLUMNS = (
    *("label", "parameter", "model", "against", "response", "setting", "rows"),
    *("column", "category", "term", "new_levels"),
    *("predictor", "by", "by_predictor", "by_level", "outcome"),
    *("detail", "remedy", "formula"),
)
_LEVEL_COLUMNS = ["most_likely", "median", "lower", "upper"]  # text, where categories are
# Text that a spreadsheet would run as a formula. An apostrophe in front keeps it text.
_FORMULA = r"(?='*(?:[=@\t\r]|[-+](?![\d.]*$)))"


def _text_columns(header: Collection[str]) -> list[str]:
    """Beside a predictor, `level` is a factor's. Elsewhere it is a probability."""
    return [c for c in header if c in _TEXT_COLUMNS or (c == "level" and "predictor" in header)]


def _named_levels(table: pd.DataFrame) -> list[str]:
    return (
        list(table[_LEVEL_COLUMNS].select_dtypes(exclude="number"))
        if "most_likely" in table
        else []
    )


def write_table(table: pd.DataFrame, path: Path) -> None:
    text = _text_columns(table.columns) + _named_levels(table)
    safe = {c: table[c].astype("str").str.replace(f"^{_FORMULA}", "'", regex=True) for c in text}
    with atomic_write(path) as partial:
        table.assign(**safe).to_csv(partial, index=False, lineterminator="\n")


def read_table(path: Path) -> pd.DataFrame:
    text = _text_columns(pd.read_csv(path, nrows=0).columns)
    table = pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""])
    text += _named_levels(table)
    plain = {
        c: table[c].fillna("").astype("str").str.replace(f"^'{_FORMULA}", "", regex=True)
        for c in text
    }
    return table.assign(**plain)


class MissingResult(LookupError):
    """The study, model or parameter asked for is not there, or its model failed its verdict."""


def empty_tables(layout: Layout, *folder: str) -> dict[str, list[str]]:
    """The columns of a folder's tables that have no rows, by STUDY/TABLE or STUDY/MODEL/TABLE."""
    receipts = [json.loads(path.read_bytes()) for path in layout.receipts(*folder)]
    return {
        "/".join([*folder, name]): columns
        for receipt in receipts
        for name, columns in receipt["empty"].items()
    }


class _Folder:
    def __init__(
        self, layout: Layout, place: tuple[str, ...], record: str, empty: Mapping[str, list[str]]
    ) -> None:
        self.name, self.folder = place[-1], layout.root.joinpath(*place)
        self.record: dict[str, Any] = json.loads((self.folder / record).read_bytes())
        self._place, self._empty = place, {**empty, **empty_tables(layout, *place)}
        self._tables: dict[str, pd.DataFrame] = {}

    def table(self, name: str) -> pd.DataFrame:
        """A CSV file, by its name without the extension. A table with no rows has no file."""
        if name not in self._tables:
            path = self.folder / f"{name}.csv"
            columns = self._empty.get("/".join([*self._place, name]), [])
            if columns and not path.exists():
                text = dict.fromkeys(_text_columns(columns), str)
                self._tables[name] = pd.DataFrame(columns=columns).astype(text)
            else:
                self._tables[name] = read_table(path)
        return self._tables[name]


class ModelResults(_Folder):
    def __init__(
        self, layout: Layout, study: str, name: str, empty: Mapping[str, list[str]] = {}
    ) -> None:
        super().__init__(layout, (study, name), "model.json", empty)
        self._draws: dict[str, dict[str, Array]] = {}

    @property
    def passed(self) -> bool:
        return not self.record["problems"]

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.table("summary").set_index("parameter")

    @cached_property
    def calibration(self) -> dict[str, Any]:
        return json.loads((self.folder / "calibration.json").read_bytes())

    def parameter(self, name: str) -> pd.Series:
        """A row of the summary."""
        if name not in self.summary.index:
            raise MissingResult(unknown("parameter", name, self.summary.index))
        return self.summary.loc[name]

    def prior(self, parameter: str, distribution: str) -> list[float]:
        """The arguments of a parameter's prior, which must be of the named distribution."""
        for prior in self.record["priors"]:
            if (prior["parameter"], prior["distribution"]) == (parameter, distribution):
                return prior["arguments"]
        raise MissingResult(f"{parameter!r} has no {distribution} prior in model {self.name!r}")

    def draws(self, sampler: str | None = None) -> dict[str, Array]:
        """Chains by draws for each parameter, from the reported sampler unless one is named."""
        sampler = sampler or self.record["runs"][0]["sampler"]
        if sampler not in self._draws:
            with h5netcdf.File(self.folder / f"{sampler}.nc") as file:
                stored = [v for v in file["posterior"].variables.values() if "parameter" in v.attrs]
                self._draws[sampler] = {draws.attrs["parameter"]: draws[...] for draws in stored}
        return self._draws[sampler]


class StudyResults(_Folder):
    def __init__(
        self, layout: Layout, name: str, models: Iterable[str], empty: Mapping[str, list[str]] = {}
    ) -> None:
        super().__init__(layout, (name,), "data.json", empty)
        self.models = {model: ModelResults(layout, name, model, empty) for model in models}

    @property
    def passed(self) -> list[ModelResults]:
        return [model for model in self.models.values() if model.passed]

    def model(self, name: str) -> ModelResults:
        """A model whose estimates may be quoted."""
        if name not in self.models:
            raise MissingResult(unknown("model", name, self.models))
        if not self.models[name].passed:
            raise MissingResult(
                f"model {name!r} failed its verdict, so it has no estimates to quote"
            )
        return self.models[name]


class Results:
    """A finished run. Inside a report, `Results()` is the run that is being reported.

    If the project's data or settings have changed since, or a later run did not finish, this
    raises InputError. `allow_stale` opens the files as they are.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, *, allow_stale: bool = False
    ) -> None:
        self.layout = Layout(Path(folder or os.environ.get(FOLDER_VARIABLE, "results")))
        if not self.layout.provenance.exists():
            raise InputError(f"{self.layout.root} holds no finished run: it has no provenance.json")
        self.provenance: dict[str, Any] = json.loads(self.layout.provenance.read_bytes())
        if self.provenance["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{self.layout.root} was written by a newer Naismith; upgrade to read it"
            )
        # An edit made during a long run must not cost that run its report.
        is_being_reported = self.layout.root.resolve() == Path(os.environ.get(FOLDER_VARIABLE, ""))
        if allow_stale or is_being_reported:
            return
        if change := next(changes(self.layout, self.provenance), None):
            raise InputError(
                f"{self.layout.root} is out of date: {change}. Use `naismith run`, or pass "
                "allow_stale=True to read the files as they are"
            )

    def study(self, name: str) -> StudyResults:
        if name not in (studies := self.provenance["studies"]):
            raise MissingResult(unknown("study", name, studies))
        empty = self.provenance.get("empty_tables", {})  # format 1 has a file for each
        return StudyResults(self.layout, name, studies[name]["seeds"], empty)
