"""Run Snakemake in this process, and print what the run found."""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from naismith import WORKFLOW
from naismith.errors import BAD_INPUT, FAILED, INTERRUPTED
from naismith.layout import SHIPPED
from naismith.runner import summary
from naismith.runner.events import LOGGER
from naismith.runner.progress import progress_display
from naismith.runner.run import Run

# Snakemake's options that answer a question in place of running.
_QUERIES = (
    *("dryrun", "lint", "summary", "detailed_summary", "dag", "rulegraph", "filegraph", "d3dag"),
    *("list_rules", "list_target_rules", "list_changes", "report", "delete_all_output", "unlock"),
)


def run_workflow(arguments: Sequence[str], profile: str = "default", log: bool = False) -> int:
    """Returns the exit code. The project's own Snakefile and profile are used if it has them."""
    from snakemake import cli

    Run.is_hosted = True
    own = Path("profiles", profile)
    snakefile = next(filter(os.path.exists, ["Snakefile", "workflow/Snakefile"]), WORKFLOW)
    defaults = ["--workflow-profile", str(own if own.is_dir() else SHIPPED / own)]
    try:
        with contextlib.redirect_stderr(io.StringIO()) as chatter:
            parser, options = cli.parse_args([*defaults, "--snakefile", snakefile, *arguments])
    except SystemExit as stop:
        print(*chatter.getvalue().splitlines()[-1:])
        return BAD_INPUT if stop.code else 0
    if options.executor in (None, "local"):
        options.max_jobs_per_timespan = None  # the limit's timer would hold up the exit
    is_query = any(getattr(options, name) for name in _QUERIES)
    try:
        with contextlib.nullcontext() if log or is_query else progress_display([LOGGER]):
            is_done = cli.args_to_api(options, parser)
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:
        return BAD_INPUT if stop.code else 0
    except OSError as error:
        print(f"Error: {error.filename}: {error.strerror}", file=sys.stderr)
        return BAD_INPUT
    gc.freeze()  # or Python would search all of Snakemake's objects on exit
    if (run := Run.latest) is None:
        return BAD_INPUT
    if run.interrupted:
        print("Interrupted. `naismith run` picks up from here.")
        return INTERRUPTED
    if not is_query and (is_done or run.has_started) and run.is_reported:
        run.announce(*run.plan.studies)
        print(summary.report_path(run.plan))
    elif is_done and not is_query:
        print(summary.results_path(run.plan))
    return 0 if is_done else BAD_INPUT if run.has_bad_input else FAILED
