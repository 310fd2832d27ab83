"""python -m case_studies RESULTS STUDY OUTPUT: fill STUDY.md with numbers from the results."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from naismith.reporting.figures.canvas import Gallery
from naismith.reporting.markup import fill
from naismith.results import MissingResult, Results

HERE = Path(__file__).parent


def write_notes(results: Results, name: str, output: Path) -> None:
    """A template loads the calculations that it needs: `{% set own = load("tails") %}`."""
    gallery = Gallery(output.with_name("figures"), name)
    try:
        notes = fill(
            f"{name}.md",
            HERE,
            results=results,
            study=results.study(name),
            load=_load,
            gallery=gallery,
        )
    except MissingResult as missing:
        # A model failed, or the study was edited. Its generated section stands by itself.
        print(f"No notes: {missing}")
        notes = ""
    output.write_text(notes, encoding="utf-8")


def _load(module: str) -> ModuleType:
    return import_module(f"case_studies.{module}")


if __name__ == "__main__":
    folder, study, path = sys.argv[1:]
    # The workflow has just brought these results up to date.
    write_notes(Results(folder, allow_stale=True), study, Path(path))
