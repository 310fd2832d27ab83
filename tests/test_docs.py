"""The manual's commands and examples, run as a reader would run them."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support.models import DATA, ROOT
from support.project import BIN

from naismith.config.source import Source
from naismith.config.study import Project, Study

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return [code for _, code in re.findall(rf"(?ms)^(`+){language}\n(.*?)^\1$", page.read_text())]


def test_the_tutorial_and_the_results_page(tmp_path):
    def run(*command, folder=tmp_path):
        variables = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    tutorial, results, races = (
        ROOT / "docs/tutorial.md",
        ROOT / "docs/results.md",
        tmp_path / "races",
    )
    shutil.copy(DATA / "hills.csv", tmp_path)
    analyze, rerun = blocks(tutorial, "sh")
    assert "Knock Hill" in run("sh", "-ec", analyze)
    (races / "config/config.yaml").write_text(*blocks(tutorial, "yaml"))
    (races / "report/report.qmd").write_text(*blocks(results, "markdown"))
    assert "curved" in run("sh", "-ec", rerun)
    assert re.search(r"A mile takes \d\.\d minutes", (races / "results/report.html").read_text())
    for code in blocks(tutorial, "python") + blocks(results, "python"):
        assert run(sys.executable, "-c", code, folder=races)


@pytest.mark.filterwarnings("ignore::naismith.Caution")
@pytest.mark.parametrize("page", ["python.md", "recipes.md"])
def test_python_examples_run_in_order(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "data").symlink_to(DATA)
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in blocks(ROOT / "docs" / page, "python"):
        exec(code, names)
        assert bool(capsys.readouterr().out) == ("print(" in code)
    assert list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("config", blocks(ROOT / "config/README.md", "yaml"))
def test_the_reference_has_valid_configs(project, config):
    (project.folder / "config/config.yaml").write_text(config)
    assert "35 rows" in project.naismith("check")


def test_the_reference_names_every_key():
    text = (ROOT / "config/README.md").read_text()
    keys = {key for section in (Project, Study, Source) for key in section.model_fields}
    assert {key for key in keys if f"`{key}`" not in text} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
