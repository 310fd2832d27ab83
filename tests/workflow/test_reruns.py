import os
import shutil
import subprocess

from support.project import BIN, hills, mean

from naismith.layout import PACKAGE

TABLES = {"provenance", "verdict.tables"}


def fits(steps):
    return {step for step in steps if step.startswith("fit.")}


def test_only_what_a_change_touches_is_redone(project):
    studies = {"races": hills(), "other": mean()}
    project.configure(studies=studies)
    races = {"fit.races.normal.auto", "fit.races.cauchy.auto"}
    assert fits(project.rerun("tables")) == races | {"fit.other.normal.auto"}
    assert not (project.results / "figures").exists()
    assert project.rerun("tables") == set()

    studies["races"] |= {"title": "New", "columns": {"time": {"unit": "min"}}}
    project.configure(title="New", studies=studies)
    assert project.rerun("tables") <= TABLES

    studies["races"]["models"]["cauchy"]["priors"] = {"slopes": "normal(0, 9)"}
    project.configure(studies=studies)
    assert fits(project.rerun("tables")) == {"fit.races.cauchy.auto"}

    data = project.folder / "data/hills.csv"
    data.write_text(data.read_text().replace("78.65", "18.65"))
    os.utime(data, (1, 1))
    assert fits(project.rerun("tables")) == races


def test_no_file_of_earlier_settings_stays_beside_a_models_results(project):
    project.configure(studies={"s": mean(samplers=["auto", "gibbs"], predict="data/hills.csv")})
    project.naismith("run", "tables")
    names = {path.name for path in project.results.glob("s/normal/*")}
    project.configure(studies={"s": mean()})
    project.naismith("run", "tables")
    assert names - {path.name for path in project.results.glob("s/normal/*")} == {
        "gibbs.nc",
        "predictions.csv",
    }


def test_single_files_can_be_asked_for(project):
    project.configure(studies={"a": mean(), "b": mean()})
    steps = project.rerun("results/a/normal/auto.nc", "results/b/normal/auto.nc")
    assert steps == {"prepare.a", "prepare.b", "fit.a.normal.auto", "fit.b.normal.auto"}


def test_upgraded_code_refits(project, tmp_path):
    project.configure(studies={"s": mean()})
    project.naismith("run", "tables")
    before = project.stamps("s/*/*.nc")
    shutil.copytree(PACKAGE, tmp_path / "src/naismith")
    for folder in ("workflow", "profiles"):
        shutil.copytree(PACKAGE.parents[1] / folder, tmp_path / folder)
    upgraded = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "src")}}
    with (tmp_path / "src/naismith/fitting/chains.py").open("a") as file:
        file.write("# A new release.\n")
    project.naismith("run", "tables", **upgraded)
    assert project.stamps("s/*/*.nc") != before


def test_the_csvs_depend_on_neither_the_cores_nor_the_other_studies(project):
    groups = hills(formula="time ~ dist + (1 | band)", models={}, family="normal")
    rows = (project.folder / "data/hills.csv").read_text().splitlines()
    banded = [f"{row},{k % 5 if k else 'band'}" for k, row in enumerate(rows)]
    (project.folder / "data/hills.csv").write_text("\n".join(banded))
    studies = {"races": hills(), "groups": groups}
    project.configure(studies=studies)
    project.naismith("run", "tables", "--cores", "1")
    first = project.tables()
    shutil.rmtree(project.results)
    project.configure(studies={"first": mean()} | studies)
    project.naismith("run", "tables", "--cores", "4")
    assert len(first) > 30 and first.items() <= project.tables().items()


def test_an_overlay_leaves_the_baseline_alone(project):
    project.configure(studies={"s": mean()})
    project.naismith("run", "tables")
    before = project.stamps("s/**/*.*")
    overlay = "output: results/tight\nstudies:\n  s:\n    priors:\n      intercept: normal(0, 1e-3)"
    (project.folder / "config/tight.yaml").write_text(overlay)
    project.naismith("run", "tables", "--configfile", "config/tight.yaml")
    assert abs(project.table("tight/s/normal/summary.csv")["mean"][0]) < 0.001
    assert project.stamps("s/**/*.*") == before and project.rerun("tables") == set()


def test_snakemake_runs_the_examples_by_itself_and_then_does_nothing(project):
    project.naismith("examples", "tour")
    command = [BIN / "snakemake", "tables", "--cores", "4", "--config", "only=poisson_rate"]
    first, second, lint = (
        subprocess.run(own, cwd=project.folder / "tour", capture_output=True, text=True)
        for own in (command, command, [*command, "--lint"])
    )
    assert first.returncode == 0, first.stderr
    assert "Nothing to be done" in second.stderr
    assert lint.returncode == 0, lint.stderr
