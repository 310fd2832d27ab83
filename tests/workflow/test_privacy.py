"""What someone who is sent the report, or provenance.json, can learn of the rows."""

import base64
import re
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from scipy import stats
from support.project import Project, mean

ROWS = 47
pytestmark = pytest.mark.xdist_group("privacy")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project, random = Project(tmp_path_factory.mktemp("privacy") / "p"), np.random.default_rng(1)
    x, noise = random.uniform(size=ROWS), stats.norm.ppf((random.permutation(ROWS) + 0.5) / ROWS)
    values = {"x": x.tolist(), "y": (x + noise).tolist(), "arm": [*"ab" * ROWS][:ROWS]}
    values |= {"name": [f"Patient{k:02}" for k in range(ROWS)], "diagnosis": ["secret"] * ROWS}
    spoilt = values | {"y": [40, *values["y"][1:]]}
    backwards = {name: column[::-1] for name, column in values.items()}
    studies = {
        name: mean(data={"values": own}, formula="y ~ x + arm", label="name")
        for name, own in {"clean": values, "spoilt": spoilt, "backwards": backwards}.items()
    }
    project.configure(studies=studies | {"level": mean(data={"values": values})})
    project.naismith("run")
    return project


def test_only_flagged_rows_are_named_and_the_report_says_so(built):
    page = (built.results / "report.html").read_text()
    figures = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", page)
    drawn = "".join(base64.b64decode(figure).decode() for figure in figures)
    printed = "".join(p.extract_text() for p in pypdf.PdfReader(built.results / "report.pdf").pages)
    for text in (page, drawn, printed):
        assert set(re.findall(r"Patient\d\d", text)) == {"Patient00"}
    assert "Row-level data in this report. The models flag 1 row," in built.report_text()


@pytest.mark.parametrize("study", ["clean", "level"])
def test_no_figure_has_a_vector_mark_for_each_row(built, study):
    paths = list(built.results.glob(f"figures/{study}/*.svg"))
    assert {"data", "residuals", "normal-checks"} <= {path.stem for path in paths}
    for path in paths:
        for group in ElementTree.parse(path).findall(".//{*}g"):
            assert len(group.findall("{*}use")) not in (ROWS, ROWS - 1), path.name
    assert ">Row<" not in (built.results / f"figures/{study}/residuals.svg").read_text()


def test_the_picture_of_the_data_is_the_same_in_any_order_of_the_rows(built):
    first, second = (built.results / f"figures/{own}/data.svg" for own in ("clean", "backwards"))
    assert first.read_bytes() == second.read_bytes()


def test_provenance_has_no_column_that_the_models_do_not_use(built):
    text = (built.results / "provenance.json").read_text()
    assert '"arm"' in text and not re.search("secret|diagnosis|Patient", text)
