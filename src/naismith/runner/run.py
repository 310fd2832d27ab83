"""One run of the workflow, as its rules and hooks see it."""

import multiprocessing
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout

from naismith.errors import BAD_INPUT, InputError, stop_on_input_error
from naismith.plan import Size
from naismith.quarto import find_quarto
from naismith.runner import resources
from naismith.runner.launch import StepFailed, explanation, launch, refused_logs
from naismith.runner.planning import load_plan

# The system releases it when its process ends, however that happens.
_LOCK = Path(".snakemake/naismith.lock")


class Run:
    latest: ClassVar["Run | None"] = None  # for the command line, which hosts Snakemake

    def __init__(self, workflow: Any) -> None:
        self.workflow, self.interrupted, self.is_reported = workflow, False, False
        with stop_on_input_error():
            if workflow.is_main_process and not workflow.output_settings.dryrun:
                self._lock = _locked()
            settings = workflow.config_settings
            self.plan = load_plan(settings.configfiles, settings.config)
        # Snakemake knows the targets only once the Snakefile has been read.
        self.plan.calibrates = lambda: (
            "calibration" in getattr(workflow.dag_settings, "targets", ())
        )
        self._has_bad_study, self.has_started = bool(self.plan.errors), False
        self._said: set[str] = set()
        self._say(*self.plan.error_lines)
        if not self.plan.studies:
            sys.exit(BAD_INPUT)
        Run.latest = self

    def job(self, step: str) -> Callable[[Any], Path]:
        """A rule's job file, as an input function."""

        def write(wildcards: Any) -> Path:
            path = self.plan.job(step, **wildcards)
            # Snakemake may have listed the folder already, and would not look again.
            self.workflow.iocache.exists_local[str(path)] = True
            return path

        return write

    def threads(self, step: str) -> Callable[[Any], int]:
        return lambda wildcards: resources.threads(step, self._size(wildcards))

    def resources(self, step: str) -> dict[str, Callable[[Any, int], int]]:
        return {
            "mem_mb": lambda wildcards, attempt: attempt * resources.mem_mb(self._size(wildcards)),
            "runtime": lambda wildcards, attempt: (
                attempt * resources.minutes(step, self._size(wildcards))
            ),
        }

    def on_start(self) -> None:
        """A missing Quarto is found out before sampling, not after."""
        if any(job.name == "render" for job in self.workflow.dag.needrun_jobs()):
            with stop_on_input_error():
                find_quarto()
        for path in self.plan.leftovers():
            path.unlink(missing_ok=True)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        self.has_started = True

    @property
    def has_bad_input(self) -> bool:
        return self._has_bad_study or bool(refused_logs) or not self.has_started

    @property
    def has_report(self) -> bool:
        """Whether the targets include it."""
        return any(job.name == "render" for job in getattr(self.workflow.dag, "jobs", ()))

    def on_error(self) -> None:
        """Say why as the run's last words, and report on the studies that did finish."""
        if self.interrupted:
            return
        failed = self.workflow.scheduler.failed
        reasons = {job: explanation(Path(job.log[0])) for job in failed if job.log}
        self._say(*sorted(line for lines in reasons.values() for line in lines))
        undone = {job.name for job in self.workflow.dag.needrun_jobs()}
        self.is_reported = self.has_report and "render" not in undone
        for job, lines in reasons.items():
            if (study := job.wildcards_dict.get("study")) in self.plan.studies:
                self.plan.set_aside(study, lines[0].removeprefix("Error: "))
        if "render" in undone and self.plan.studies and "render" not in {j.name for j in failed}:
            with suppress(InputError, StepFailed, OSError):
                self._report_the_rest(needs_provenance="provenance" in undone)

    def _report_the_rest(self, needs_provenance: bool) -> None:
        plan, waiting = self.plan, [job.output for job in self.workflow.dag.needrun_jobs()]
        stale = {Path(path) for paths in waiting for path in paths}
        if any(plan.layout.section(study) in stale for study in plan.studies):
            return
        plan.notes = {study: path for study, path in plan.notes.items() if path not in stale}
        if needs_provenance:
            launch(plan.job("provenance"), plan.layout.log("provenance"))
        for kind in ("html", "pdf"):
            launch(plan.job("render", format=kind), plan.layout.log("render", kind))
        self.is_reported = True

    def _size(self, wildcards: Any) -> Size:
        return self.plan.sizes.get(wildcards.get("study"), Size())

    def _say(self, *lines: str) -> None:
        for line in lines:
            if line not in self._said:
                self._said.add(line)
                print(line, file=sys.stderr)

    def _interrupt(self, *_: object) -> None:
        self.interrupted = True
        for step in multiprocessing.active_children():
            step.kill()
        raise KeyboardInterrupt


def _locked() -> FileLock:
    lock = FileLock(_LOCK, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError("another run is at work in this folder; wait for it to end") from None
    except OSError as error:
        raise InputError(f"cannot work in this folder ({error.strerror})") from None
    return lock
