"""What a run found, and where its results are."""

import json
import shutil
import textwrap
from typing import Any

from naismith.plan import Plan

_MARKS = {"answer": "- ", "note": "- ", "caution": "! ", "failure": "! "}


def findings(plan: Plan, study: str) -> str:
    """Those of the report's main part."""
    width, told = min(shutil.get_terminal_size().columns, 100), _told(plan, study)
    lines = [_printable(told["title"])]
    for finding in told["findings"]:
        if mark := _MARKS.get(finding["kind"]):
            text = _printable(f"{finding['topic']}. {finding['text']}")
            lines += textwrap.wrap(
                text, width, initial_indent=mark, subsequent_indent="  ", break_on_hyphens=False
            )
    return "\n".join(lines)


def verdict(plan: Plan) -> str:
    """The one that opens the report."""
    kinds = {found["kind"] for study in plan.studies for found in _told(plan, study)["findings"]}
    if plan.errors or "failure" in kinds:
        return "Verdict: part of this analysis failed."
    advice = " Read the points marked Caution before you rely on a model." * ("caution" in kinds)
    return f"Verdict: the computation can be trusted.{advice}"


def report_path(plan: Plan) -> str:
    first, *others = map(plan.layout.report, plan.project.formats)
    names = ", ".join(path.name for path in others)
    return f"Report: {first.resolve()}" + f" (and {names})" * bool(others)


def results_path(plan: Plan) -> str:
    layout = plan.layout
    is_behind = any(
        layout.report(kind).exists() and not layout.rendered(kind).exists()
        for kind in plan.project.formats
    )
    return f"Results: {layout.root.resolve()}" + " (the report there is out of date)" * is_behind


def _told(plan: Plan, study: str) -> dict[str, Any]:
    return json.loads(plan.layout.findings(study).read_bytes())


def _printable(text: str) -> str:
    """A label must not be able to send control codes to the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
