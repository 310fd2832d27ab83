"""Rows of no trials, which are left out, and combinations of levels that have no rows."""

from collections.abc import Iterator

from naismith.errors import rows_listed
from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView


def without_trials(view: StudyView) -> Iterator[Finding]:
    if rows := view.study.record.get("rows_without_trials"):
        yield Finding(
            "No trials",
            f"Every model leaves out the {numbers.counted(len(rows), 'row')} with zero trials "
            f"({rows_listed(rows)}), which carry no information.",
        )


def empty_cells(view: StudyView) -> Iterator[Finding]:
    for empty in view.study.record.get("empty_cells", []):
        cells = "; ".join(empty["cells"][:5])
        if len(empty["cells"]) > 5:
            cells += f"; and {len(empty['cells']) - 5:,} more"
        yield Finding(
            "Empty cells",
            f"The interaction {empty['term']} has "
            f"{numbers.counted(len(empty['cells']), 'empty cell')} ({cells}). The other cells are "
            "fitted as usual, and an empty cell cannot be predicted.",
        )
