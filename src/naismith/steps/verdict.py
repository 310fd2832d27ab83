"""Turn whatever failed into a non-zero exit, once everything else is written."""

import json
import sys

from naismith.reporting.words import spoken, without_codes
from naismith.steps.job import Job


def run(job: Job) -> None:
    failures = []
    for study, models in job["records"].items():
        for model, names in models.items():
            paths = (job.layout.model_file(study, model, name) for name in names)
            records = [json.loads(path.read_bytes()) for path in paths]
            failures += [
                f"Failed: study {study!r}, model {spoken(model, records[0])!r}: "
                f"{without_codes(problem)}"
                for record in records
                for problem in record["problems"]
            ]
    if lines := job["errors"] + failures:
        sys.exit("\n".join(lines))
