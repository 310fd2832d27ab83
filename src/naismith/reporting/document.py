"""Assemble the report's parts around the user's report.qmd, and have Quarto typeset them."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from naismith.errors import InputError
from naismith.layout import FOLDER_VARIABLE, SHIPPED, Layout
from naismith.plan import REPORT_FOLDER
from naismith.quarto import find_quarto
from naismith.reporting.markup import (
    TEMPLATES,
    Markdown,
    anchor,
    fill,
    for_word,
    numbered,
    one_line,
)
from naismith.reporting.references import bibliography, linked

# What follows this line in a study's notes goes into the methods appendix.
APPENDIX_MARK = "<!-- appendix -->"
_SOURCE = "report.qmd"
# Quarto takes its settings from the nearest such file, so ours shuts out any in a parent folder.
_PROJECT, _OWN_PROJECT = "_quarto.yml", "_own.yml"
# Quarto expands shortcodes in a title however it is escaped, but not in a shortcode's own result.
_TITLE_VARIABLE = "NAISMITH_TITLE"
_TARGETS = {"html": "html", "pdf": "typst", "docx": "docx"}


@dataclass(frozen=True)
class Contents:
    title: str
    studies: list[str]
    errors: Mapping[str, str]  # why each other study is left out
    notes: Mapping[str, Path]


def render(layout: Layout, contents: Contents, extension: str) -> None:
    """Each format has a folder to itself, because renders in one folder collide."""
    folder = layout.work / f"report-{extension}"
    shutil.rmtree(folder, ignore_errors=True)
    _gather(folder, layout, contents, extension)
    options = _options()
    if (folder / _PROJECT).exists():  # from the user's report folder
        options["metadata-files"] = [(folder / _PROJECT).rename(folder / _OWN_PROJECT).name]
    (folder / _PROJECT).write_text(json.dumps(options, ensure_ascii=False), "utf-8")
    quarto = find_quarto()
    variables = {"QUARTO_PYTHON": sys.executable, FOLDER_VARIABLE: str(layout.root.resolve())}
    variables[_TITLE_VARIABLE] = one_line(contents.title)
    command = ["render", _SOURCE, "--to", _TARGETS[extension], "--execute-dir", str(Path.cwd())]
    if subprocess.run(
        [quarto.program, *command], cwd=folder, env=quarto.environment | variables
    ).returncode:
        raise InputError(
            f"Quarto could not typeset {REPORT_FOLDER / _SOURCE}; "
            f"{layout.log('render', extension)} says why"
        )
    (folder / f"report.{extension}").replace(layout.report(extension))


def _gather(folder: Path, layout: Layout, contents: Contents, extension: str) -> None:
    notes, provenance = contents.notes, json.loads(layout.provenance.read_bytes())
    folder.mkdir(parents=True)
    shutil.copyfile(SHIPPED / REPORT_FOLDER / _SOURCE, folder / _SOURCE)
    if REPORT_FOLDER.is_dir():
        shutil.copytree(REPORT_FOLDER, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    sections = []
    for study in contents.studies:
        section = json.loads(layout.section(study).read_bytes())
        section |= json.loads(layout.findings(study).read_bytes())
        shutil.copytree(layout.figures(study), folder / "figures" / study, dirs_exist_ok=True)
        note = ""
        if study in notes:
            note = notes[study].read_text("utf-8")
            if (drawn := notes[study].with_name("figures")).is_dir():
                shutil.copytree(drawn, folder / "figures" / study, dirs_exist_ok=True)
        opening, _, appendix = note.partition(APPENDIX_MARK)
        parts = section["parts"] | {"notes": opening, "appendix": appendix}
        marked = {key: Markdown(text) for key, text in parts.items()}
        sections.append(section | marked | {"name": study, "anchor": anchor("study", study)})
    topics = {topic for section in sections for topic in section["topics"]}
    values = {"sections": sections, "topics": topics, "provenance": provenance}
    counts: Counter[str] = Counter()
    for part in ("findings", "studies", "methods", "provenance"):
        text: str = fill(f"{part}.md", errors=contents.errors, **values)
        if part == "methods":
            text = f"{linked(text)}\n{bibliography(text)}\n"
        text = for_word(text, counts) if extension == "docx" else numbered(text, part)
        (folder / f"_{part}.md").write_text(text, "utf-8")
    for name in ("style.css", "style.typ", "script.html", "maths.woff"):
        shutil.copyfile(TEMPLATES / name, folder / f"_{name}")


def _options() -> dict[str, Any]:
    """The defaults. The front matter of report.qmd overrides them."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    return {
        "project": {"type": "default", "render": [_SOURCE]},
        "tbl-colwidths": False,
        "title": f"{{{{< env {_TITLE_VARIABLE} >}}}}",
        "lang": "en",
        "execute": {"echo": False, "daemon": False},
        "format": {
            "html": {
                "embed-resources": True,
                "html-math-method": "mathml",
                "minimal": True,
                "theme": "none",
                "toc": True,
                "toc-depth": 2,
                "toc-title": "Contents",
                "include-after-body": "_script.html",
                "css": "_style.css",
            },
            "docx": {"tbl-colwidths": True},
            "typst": {
                "papersize": "a4",
                "margin": {"x": "2.2cm", "y": "1.9cm"},
                "fontsize": "10pt",
                "include-before-body": "_style.typ",
                # The figures' font.
                "font-paths": str(Path(matplotlib.origin).with_name("mpl-data") / "fonts" / "ttf"),
            },
        },
    }
