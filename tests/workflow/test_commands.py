import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
from support.models import ROOT, example
from support.project import mean

from naismith import Results


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    """The libraries are borrowed from this environment; `make install-test` fetches them too."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-index"]
    subprocess.run(
        [*pip, "wheel", *offline, "--no-build-isolation", "-w", tmp_path, ROOT], check=True
    )
    venv.create(tmp_path / "venv", symlinks=True)
    (wheel,), programs = tmp_path.glob("*.whl"), tmp_path / "venv/bin"
    subprocess.run([*pip, "--python", programs / "python", "install", *offline, wheel], check=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    (folder := tmp_path / "données de vente").mkdir()
    example("hills").to_excel(folder / "my sales.xlsx", index=False)

    def naismith(*arguments):
        command = [programs / "naismith", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    done = naismith("analyze", "my sales.xlsx", "time ~ dist + climb", "--label", "race")
    assert done.returncode == 0, done.stderr
    assert "Knock Hill" in done.stdout and "my sales-analysis/results/report.html" in done.stdout
    assert (folder / "my sales-analysis/results/report.pdf").read_bytes().startswith(b"%PDF")
    assert naismith("examples", "tour").returncode == 0
    assert (folder / "tour/data/meuse.csv").exists()
    assert not list(packages.rglob("naismith/project/results"))


def test_no_command_overwrites_a_users_file(project):
    project.configure(studies={"s": mean()})
    (project.folder / "report").mkdir()
    (project.folder / "report/report.qmd").write_text("mine")

    def files():
        return {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}

    before = files()
    assert "would be overwritten" in project.naismith("examples", ".", code=2)
    analyze = ["analyze", "data/hills.csv", "time ~ dist"]
    assert "would be overwritten" in project.naismith(*analyze, "--out", ".", code=2)
    assert files() == before


def test_a_mistaken_analysis_leaves_nothing_behind(project):
    output = project.naismith("analyze", "data/hills.csv", "tim ~ dist", code=2)
    assert output.strip().endswith("did you mean 'time'?")
    assert {path.name for path in project.folder.iterdir()} == {"config", "data"}


def test_calibration_joins_the_report_until_the_model_changes(project):
    vague = mean(priors={"intercept": "flat"})
    project.configure(calibration={"replications": 60}, studies={"s": mean(), "vague": vague})
    project.naismith("run", "calibration")
    found = project.table("s/normal/calibration.csv")
    assert list(found["parameter"]) == ["Intercept", "sigma", "log likelihood"]
    assert (found["replications"] == 60).all() and len(project.stamps("logs/replicate.s.*")) == 2
    assert "the ranks pass as uniform" in project.report_text()
    assert "skipped: an improper prior" in project.report_text()
    assert project.rerun() <= {"verdict.report"}
    project.configure(calibration={"replications": 60}, studies={"s": mean(priors={"sigma": 2})})
    project.naismith("run")
    assert "ranks pass" not in project.report_text()
    assert json.loads(Path(project.results / "provenance.json").read_text())["seed"] == 2027


def test_analyze_spares_a_folder_that_holds_other_work(project):
    (kept := project.folder / "keep/results/report.html").parent.mkdir(parents=True)
    kept.write_text("mine")
    analyze = ["analyze", "data/hills.csv", "tim ~ dist", "--out"]
    assert "would be overwritten" in project.naismith(*analyze, "keep", code=2)
    assert "unknown column" in project.naismith(*analyze, "new/../keep/results", code=2)
    assert [*kept.parent.iterdir()] == [kept] and kept.read_text() == "mine"


def test_a_wrong_target_or_overlay_is_named(project):
    project.configure(studies={"s": mean()})
    assert "tabels" in project.naismith("run", "tabels", code=2)
    assert "gone.yaml: cannot be read" in project.naismith(
        "run", "--configfile", "gone.yaml", code=2
    )
    assert "digraph" in project.naismith("run", "--rulegraph")


def test_analyze_takes_dates_missing_codes_and_levels(project):
    days = pd.to_datetime([f"2024-{month}-{day}" for month in range(1, 13) for day in (2, 9, 11)])
    frame = pd.DataFrame(
        {"day": days.strftime("%d/%m/%y"), "dose": ["low", "mid, or so", "high"] * 12}
    )
    frame["y"] = [-99, "refused", *(0.1 * days.day_of_year + [0.3, -0.2, 0.1, -0.2] * 9)[2:]]
    frame.to_csv(project.folder / "visits.csv.gz", index=False)
    options = ["--dates", "%d/%m/%y", "--missing", "-99", "--missing", "refused"]
    options += ["--levels", 'dose=low,"mid, or so",high', "--family", "normal"]
    project.naismith("analyze", "visits.csv.gz", "y ~ day + dose", *options)
    results = project.folder / "visits-analysis/results"
    study = Results(results).study("visits")
    summary = study.model("normal").summary
    assert study.record["incomplete_rows"] == [1, 2]
    assert summary.loc["day", "mean"] == pytest.approx(0.1, abs=0.002)
    assert list(summary.filter(like="dose", axis=0).index) == ["dose[T.mid, or so]", "dose[T.high]"]
    for figure in ("data", "effects"):
        assert ">Jul<" in (results / f"figures/visits/{figure}.svg").read_text()


@pytest.mark.parametrize("levels", [["low,high"], ["a=x,y", "a=y,x"], ["a=x"]])
def test_mistaken_levels_get_one_line(project, levels):
    options = [word for own in levels for word in ("--levels", own)]
    output = project.naismith("analyze", "data/hills.csv", "time ~ dist", *options, code=2)
    assert len(output.splitlines()) == 1 and "levels" in output
