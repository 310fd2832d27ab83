"""Run Snakemake in this process, and print what the run found."""

import contextlib
import gc
import io
import json
import os
import shutil
import sys
import textwrap
import threading
from collections.abc import Sequence
from pathlib import Path

from naismith import WORKFLOW
from naismith.cli.progress import progress_display
from naismith.errors import BAD_INPUT, FAILED, INTERRUPTED
from naismith.layout import SHIPPED
from naismith.plan import Plan
from naismith.runner.run import Run

# Snakemake's options that answer a question in place of running.
_QUERIES = (
    *("dryrun", "lint", "summary", "detailed_summary", "dag", "rulegraph", "filegraph", "d3dag"),
    *("list_rules", "list_target_rules", "list_changes", "report", "delete_all_output", "unlock"),
)


def run_workflow(arguments: Sequence[str], profile: str = "default", log: bool = False) -> int:
    """Returns the exit code. The project's own Snakefile and profile are used if it has them."""
    from snakemake import cli

    own = Path("profiles", profile)
    snakefile = next(filter(os.path.exists, ["Snakefile", "workflow/Snakefile"]), WORKFLOW)
    defaults = ["--workflow-profile", str(own if own.is_dir() else SHIPPED / own)]
    try:
        with contextlib.redirect_stderr(io.StringIO()) as chatter:
            parser, options = cli.parse_args([*defaults, "--snakefile", snakefile, *arguments])
    except SystemExit as stop:
        print(*chatter.getvalue().splitlines()[-1:])
        return BAD_INPUT if stop.code else 0
    is_query = any(getattr(options, name) for name in _QUERIES)
    try:
        with contextlib.nullcontext() if log or is_query else progress_display():
            is_done = cli.args_to_api(options, parser)
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:
        return BAD_INPUT if stop.code else 0
    except OSError as error:
        print(f"Error: {error.filename}: {error.strerror}", file=sys.stderr)
        return BAD_INPUT
    _clear_the_exit()
    if (run := Run.latest) is None:
        return BAD_INPUT
    if run.interrupted:
        print("Interrupted. `naismith run` picks up from here.")
        return INTERRUPTED
    if not is_query and (run.is_reported or (is_done and run.has_report)):
        _print_findings(run.plan)
    elif is_done and not is_query:
        print(f"Results: {run.plan.layout.root.resolve()}")
    return 0 if is_done else BAD_INPUT if run.has_bad_input else FAILED


def _clear_the_exit() -> None:
    """On exit, Python waits for Snakemake's timers and searches its objects. Spare it both."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    gc.freeze()


def _print_findings(plan: Plan) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    for path in filter(Path.exists, map(plan.layout.section, plan.studies)):
        section = json.loads(path.read_bytes())
        print(_printable(section["title"]))
        for finding in section["findings"]:
            mark = "!" if finding["kind"] in ("caution", "failure") else "-"
            text = _printable(f"{finding['topic']}. {finding['text']}")
            print(textwrap.fill(text, width, initial_indent=f"{mark} ", subsequent_indent="  "))
        print()
    print(f"Report: {plan.layout.report('html').resolve()} (and report.pdf)")


def _printable(text: str) -> str:
    """A label must not be able to send control codes to the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
