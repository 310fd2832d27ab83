"""Run each step in a process of its own, forked from one that has the libraries loaded."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from importlib import import_module
from multiprocessing import connection, forkserver
from pathlib import Path

from naismith.errors import BAD_INPUT, FAILED, InputError

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["__main__", "naismith.runner.preload"])
# Starting a process polls all the others, which loses an exit code if a thread is reading it.
_BOOKKEEPING = threading.Lock()
# Lines of a log that are addressed to the user.
_PREFIXES = ("Error: ", "Failed: ")
refused_logs: set[Path] = set()  # of the steps that met bad input


class StepFailed(RuntimeError):
    pass


def start_loading() -> None:
    """Let the libraries load while this process does something else."""
    forkserver.ensure_running()


def launch(job_file: str | Path, log: str | Path, threads: int = 1) -> None:
    log = Path(log)
    log.parent.mkdir(parents=True, exist_ok=True)
    process = _CONTEXT.Process(target=_work, args=(Path(job_file), log, threads))
    with _BOOKKEEPING:
        process.start()
    connection.wait([process.sentinel])
    with _BOOKKEEPING:
        process.join()
        code = process.exitcode
    if code == BAD_INPUT:
        refused_logs.add(log)
        raise InputError(explanation(log)[-1].removeprefix("Error: "))
    if code:
        raise StepFailed("\n".join(explanation(log)))


def confirm_table(table: str | Path, log: str | Path) -> None:
    """For a table that is asked for by name, once its step has run."""
    if not Path(table).exists():
        Path(log).write_text(f"Error: {table} has no rows, so it is not written\n", "utf-8")
        raise StepFailed(explanation(Path(log))[0])
    Path(table).touch()


def explanation(log: Path) -> list[str]:
    """Why the step that wrote this log failed."""
    lines = log.read_text("utf-8", errors="replace").splitlines() if log.exists() else []
    return [line for line in lines if line.startswith(_PREFIXES)] or [
        f"Error: the step {log.stem} stopped unexpectedly; {log} may say why. "
        "If it is empty, the step was killed, or ran out of memory or disk space"
    ]


def _work(job_file: Path, log: Path, threads: int) -> None:
    from naismith.steps.job import Job
    from naismith.steps.receipts import write_receipt
    from naismith.threads import using_cores

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # compiled loops never look for Python's signals
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with log.open("w") as file:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(file.fileno(), stream.fileno())
        job, start = Job.read(job_file, threads), time.perf_counter()
        with using_cores(threads):
            import_module(f"naismith.steps.{job.step}").run(job)
        write_receipt(job)
        print(f"Done in {time.perf_counter() - start:.1f} s")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except (OSError, MemoryError) as error:
        sys.exit(f"Error: the step {log.stem} failed: {str(error) or 'out of memory'}")


def _end_with_parent() -> None:
    """After `kill -9`, an orphan would go on writing under the next run."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(FAILED)
