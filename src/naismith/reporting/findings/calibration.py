"""What simulation-based calibration showed, where it has been run."""

from collections.abc import Iterator

from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView


def calibration(view: StudyView) -> Iterator[Finding]:
    for model in view.calibrated:
        record, table = model.calibration, model.table("calibration")
        asked = record["replications"]
        done = int(table["replications"].min()) if len(table) else 0
        topic = f"Calibration{view.under(model)}"
        if record["skipped"]:
            yield Finding(topic, f"It was skipped: {record['skipped']}.")
        elif record["problems"]:
            text = f"Do not rely on the {model.name} model: {'; '.join(record['problems'])}."
            yield Finding(topic, text, "failure")
        elif not done:
            yield Finding(topic, f"None of {asked:,} simulated data sets was fitted.", "caution")
        else:
            text = f"Over {done:,} data sets simulated from the priors, the ranks pass as uniform."
            if done < asked:
                text += f" The other {asked - done:,} were too extreme to fit, or did not converge."
            yield Finding(topic, text, "caution" if done < 0.9 * asked else "note")
