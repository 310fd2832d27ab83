"""One report, full of hostile labels, read as a browser and a PDF viewer read it."""

import os
import shutil

import pandas as pd
import pypdf
import pytest
from playwright.sync_api import sync_playwright
from support.models import example
from support.project import Project, hills

HOSTILE = [
    "<script>alert(1)</script>",
    "{{< env HOME >}}",
    "$x$ `id`",
    "=1+1",
    "a|b @fig-x #[",
    "山地赛",
]
PROSE = """
```{python}
from naismith import Results
slope = Results().study("races").model("cauchy").parameter("$dist$")
```

A mile takes `{python} f"{slope['mean']:.4f}"` minutes.

{{< include _findings.md >}}

{{< include _studies.md >}}

{{< include _methods.md >}}

{{< include _provenance.md >}}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report") / "$(touch x) é")
    frame = example("hills").rename(columns={"dist": "$dist$"})
    frame["kind"] = (HOSTILE * 6)[:35]
    frame["race"] = frame["race"] + " " + frame["kind"]
    frame.loc[17, "race"] = "=1+1"
    frame.loc[3, "climb"] = None
    frame.to_csv(project.folder / "data/hills.csv", index=False)
    text = " ".join(HOSTILE)
    wording = {"title": text, "goal": text, "columns": {"time": {"label": text, "unit": "<b>"}}}
    study = hills(formula="time ~ `$dist$` + climb + kind", **wording)
    project.configure(title=text, studies={"races": study})
    (project.folder / "report").mkdir()
    (project.folder / "report/report.qmd").write_text(PROSE)
    project.naismith("run")
    return project


@pytest.mark.xdist_group("report")
@pytest.mark.parametrize("width", [1400, 390])
def test_the_browser_finds_nothing_wrong(built, width):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("needs chromium on PATH")
    faults, address = [], (built.results / "report.html").as_uri()
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=browser).new_page()
        page.set_viewport_size({"width": width, "height": 900})
        for event in ("requestfailed", "pageerror", "dialog", "console"):
            page.on(event, lambda fault: faults.append(fault))
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        images = page.evaluate("[...document.images].map(i => i.naturalWidth > 0 && !!i.alt)")
        overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
        text = page.inner_text("body")
    assert not faults and len(requests) == 1 and overflow <= 0
    assert len(images) > 10 and all(images)
    assert all(label in text for label in HOSTILE) and "?@" not in text


@pytest.mark.xdist_group("report")
def test_the_pdf_keeps_text_as_text_and_the_prose_quotes_results(built):
    pages = pypdf.PdfReader(built.results / "report.pdf").pages
    text = "".join("".join(page.extract_text().split()) for page in pages)
    assert all("".join(label.split()) in text for label in HOSTILE[:-1])
    slope = built.table("races/cauchy/summary.csv").set_index("parameter").loc["$dist$", "mean"]
    assert f"Amiletakes{slope:.4f}minutes" in text
    assert "Amissingvalueremoves1row:4" in text
    assert (built.folder / "report/report.qmd").read_text() == PROSE


@pytest.mark.xdist_group("report")
def test_a_spreadsheet_runs_no_label(built):
    labels = pd.read_csv(built.results / "races/cauchy/outliers.csv")["label"]
    assert "'=1+1" in set(labels) and not (built.folder / "x").exists()
