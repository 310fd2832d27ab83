"""A run's last words: what it found, and where its results are."""

import json
import shutil
import textwrap
from collections.abc import Iterator
from typing import Any

from naismith.plan import Plan


def findings(plan: Plan) -> Iterator[str]:
    width = min(shutil.get_terminal_size().columns, 100)
    for section in _sections(plan):
        yield _printable(section["title"])
        for finding in section["findings"]:
            mark = "!" if finding["kind"] in ("caution", "failure") else "-"
            text = _printable(f"{finding['topic']}. {finding['text']}")
            yield textwrap.fill(text, width, initial_indent=f"{mark} ", subsequent_indent="  ")
        yield ""


def verdict(plan: Plan) -> str:
    """The one that opens the report."""
    kinds = {finding["kind"] for section in _sections(plan) for finding in section["findings"]}
    if plan.errors or "failure" in kinds:
        return "Verdict: part of this analysis failed."
    advice = " Read the points marked Caution before you rely on a model." * ("caution" in kinds)
    return f"Verdict: the computation can be trusted.{advice}"


def report_path(plan: Plan) -> str:
    return f"Report: {plan.layout.report('html').resolve()} (and report.pdf)"


def results_path(plan: Plan) -> str:
    layout = plan.layout
    is_behind = layout.report("html").exists() and not layout.rendered("html").exists()
    return f"Results: {layout.root.resolve()}" + " (the report there is out of date)" * is_behind


def _sections(plan: Plan) -> list[dict[str, Any]]:
    paths = map(plan.layout.section, plan.studies)
    return [json.loads(path.read_bytes()) for path in paths if path.exists()]


def _printable(text: str) -> str:
    """A label must not be able to send control codes to the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
