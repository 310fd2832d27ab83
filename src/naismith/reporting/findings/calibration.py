"""What simulation-based calibration showed, where it has been run."""

from collections.abc import Iterator

from naismith.reporting.findings.finding import Finding, caution
from naismith.reporting.study_view import StudyView
from naismith.reporting.words import model_name, without_codes

_TIGHTER = "state tighter priors, and calibrate again."


def calibration(view: StudyView) -> Iterator[Finding]:
    for model in view.calibrated:
        record, table = model.calibration, model.table("calibration")
        asked = record["replications"]
        done = int(table["replications"].min()) if len(table) else 0
        topic = f"Calibration{view.under(model)}"
        if record["skipped"]:
            yield Finding(topic, f"It was skipped: {record['skipped']}.")
        elif record["problems"]:
            problems = without_codes("; ".join(record["problems"]))
            text = f"Do not rely on the {model_name(model)} model: {problems}."
            yield Finding(topic, text, "failure")
        elif not done:
            yield caution(topic, f"None of {asked:,} simulated data sets was fitted.", _TIGHTER)
        else:
            text = f"Over {done:,} data sets simulated from the priors, the ranks pass as uniform."
            if done < asked:
                text += f" The other {asked - done:,} were too extreme to fit, or did not converge."
            yield caution(topic, text, _TIGHTER) if done < 0.9 * asked else Finding(topic, text)
