"""One report, full of hostile labels, read as a browser, a PDF viewer and Word read it."""

import io
import os
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pypdf
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from support.models import example
from support.project import Project, hills

from naismith.runner.banners import add_banner

pytestmark = pytest.mark.xdist_group("report")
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
UNFOLD = """async () => {
    document.querySelectorAll("details").forEach((fold) => (fold.open = true));
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    await frame();
    await document.fonts.ready;
    await frame();
}"""
TOO_WIDE = """[...document.querySelectorAll("img, tbody td, math, math > *")].filter((own) => {
    const box = own.parentElement.closest("p, li, figure, div, details, main");
    const [inner, outer] = [own, box].map((element) => element.getBoundingClientRect());
    return inner.right > outer.right + 2 || inner.width > outer.width + 2;
}).map((own) => own.alt ?? own.textContent)"""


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
    project.configure(title=text, formats=["html", "pdf", "docx"], studies={"races": study})
    (project.folder / "report").mkdir()
    (project.folder / "report/report.qmd").write_text(PROSE)
    project.naismith("run")
    return project


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


def opened(built, page, width=1400):
    page.set_viewport_size({"width": width, "height": 900})
    page.goto((built.results / "report.html").as_uri())
    return page


@pytest.mark.parametrize("width", [1400, 390])
def test_the_browser_finds_nothing_wrong(built, browser, width):
    page, faults, requests = browser.new_page(), [], []
    for event in ("requestfailed", "pageerror", "dialog", "console"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    opened(built, page, width).evaluate(UNFOLD)
    assert not faults and [url for url in requests if not url.startswith("data:")] == [page.url]
    images = page.evaluate("[...document.images].map(i => i.naturalWidth > 0 && !!i.alt)")
    assert len(images) > 10 and all(images)
    assert page.evaluate(TOO_WIDE) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded"]
    text = page.inner_text("body")
    assert all(label in text for label in HOSTILE) and "?@" not in text
    for heading in ("Findings", "Methods paragraph", "Models and estimates"):
        page.locator("#TOC").get_by_role("link", name=heading).click(timeout=5000)
        expect(page.get_by_role("heading", name=heading)).to_be_in_viewport()
    violations = Axe().run(page).response["violations"]
    assert [(own["id"], own["nodes"][0]["html"][:200]) for own in violations] == []


def test_a_figure_can_be_saved_and_folds_open_for_printing(built, browser):
    page = opened(built, browser.new_page())
    for kind, start in {"PNG": b"\x89PNG", "SVG": b"<?xml"}.items():
        with page.expect_download() as saving:
            page.get_by_role("button", name=kind).first.click()
        assert saving.value.path().read_bytes().startswith(start)
    drawn = {path.name for path in built.results.glob("figures/races/*.svg")}
    assert drawn == {f"{path.stem}.svg" for path in built.results.glob("figures/races/*.png")}
    printed = "".join(own.extract_text() for own in pypdf.PdfReader(io.BytesIO(page.pdf())).pages)
    assert "Data SHA-256" in printed and not page.locator("details[open]").count()
    assert page.get_by_role("link", name="Vehtari et al. 2021").first.get_attribute("href")


def test_the_word_file_has_real_tables_and_takes_a_banner(built, tmp_path):
    def body(path):
        with zipfile.ZipFile(path) as archive:
            assert not any(name.endswith(".svg") for name in archive.namelist())
            return ElementTree.fromstring(archive.read("word/document.xml"))[0]

    copy = Path(shutil.copy(built.results / "report.docx", tmp_path))
    tables, text = body(copy).findall(".//{*}tbl"), "".join(body(copy).itertext())
    assert len(tables) > 10 and all(len(own.findall("{*}tr")) > 1 for own in tables)
    assert len(body(copy).findall(".//{*}drawing")) > 10 and all(own in text for own in HOSTILE)
    for _ in range(2):
        add_banner(copy)
    assert "".join(body(copy).itertext()).count("OUT OF DATE") == 1


def test_the_pdf_keeps_text_as_text_and_the_prose_quotes_results(built):
    pages = pypdf.PdfReader(built.results / "report.pdf").pages
    text = "".join("".join(page.extract_text().split()) for page in pages)
    assert all("".join(label.split()) in text for label in HOSTILE[:-1])
    slope = built.table("races/cauchy/summary.csv").set_index("parameter").loc["$dist$", "mean"]
    assert f"Amiletakes{slope:.4f}minutes" in text
    assert "Amissingvalueremoves1row:4" in text
    assert (built.folder / "report/report.qmd").read_text() == PROSE


def test_a_spreadsheet_runs_no_label(built):
    labels = pd.read_csv(built.results / "races/cauchy/outliers.csv")["label"]
    assert "'=1+1" in set(labels) and not (built.folder / "x").exists()
