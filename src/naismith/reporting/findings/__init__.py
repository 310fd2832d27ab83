"""What a study found and what to worry about, in plain sentences."""

from naismith.reporting.findings import (
    adequacy,
    assumptions,
    bootstrap,
    calibration,
    comparison,
    effects,
    failures,
    latent,
    rows,
    sensitivity,
)
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView
from naismith.reporting.words import PlainView

_WRITERS = (
    *(failures.failures, effects.effects, latent.terms),
    *(assumptions.failures, comparison.prediction, comparison.evidence),
    *(
        adequacy.counts,
        adequacy.separation,
        adequacy.modes,
        adequacy.outliers,
        adequacy.failed_checks,
    ),
    *(sensitivity.sensitivity, calibration.calibration),
    *(latent.gaps_in_the_map, adequacy.left_out_rows, rows.without_trials, rows.empty_cells),
    assumptions.coverage,
)


def findings(view: StudyView) -> list[Finding]:
    """A model that failed its verdict is named with the reason, and appears in no other finding."""
    view = PlainView.of(view)
    if not view.study.models:
        return [*bootstrap.statistics(view), *adequacy.left_out_rows(view)]
    return [found for write in _WRITERS for found in write(view)]
