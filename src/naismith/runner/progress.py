"""A progress display in place of Snakemake's log: a bar in a terminal, and lines in a file."""

import logging
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from snakemake_interface_logger_plugins.common import LogEvent

# Seconds between lines. They start often and slow down, so that a long run leaves a short log.
_FIRST_WAIT, _LONGEST_WAIT, _SLOWING = 5.0, 30.0, 1.25
_CHECKING = "checking the data"
_DOING = {
    "prepare": "reading",
    "fit": "fitting",
    "diagnose": "checking",
    "compare": "comparing the models of",
    "follow_up": "following up the checks of",
    "vary": "trying other priors for",
    "predict": "predicting from",
    "resample": "resampling",
    "replicate": "calibrating",
    "describe": "drawing",
    "render": "typesetting",
}
# Snakemake's account of a failed job. The run gives its own, in one line.
_JOB_ERRORS = ("RuleException", "At least one job", "Exiting because", "Error in rule")


class Tally:
    """Which jobs are running, and how many are done, from Snakemake's log records."""

    def __init__(self, total: int | None) -> None:
        self.done, self.total = 0, total
        self._running: dict[int, str] = {}

    def note(self, record: Any) -> bool:
        """Whether the record told of progress."""
        match getattr(record, "event", None):
            case LogEvent.RUN_INFO:
                self.total = record.stats["total"]
            case LogEvent.JOB_INFO:
                self._running[record.jobid] = _doing(record.rule_name, record.wildcards)
            case LogEvent.JOB_FINISHED:
                self._running.pop(record.job_id, None)
            case LogEvent.JOB_ERROR:
                self._running.pop(record.jobid, None)
            case LogEvent.PROGRESS:
                self.done = record.done
            case _:
                return False
        return True

    @property
    def activity(self) -> str:
        if self.total is None:
            return _CHECKING
        return ", ".join([*dict.fromkeys(list(self._running.values()))][:3]) or "starting a step"

    def line(self, seconds: float) -> str:
        count = f"; {self.done} of {self.total} steps done" if self.total else ""
        return f"[{seconds:.0f} s] {self.activity}{count}"


def _doing(rule: str, wildcards: Any) -> str:
    names = [wildcards[key] for key in ("study", "format") if key in wildcards]
    if "model" in wildcards:
        names.append(f"({wildcards['model'].replace('_', ' ')})")
    return " ".join([_DOING.get(rule, rule), *names])


@contextmanager
def progress_display(logs: Sequence[logging.Filterer], total: int | None = None) -> Iterator[None]:
    """Takes over every record that reaches these loggers or handlers."""
    console, tally = (
        Console(stderr=True, markup=False, highlight=False, soft_wrap=True),
        Tally(total),
    )
    text = TextColumn("{task.description}", markup=False)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), text
    # Findings go above the bar, unless they are meant for a file.
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
    task = bar.add_task(tally.activity, total=total)

    def consume(record: Any) -> bool:
        if tally.note(record):
            shown = tally.activity[:50]
            bar.update(task, total=tally.total, completed=tally.done, description=shown)
        elif record.levelno >= logging.ERROR:
            message = record.getMessage()
            if not message.removeprefix("WorkflowError:\n").startswith(_JOB_ERRORS):
                console.print(message)
        return False

    for log in logs:
        log.addFilter(consume)
    try:
        with bar if console.is_terminal else _lines(tally, console):
            yield
    finally:
        for log in logs:
            log.removeFilter(consume)


@contextmanager
def _lines(tally: Tally, console: Console) -> Iterator[None]:
    """By the clock, because a long step gives no event until it ends."""
    ended, start = threading.Event(), time.monotonic()

    def speak() -> None:
        wait = _FIRST_WAIT
        # Bad input is told in one line, so the first check gets longer to find it.
        if tally.total is None and not ended.wait(wait) and tally.total is not None:
            console.print(tally.line(time.monotonic() - start))
        while not ended.wait(wait):
            console.print(tally.line(time.monotonic() - start))
            wait = min(_SLOWING * wait, _LONGEST_WAIT)

    threading.Thread(target=speak, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
