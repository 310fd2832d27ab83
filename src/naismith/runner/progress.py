"""A progress display in place of Snakemake's log."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from snakemake_interface_logger_plugins.common import LogEvent

_QUIET_SECONDS = 15  # between lines, where the output is a file
# Snakemake's account of a failed job. The run gives its own, in one line.
_JOB_ERRORS = ("RuleException", "At least one job", "Exiting because", "Error in rule")


@contextmanager
def progress_display(logs: Sequence[logging.Filterer], total: int | None = None) -> Iterator[None]:
    """Takes over every record that reaches these loggers or handlers."""
    console, running = Console(stderr=True, markup=False, highlight=False, soft_wrap=True), {}
    text = TextColumn("{task.description}", markup=False)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), text
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, spoke = progress.add_task("checking the data", total=total), time.monotonic()

    def consume(record: Any) -> bool:
        nonlocal spoke
        match getattr(record, "event", None):
            case LogEvent.RUN_INFO:
                progress.update(task, total=record.stats["total"])
            case LogEvent.JOB_INFO:
                running[record.jobid] = " ".join([record.rule_name, *record.wildcards.values()])
            case LogEvent.JOB_FINISHED:
                running.pop(record.job_id, None)
            case LogEvent.JOB_ERROR:
                running.pop(record.jobid, None)
            case LogEvent.PROGRESS:
                progress.update(task, completed=record.done)
                if progress.disable and time.monotonic() > spoke + _QUIET_SECONDS:
                    spoke = time.monotonic()
                    console.print(f"{record.done} of {record.total} steps done")
            case _ if record.levelno >= logging.ERROR:
                if not record.getMessage().removeprefix("WorkflowError:\n").startswith(_JOB_ERRORS):
                    console.print(record.getMessage())
        if running:
            progress.update(task, description=", ".join(running.values())[:50])
        return False

    for log in logs:
        log.addFilter(consume)
    try:
        with nullcontext() if progress.disable else progress:  # or rich may print a blank line
            yield
    finally:
        for log in logs:
            log.removeFilter(consume)
