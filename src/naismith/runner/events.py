"""What Snakemake's log events, which are its interface for loggers, tell of a run."""

import logging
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
    def __init__(self) -> None:
        self.is_executing = False  # as against answering a query, such as --summary
        self.failures: dict[int, Failure] = {}  # by job
        self._studies: dict[int, str | None] = {}
        LOGGER.filters.insert(0, self._note)  # ahead of the progress display, which keeps events

    def _note(self, record: Any) -> bool:
        match getattr(record, "event", None):
            case LogEvent.WORKFLOW_STARTED:
                self.is_executing = True
            case LogEvent.JOB_INFO:
                self._studies[record.jobid] = record.wildcards.get("study")
            case LogEvent.JOB_ERROR:
                study, log = self._studies.get(record.jobid), next(map(Path, record.log), None)
                self.failures[record.jobid] = Failure(record.rule_name, study, log)
            case LogEvent.JOB_FINISHED:  # on a retry
                self.failures.pop(record.job_id, None)
        return True
