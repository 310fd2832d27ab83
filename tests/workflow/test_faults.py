import resource
import shutil
import signal

import pytest
from support.project import hills, mean

SLOW = hills(models={}, family="cauchy", samplers=["metropolis"], target_ess=30_000)


@pytest.mark.parametrize(
    ("study", "line"),
    [
        (hills(formla="y ~ x"), "studies.s: unknown key 'formla'; did you mean 'formula'?"),
        (hills(formula="time ~ clmb"), "unknown column 'clmb'; did you mean 'climb'?"),
        (hills(data="data/hill.csv"), "did you mean 'data/hills.csv'?"),
        (mean(draws=10**9), "limited to 25,000,000 a chain for this model"),
        (mean(family="poisson", samplers="gibbs"), "auto, metropolis and nuts do"),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_sampled(project, study, line):
    project.configure(studies={"s": study})
    for command in ("check", "run"):
        (printed,) = project.naismith(command, code=2).splitlines()
        assert printed.startswith("Error: ") and printed.endswith(line)
    assert not project.results.exists()


def test_failures_cost_no_other_study_its_report_and_a_removed_study_leaves_it(project):
    tied = mean(data={"values": {"y": [3.5] * 9 + [1, 5, 6]}}, family=None)
    (project.results / "crashing/normal/.auto.nc.partial").mkdir(parents=True)  # is in the way
    studies = {"sound": mean(title="The sound one"), "tied": tied, "typo": mean(formula="z ~ 1")}
    project.configure(studies=studies | {"crashing": mean()})
    output, text = project.naismith("run", code=2), project.report_text()
    assert "unknown column 'z'" in output and "Is a directory" in output
    opening = text[: text.rindex("Each study has a few pages")]
    for part in ("part of this analysis failed", "9 of 12 rows are tied", "unknown column 'z'"):
        assert part in opening
    assert "Is a directory" in opening and "The sound one" in opening
    assert list(project.table("tied/comparison.csv")["model"]) == ["normal"]

    project.configure(studies={"tied": tied})
    assert "Failed: study 'tied', model 'Student-t'" in project.naismith("run", code=1)
    assert "The sound one" not in project.report_text()
    assert "Failed: study 'tied'" in project.naismith("run", code=1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_cut_short_is_finished_by_the_next(project, number):
    project.configure(studies={"s": SLOW})
    process = project.start("run", "tables")
    project.wait_for("logs/fit.*", process)
    if number == signal.SIGINT:
        project.signal_group(process, number)
    else:
        process.kill()
    assert "Traceback" not in process.communicate()[0]
    assert process.returncode == (130 if number == signal.SIGINT else -9)
    assert not project.stamps("s/*/*.nc")
    project.naismith("run", "tables")
    assert project.table("s/cauchy/summary.csv")["ess_bulk"].min() >= 30_000


def test_a_second_run_in_the_folder_is_refused(project):
    project.configure(studies={"s": SLOW})
    process = project.start("run", "tables")
    project.wait_for("logs/fit.*", process)
    project.signal_group(process, signal.SIGSTOP)
    try:
        assert "another run is at work" in project.naismith("run", code=2)
    finally:
        project.signal_group(process, signal.SIGKILL)
        process.communicate()


def test_a_write_that_runs_out_of_room_leaves_no_partial_result(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    project.configure(studies={"s": mean(draws=10_000)})
    project.naismith("run", "tables")  # which also fills the cache of compiled code
    whole = project.tables()
    shutil.rmtree(project.results)
    assert "File too large" in project.naismith("run", "tables", code=1, preexec_fn=limit)
    assert not list(project.results.glob("s/normal/*"))
    project.naismith("run", "tables")
    assert project.tables() == whole
