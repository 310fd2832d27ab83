"""The run in the folders, homes and shells that people have."""

import os
import resource
import shutil
import subprocess
import tempfile

import pypdf
from support.project import BIN, mean

from naismith import caches
from naismith.quarto import find_quarto


def test_the_report_obeys_its_own_front_matter_and_no_parent_folders(project):
    (project.folder.parent / "_quarto.yml").write_text("project: {type: website, output-dir: site}")
    (project.folder / "report").mkdir()
    (project.folder / "report/_quarto.yml").write_text("author: Ada Byron")
    prose = "---\npapersize: us-letter\n---\n\n{{< include _findings.md >}}\n"
    (project.folder / "report/report.qmd").write_text(prose)
    project.configure(title="A {{< env HOME >}} *b*", studies={"s": mean()})
    project.naismith("run")
    (page, *_) = pypdf.PdfReader(project.results / "report.pdf").pages
    assert (page.mediabox.width, page.mediabox.height) == (612, 792)
    for text in (project.report_text(), page.extract_text()):
        assert "A {{< env HOME >}} *b*" in text and "Ada Byron" in text
        assert os.environ["HOME"] not in text


def test_a_home_that_cannot_be_written_to(project, tmp_path):
    (home := tmp_path / "home").symlink_to(tmp_path / "gone")  # permissions would not stop root
    variables = {name: own for name, own in os.environ.items() if not name.startswith("XDG_")}
    variables |= {"HOME": str(home), "TMPDIR": tempfile.mkdtemp()}  # short enough for a socket
    variables["PATH"] = f"{find_quarto().program.parent}:{os.environ['PATH']}"
    project.configure(studies={"s": mean()})
    assert "matplotlib" not in project.naismith("run", env=variables)
    assert "can be trusted" in project.report_text()
    shutil.rmtree(variables["TMPDIR"])


def test_a_temporary_cache_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    kept = caches._temporary.__wrapped__()
    assert caches._temporary.__wrapped__() == kept
    kept.chmod(0o777)
    assert caches._temporary.__wrapped__() != kept


def test_a_limit_on_virtual_memory_is_named_before_sampling(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))

    project.configure(studies={"s": mean()})
    (line,) = project.naismith("run", code=2, preexec_fn=limit).splitlines()
    assert "ulimit -v, 8 GB" in line and not project.stamps("logs/fit.*")
    project.naismith("run", "tables", preexec_fn=limit)


def test_plain_snakemake_is_brief_and_ends_with_the_verdict_and_the_path(project):
    def last_lines(code):
        command = [BIN / "snakemake"]
        done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
        lines = done.stderr.splitlines()
        assert done.returncode == code and len(lines) < 40 and max(map(len, lines)) < 300, lines
        assert lines[-1] == f"Report: {project.results / 'report.html'} (and report.pdf)"
        return lines[-2]

    project.naismith("examples", "../tour")
    for name in ("Snakefile", "profiles"):
        (project.folder.parent / "tour" / name).rename(project.folder / name)
    project.configure(studies={"s": mean()})
    for _ in range(2):  # the second has nothing to do
        assert last_lines(0).startswith("Verdict: the computation can be trusted.")
    project.configure(studies={"s": mean(), "typo": mean(formula="z ~ 1")})
    assert last_lines(1) == "Verdict: part of this analysis failed."
