"""What Snakemake's log events, which are its interface for loggers, tell of a run."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

LOGGER = logging.getLogger("snakemake.logging")


@dataclass(frozen=True)
class Failure:
    rule: str
    study: str | None
    log: Path | None


class Events:
    def __init__(self, on_finish: Callable[[str, str | None], None]) -> None:
        """`on_finish` gets the rule and the study of each job that succeeds."""
        self._on_finish = on_finish
        self.is_executing = False  # as against answering a query, such as --summary
        self.failures: dict[int, Failure] = {}  # by job
        self._jobs: dict[int, tuple[str, str | None]] = {}
        LOGGER.filters.insert(0, self._note)  # ahead of the progress display, which keeps events

    def _note(self, record: Any) -> bool:
        match getattr(record, "event", None):
            case LogEvent.WORKFLOW_STARTED:
                self.is_executing = True
            case LogEvent.JOB_INFO:
                self._jobs[record.jobid] = record.rule_name, record.wildcards.get("study")
            case LogEvent.JOB_ERROR:
                _, study = self._jobs.get(record.jobid, ("", None))
                log = next(map(Path, record.log), None)
                self.failures[record.jobid] = Failure(record.rule_name, study, log)
            case LogEvent.JOB_FINISHED:
                self.failures.pop(record.job_id, None)  # it was a retry
                self._on_finish(*self._jobs.get(record.job_id, ("", None)))
        return True
