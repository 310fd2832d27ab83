import logging
import re
import threading

from snakemake_interface_logger_plugins.common import LogEvent
from support.project import mean

from naismith.runner import progress


def test_a_long_step_is_reported_while_it_runs_though_the_output_is_a_file(monkeypatch):
    lines, spoke, log = [], threading.Event(), logging.Logger("run")
    monkeypatch.setattr(progress, "_FIRST_WAIT", 0.01)
    monkeypatch.setattr(progress.Console, "is_terminal", False)

    def note(_, line):
        if "fitting" in line:
            lines.append(line)
            spoke.set()

    monkeypatch.setattr(progress.Console, "print", note)
    job = {"jobid": 1, "rule_name": "fit", "wildcards": {"study": "s", "model": "normal"}}
    with progress.progress_display([log], total=9):
        log.info("", extra={"event": LogEvent.JOB_INFO, **job})
        assert spoke.wait(60)
    assert re.fullmatch(r"\[\d+ s\] fitting s \(normal\); 0 of 9 steps done", lines[0])


def test_the_findings_are_printed_though_no_report_can_be_typeset(project):
    project.configure(formats="html", studies={"s": mean()})
    (project.folder / "report").mkdir()
    (project.folder / "report/report.qmd").write_text("{{< include gone.md >}}")
    output = project.naismith("run", code=2)
    assert output.index("Model checks.") < output.index("Quarto could not typeset")
