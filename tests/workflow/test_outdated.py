"""No reader may take earlier results for those of the present data and settings."""

import shutil
import signal

import pypdf
import pytest
from support.project import Project, hills, mean

from naismith import InputError, Results

STUDY = hills(models={}, family="normal", formula="time ~ dist", predict="data/new.csv")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished") / "project")
    (project.folder / "data/new.csv").write_text("dist\n10\n")
    project.configure(studies={"s": STUDY})
    project.naismith("run")
    return project


@pytest.fixture
def project(finished, project):
    """A moved copy, which is as current as the original."""
    shutil.copytree(finished.folder, project.folder, dirs_exist_ok=True)
    return project


pytestmark = pytest.mark.xdist_group("outdated")


def banners(project):
    """How many the HTML has, and how many each page of the PDF has."""
    pages = pypdf.PdfReader(project.results / "report.pdf").pages
    assert "Findings" in pages[0].extract_text() and "Findings" in project.report_text()
    texts = [project.report_text(), *(page.extract_text() for page in pages)]
    return {text.count("OUT OF DATE") for text in texts}


def assert_refused(project, reason):
    with pytest.raises(InputError, match=f"out of date: .*{reason}"):
        Results(project.results)
    assert Results(project.results, allow_stale=True).study("s").model("normal").passed


def assert_current(project):
    assert Results(project.results).study("s").model("normal").passed
    assert banners(project) == {0} and not list(project.results.rglob("OUT_OF_DATE.txt"))


@pytest.mark.parametrize("name", ["hills.csv", "new.csv"])
def test_a_changed_file_is_noticed_without_a_run(project, name):
    assert_current(project)
    (data := project.folder / "data" / name).write_text(data.read_text().replace("0", "1"))
    assert_refused(project, f"data/{name} has changed")


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"studies": {"s": STUDY | {"where": "dist > 3"}}}, "settings of study 's'"),
        ({"studies": {"s": STUDY | {"priors": {"sigma": 2}}}}, "settings of study 's'"),
        ({"studies": {"s": STUDY}, "seed": 1}, "the seed"),
        ({"studies": {"other": STUDY}}, "has left the config"),
        ({"studies": {"s": STUDY | {"formla": ""}}}, "unknown key"),
    ],
)
def test_a_changed_config_is_noticed_without_a_run(project, config, reason):
    project.configure(**config)
    assert_refused(project, reason)


def test_what_changes_no_number_leaves_the_results_open(project):
    project.configure(title="New", seed=2027, studies={"s": STUDY | {"goal": "?"}, "t": mean()})
    assert Results(project.results).study("s").passed


@pytest.mark.parametrize("place", ["../sent/results", "archive"])
@pytest.mark.parametrize("left_out", ["nothing", ".*"])
def test_a_copy_of_the_results_opens_whole_whatever_becomes_of_the_project(
    project, place, left_out
):
    copy = project.folder / place
    shutil.copytree(project.results, copy, ignore=shutil.ignore_patterns(left_out))
    (project.folder / "data/hills.csv").write_text("changed")
    modes = Results(copy).study("s").model("normal").table("modes")
    assert modes.empty and "probability" in modes


@pytest.mark.parametrize("fault", [{"formula": "time ~ dst"}, {"formla": ""}])
def test_a_refused_rerun_marks_everything_until_a_run_succeeds(project, fault):
    project.configure(studies={"s": STUDY | fault})
    for _ in range(2):
        assert len(project.naismith("run", code=2).splitlines()) == 1
    assert banners(project) == {1}
    project.configure(studies={"s": STUDY})
    assert_refused(project, "did not finish")
    assert not any(step.startswith("fit.") for step in project.rerun())
    assert_current(project)


def test_a_rerun_that_ends_before_any_job_marks_the_report(project):
    project.configure(seed=1, studies={"s": STUDY})
    project.naismith("run", "tabels", code=2)
    assert banners(project) == {1}


def test_new_tables_leave_the_report_marked(project):
    project.naismith("run", "tables")
    assert_current(project)
    project.configure(studies={"s": STUDY | {"where": "dist > 3"}})
    project.naismith("run", "--dry-run")
    assert banners(project) == {0}
    assert "report there is out of date" in project.naismith("run", "tables")
    assert banners(project) == {1} and Results(project.results).study("s").record["where"]
    project.naismith("run")
    assert_current(project)


def test_a_killed_rerun_leaves_everything_marked(project):
    slow = {"family": "cauchy", "samplers": ["metropolis"], "target_ess": 30_000}
    project.configure(studies={"s": STUDY | slow})
    process = project.start("run")
    project.wait_for("logs/fit.s.cauchy.*", process)
    project.signal_group(process, signal.SIGKILL)
    process.communicate()
    project.configure(studies={"s": STUDY})
    assert_refused(project, "did not finish")
    assert banners(project) == {1}
    project.naismith("run")
    assert (project.results / "s/cauchy").is_dir()
    assert_current(project)


def test_a_report_that_cannot_be_rebuilt_is_kept_and_marked(project):
    (project.folder / "report").mkdir()
    (project.folder / "report/report.qmd").write_text("{{< include gone.md >}}")
    assert "Report:" not in project.naismith("run", code=2)
    assert banners(project) == {1} and Results(project.results).study("s").passed
    shutil.rmtree(project.folder / "report")
    project.naismith("run")
    assert_current(project)


def test_the_folder_of_a_model_that_left_the_config_is_marked(project):
    project.configure(studies={"s": STUDY | {"models": {"renamed": {}}}})
    project.naismith("run", "tables")
    assert [path.parent.name for path in project.results.rglob("OUT_OF_DATE.txt")] == ["normal"]
    assert list(Results(project.results).study("s").models) == ["renamed"]


def test_no_table_is_only_a_header(project):
    assert all(content.count(b"\n") > 1 for content in project.tables().values())
    study = Results(project.results).study("s")
    assert study.table("bayes_factors").empty and "against" in study.table("bayes_factors")
    assert "has no rows" in project.naismith("run", "results/s/normal/modes.csv", code=1)


def test_a_deleted_table_is_not_taken_for_an_empty_one_and_is_written_again(project):
    before = project.tables()
    (project.results / "s/normal/outliers.csv").unlink()
    with pytest.raises(FileNotFoundError):
        Results(project.results).study("s").model("normal").table("outliers")
    project.naismith("run", "results/s/normal/outliers.csv")
    assert project.tables() == before
