"""What a study found and what to worry about, in plain sentences."""

from naismith.reporting.findings.adequacy import failed_checks, left_out_rows, modes, outliers
from naismith.reporting.findings.comparison import evidence, prediction
from naismith.reporting.findings.effects import effects
from naismith.reporting.findings.finding import Finding
from naismith.reporting.findings.sensitivity import sensitivity
from naismith.reporting.subject import Subject

_WRITERS = effects, prediction, evidence, modes, outliers, failed_checks, sensitivity, left_out_rows


def findings(subject: Subject) -> list[Finding]:
    """A model that failed its verdict is named with the reason, and appears in no other finding."""
    failures = [
        Finding("Failed", f"The {model.name} model gives no estimates: {problem}.", "failure")
        for model in subject.study.models.values()
        for problem in model.record["problems"]
    ]
    return failures + [found for write in _WRITERS for found in write(subject)]
