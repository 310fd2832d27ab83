"""One run of the workflow, as its rules and hooks see it.

Snakemake has no public way to ask for a run's settings, targets or jobs. This module alone reads
them from its `workflow` object, so pyproject.toml holds Snakemake to one minor version.
"""

import atexit
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout

from naismith.config.files import load_project
from naismith.errors import BAD_INPUT, InputError, stop_on_input_error
from naismith.plan import Plan, Size
from naismith.quarto import find_quarto
from naismith.runner import outdated, resources, summary
from naismith.runner.events import LOGGER, Events, Failure
from naismith.runner.launch import StepFailed, explanation, launch, refused_logs
from naismith.runner.planning import check_studies
from naismith.runner.progress import progress_display

# The system releases it when its process ends, however that happens.
_LOCK = Path(".snakemake/naismith.lock")
# The steps that replace a study's results. A calibration only adds to them.
_REPLACING = {"prepare", "fit", "diagnose", "compare", "follow_up", "vary", "predict", "resample"}


class Run:
    # For the command line, which hosts Snakemake, and shows the progress and the outcome itself.
    latest: ClassVar["Run | None"] = None
    is_hosted: ClassVar[bool] = False

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._events, self._display = workflow, Events(self._finished), ExitStack()
        self.interrupted = self.has_started = self._has_reported_the_rest = False
        # A dry run changes nothing, and a cluster's job leaves the folder to the run that sent it.
        is_in_charge = workflow.is_main_process and not workflow.output_settings.dryrun
        overlays = [Path(os.path.relpath(path)) for path in workflow.config_settings.configfiles]
        overrides = workflow.config_settings.config
        with stop_on_input_error():
            self._lock = locked() if is_in_charge else None
            project = (outdated.load_or_mark if is_in_charge else load_project)(overlays, overrides)
            self.plan = check_studies(Plan(project, overlays, overrides))
        # Snakemake knows the targets only once the Snakefile has been read.
        self.plan.calibrates = lambda: (
            "calibration" in getattr(workflow.dag_settings, "targets", ())
        )
        self._has_bad_study = bool(self.plan.errors)
        self._said: set[str] = set()
        self._announced: set[str] = set()
        self._say(*self.plan.error_lines)
        if is_in_charge:
            self._take_charge()
        if not self.plan.studies:
            sys.exit(BAD_INPUT)
        Run.latest = self

    def job(self, step: str) -> Callable[[Any], Path]:
        """A rule's job file, as an input function."""
        return lambda wildcards: self.plan.job(step, **wildcards)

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
        layout, steps = self.plan.layout, self._undone_steps()
        outdated.mark_abandoned(self.plan)
        outdated.mark_studies(layout, self._undone_values("study", _REPLACING))
        if steps & {*_REPLACING, "provenance"}:
            outdated.mark_reports(layout)
        else:  # the results stand, but the prose may have changed
            outdated.mark_reports(layout, self._undone_values("format", {"render"}))
        if "render" in steps:
            with stop_on_input_error():
                find_quarto()  # a Quarto that cannot run is found out before sampling, not after
        for path in self.plan.leftovers():
            path.unlink(missing_ok=True)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        settings = self._workflow.output_settings
        if not (self.is_hosted or settings.verbose or settings.printshellcmds):
            # Snakemake's log file, and any logger plugin, still get every line.
            terminal = [own for own in LOGGER.handlers if own.name == "DefaultStreamHandler"]
            self._display.enter_context(progress_display(terminal, len(self._undone())))
        self.has_started = True

    def on_error(self) -> None:
        """Say why as the run's last words, and report on the studies that did finish."""
        if self.interrupted:
            return
        reasons = {failure: _reasons(failure) for failure in self._events.failures.values()}
        self._say(*sorted(line for lines in reasons.values() for line in lines))
        for failure, lines in reasons.items():
            if failure.study in self.plan.studies:
                self.plan.set_aside(failure.study, lines[0].removeprefix("Error: "))
        if self.plan.studies and "render" not in {failure.rule for failure in reasons}:
            with suppress(InputError, StepFailed, OSError):
                self._report_the_rest()

    def announce(self, *studies: str) -> None:
        """Print the findings of these studies, unless this run has already."""
        for study in studies:
            if study not in self._announced:
                self._announced.add(study)
                print(summary.findings(self.plan, study), end="\n\n", flush=True)

    @property
    def has_bad_input(self) -> bool:
        return self._has_bad_study or bool(refused_logs) or not self.has_started

    @property
    def is_reported(self) -> bool:
        """Whether the report was among the targets, and is now up to date."""
        is_wanted = any(job.name == "render" for job in getattr(self._workflow.dag, "jobs", ()))
        return self._has_reported_the_rest or (is_wanted and "render" not in self._undone_steps())

    def _finished(self, rule: str, study: str | None) -> None:
        if self.is_hosted and rule == "conclude" and study:
            with suppress(BrokenPipeError):  # a reader who has left must not stop the run
                self.announce(study)

    def _take_charge(self) -> None:
        if not self.plan.studies:
            outdated.mark_studies(self.plan.layout, self.plan.errors)
            outdated.mark_reports(self.plan.layout)
        outdated.reopen_steps(self.plan)
        if not self.is_hosted:
            atexit.register(self._conclude)  # no hook is called when there is nothing to be done

    def _conclude(self) -> None:
        self._display.close()
        if not self._events.is_executing or not getattr(self._workflow.dag, "jobs", ()):
            return
        if self.interrupted:
            self._say("Interrupted. The same command picks up from here.")
        elif self.is_reported:
            self._say(summary.verdict(self.plan), summary.report_path(self.plan))
        elif not self._undone():
            self._say(summary.results_path(self.plan))

    def _report_the_rest(self) -> None:
        plan, steps = self.plan, self._undone_steps()
        if self._undone_values("study", {*_REPLACING, "conclude", "describe"}) & {*plan.studies}:
            return
        if "provenance" in steps:
            launch(plan.job("provenance"), plan.layout.log("provenance"))
        if "render" in steps:
            waiting = {Path(path) for job in self._undone() for path in job.output}
            plan.notes = {study: path for study, path in plan.notes.items() if path not in waiting}
            for kind in plan.project.formats:
                launch(plan.job("render", format=kind), plan.layout.log("render", kind))
            self._has_reported_the_rest = True

    def _undone(self) -> list[Any]:
        return list(self._workflow.dag.needrun_jobs())

    def _undone_steps(self) -> set[str]:
        return {job.name for job in self._undone()}

    def _undone_values(self, wildcard: str, steps: set[str]) -> set[str]:
        return {job.wildcards_dict[wildcard] for job in self._undone() if job.name in steps}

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


def _reasons(failure: Failure) -> list[str]:
    if failure.log:
        return explanation(failure.log)
    return [f"Error: the rule {failure.rule} failed; `naismith run --log` says why"]


def locked() -> FileLock:
    lock = FileLock(_LOCK, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError("another run is at work in this folder; wait for it to end") from None
    except OSError as error:
        raise InputError(f"cannot work in this folder ({error.strerror})") from None
    return lock
