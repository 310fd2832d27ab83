"""`naismith analyze`, called from Python."""

import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from naismith.cli import projects
from naismith.config.source import Notation
from naismith.data.cells import Spelling, tidied
from naismith.errors import BAD_INPUT, Caution, InputError
from naismith.results import Results

_PROJECT_KEYS = "seed", "interval"
_RUN = "from naismith.cli import app; app()"


def analyze(
    formula: str,
    data: pd.DataFrame | str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    **keys: Any,
) -> Results:
    """Write a project in `out`, run the whole pipeline, and open its results.

    `keys` are a study's keys, its data keys, and `seed`, `interval` and `formats`. `family` may be
    a list, and `predict` a data frame. Each caution of the report is a Caution warning.
    """
    if not isinstance(formula, str):
        raise InputError('the formula comes first, as in analyze("y ~ x", data)')
    project_keys = {key: keys.pop(key) for key in _PROJECT_KEYS if key in keys}
    reading = {key: keys.pop(key, None) for key in ("sheet", "encoding", *Notation.model_fields)}
    given = {"data": data} | {key: keys.pop(key, None) for key in ("predict", "neighbors")}
    families, formats = (_several(keys.pop(key, None)) for key in ("family", "formats"))
    with tempfile.TemporaryDirectory() as scratch:
        files = {key: _file(own, Path(scratch, f"{key}.parquet")) for key, own in given.items()}
        request = projects.Request(
            files, reading, {"formula": formula, **keys}, families, [], formats, project_keys
        )
        with projects.analysis(request, Path(out) if out else None) as folder:
            done = _run(folder)
            if done.returncode == BAD_INPUT:  # which takes the new project away again
                raise InputError(_last_line(done).removeprefix("Error: "))
    try:
        results = Results(folder / "results")
    except InputError:
        raise RuntimeError(f"the run in {folder} did not finish: {_last_line(done)}") from None
    for study in results.provenance["studies"]:
        for found in json.loads(results.layout.findings(study).read_bytes())["findings"]:
            if found["kind"] in ("caution", "failure"):
                warnings.warn(f"{found['topic']}. {found['text']}", Caution, stacklevel=2)
    return results


def _several(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _file(data: Any, scratch: Path) -> Path | None:
    """A frame goes as Parquet, which keeps its dates, and its factors' order."""
    if data is None:
        return None
    if isinstance(data, str | PathLike):
        return Path(data)
    try:
        frame = pd.DataFrame(data).rename(columns=str)
        for name in frame.columns[frame.dtypes == object]:  # noqa: E721
            frame[name] = tidied(frame[name], Spelling())
        frame.to_parquet(scratch, index=False)
    except ValueError as error:
        raise InputError(f"the data cannot be saved as a table: {error}") from None
    return scratch


def _run(folder: Path) -> subprocess.CompletedProcess[str]:
    """In a process of its own, since a run changes its folder, and forks."""
    command = [sys.executable, "-P", "-c", _RUN, "run"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def _last_line(done: subprocess.CompletedProcess[str]) -> str:
    lines = (done.stdout + done.stderr).splitlines()
    errors = [line for line in lines if line.startswith("Error")]
    return (errors or lines or [""])[-1]
