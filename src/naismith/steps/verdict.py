"""Turn whatever failed into a non-zero exit, once everything else is written."""

import json
import sys

from naismith.steps.job import Job


def run(job: Job) -> None:
    failures = [
        f"Failed: study {study!r}, model {model!r}: {problem}"
        for study, models in job["records"].items()
        for model, names in models.items()
        for name in names
        for problem in json.loads(job.layout.model_file(study, model, name).read_bytes())[
            "problems"
        ]
    ]
    if lines := job["errors"] + failures:
        sys.exit("\n".join(lines))
