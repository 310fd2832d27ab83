"""A progress display in place of Snakemake's log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_QUIET_SECONDS = 15  # between lines, where the output is a file
# Snakemake's account of a failed job. The run gives its own, in one line.
_JOB_ERRORS = ("RuleException", "At least one job", "Exiting because", "Error in rule")


@contextmanager
def progress_display() -> Iterator[None]:
    console, running = Console(stderr=True, markup=False, highlight=False, soft_wrap=True), {}
    text = TextColumn("{task.description}", markup=False)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), text
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, spoke = progress.add_task("checking the data", total=None), time.monotonic()

    def consume(record: Any) -> bool:
        nonlocal spoke
        match str(getattr(record, "event", "")).rpartition(".")[2].lower():
            case "run_info":
                progress.update(task, total=record.stats["total"])
            case "job_info":
                running[record.jobid] = " ".join([record.rule_name, *record.wildcards.values()])
            case "job_finished":
                running.pop(record.job_id, None)
            case "job_error":
                running.pop(record.jobid, None)
            case "progress":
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

    logger = logging.getLogger("snakemake.logging")
    logger.addFilter(consume)
    try:
        with progress:
            yield
    finally:
        logger.removeFilter(consume)
