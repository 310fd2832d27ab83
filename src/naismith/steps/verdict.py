"""Turn failed fits into a non-zero exit, and say why as the run's last words."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from naismith.steps.job import Job

_PREFIXES = ("Error: ", "Failed: ")


def run(job: Job) -> None:
    failures = [
        f"Failed: study {study!r}, model {model!r}: {problem}"
        for study, models in job["models"].items()
        for model in models
        for problem in json.loads(job.layout.model_file(study, model, "model.json").read_bytes())[
            "problems"
        ]
    ]
    if failures:
        sys.exit("\n".join(failures))


def explain_failure(logs: Iterable[Path], since: float) -> None:
    """Repeat the lines that this run's steps addressed to the user."""
    for log in sorted(logs):
        if log.stat().st_mtime >= since:
            for line in log.read_text(errors="replace").splitlines():
                if line.startswith(_PREFIXES):
                    print(line, file=sys.stderr)
