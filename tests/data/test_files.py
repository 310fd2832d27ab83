import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given
from hypothesis import strategies as st

from naismith import InputError
from naismith.config.source import Source
from naismith.config.study import Analysis
from naismith.model.study import prepare_study
from naismith.results import read_table, write_table

CLEAN = "y,x,région\n1.5,2,east\n2.25,3.5,west\n0.5,1,east\n4,7,west\n3,-2,east\n"
FRAME = pd.DataFrame(
    {
        "y": [1.5, 2.25, 0.5, 4, 3],
        "x": [2, 3.5, 1, 7, -2],
        "région": ["east", "west"] * 2 + ["east"],
    }
)


def design(origin, formula="y ~ x + région", **options):
    origin = origin if isinstance(origin, Source) else Source(path=str(origin), **options)
    (found,) = prepare_study(Analysis(formula=formula), origin, 1).designs.values()
    return found


def assert_clean(found):
    assert found.names == ("Intercept", "x", "région[T.west]")
    assert found.y.tolist() == [1.5, 2.25, 0.5, 4, 3]
    assert found.x[:, 1:].T.tolist() == [[2, 3.5, 1, 7, -2], [0, 1, 0, 1, 0]]
    assert found.rows.tolist() == [1, 2, 3, 4, 5]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Sales, by region\nExported today\n\n" + CLEAN,
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("y,x,région", " Y , X ,RÉGION"),
        CLEAN.replace("région", "re\u0301gion"),
        CLEAN.replace("1,east", "1, east "),
        CLEAN.replace("1,east", "1,east\u00a0"),
        CLEAN.replace("-2", "−2"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, text):
    assert_clean(design(saved(text)))


def test_stated_missing_values_replace_the_usual_ones(saved):
    found = design(saved(CLEAN.replace("west", "NA").replace(",1,", ",-999,")), missing=[-999])
    assert found.rows.tolist() == [1, 2, 4, 5]


def test_a_windows_encoding_is_named_and_then_read(saved):
    with pytest.raises(InputError, match=r"not UTF-8 text.*cp1252"):
        design(saved(CLEAN, "cp1252"))
    assert_clean(design(saved(CLEAN, "cp1252"), encoding="cp1252"))


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "#N/A", "NaN", "null", ".", "-", "missing"])
def test_a_missing_value_drops_its_row_and_keeps_the_numbering(saved, gap):
    assert design(saved(CLEAN.replace("3.5", gap))).rows.tolist() == [1, 3, 4, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("y,x,région\n", "no data rows"),
        (CLEAN.replace("3.5", "n/a?"), r"'n/a\?' is not a plain number \(row 2\)"),
        (CLEAN.replace("3.5", '"1,234"'), r"'1,234' is not a plain number \(row 2\)"),
        (CLEAN.replace("3.5", "inf"), "'x' is infinite or undefined in row 2"),
        (CLEAN.replace("1,east", "1,East"), "differ only in case or spacing, 'east' and 'East'"),
        (CLEAN.replace("1,east", "1,east."), "'east' and 'east.'"),
        (CLEAN.replace("y,x,région", "y,x,région,x"), "2 columns are named 'x'"),
        (CLEAN.replace("y,x", "y,xx"), "unknown column 'x'; did you mean 'xx'"),
        ("y;x;région\n1.234;2;a\n12;3;b\n7;1;a\n", "'1.234' could have a decimal mark"),
        ("y\tx\trégion\n1.234\t2,5\ta\n12\t3\tb\n", "'1.234' is not a plain number"),
        ("y;x;région\n1.234;2,5;a\n12;3;b\n7;1;a\n", "'1.234' is not a plain number"),
    ],
)
def test_an_ambiguous_or_broken_file_gets_its_cause(saved, text, message):
    with pytest.raises(InputError, match=f"a.csv: .*{message}"):
        design(saved(text))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xlsx", lambda path: FRAME.to_excel(path, index=False)),
        ("a.parquet", lambda path: FRAME.set_index("région").to_parquet(path)),
        ("a.dta", lambda path: FRAME.astype({"région": "category"}).to_stata(path, version=118)),
        ("a.rds", lambda path: rdata.write_rds(path, FRAME.astype({"région": "category"}))),
        (
            "a.RData",
            lambda path: rdata.write_rda(
                path, {"sales": FRAME[["y"]], "all": FRAME.astype({"région": "category"})}
            ),
        ),
    ],
)
def test_every_format_reads_alike(tmp_path, name, write):
    write(tmp_path / name)
    assert_clean(design(tmp_path / name))
    (tmp_path / name).write_bytes(b"damaged" * 50)
    with pytest.raises(InputError, match="cannot be read as"):
        design(tmp_path / name)


def test_a_workbook_finds_its_sheet_and_header_or_asks(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for sheet in ("notes", "2024"):
            pd.DataFrame({"Sales by region": []}).to_excel(book, sheet_name=sheet, index=False)
        FRAME.to_excel(book, sheet_name="2024", startrow=3, startcol=1, index=False)
    assert_clean(design(tmp_path / "a.xlsx"))
    with pd.ExcelWriter(tmp_path / "a.xlsx", mode="a") as book:
        FRAME[::-1].to_excel(book, sheet_name="2025", index=False)
    with pytest.raises(InputError, match="'2024' and '2025'; choose with `sheet`"):
        design(tmp_path / "a.xlsx")
    assert_clean(design(tmp_path / "a.xlsx", sheet=2024))


def test_a_stata_label_on_one_value_makes_no_factor(tmp_path):
    frame = FRAME.assign(x=[2, 3, 1, 99, 5])
    frame.to_stata(tmp_path / "a.dta", version=118, value_labels={"x": {99: "refused"}})
    with pytest.raises(InputError, match=r"'refused' is not a plain number \(row 4\)"):
        design(tmp_path / "a.dta")


def test_a_url_downloads_once_verifies_and_keeps_its_secrets(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digest = hashlib.sha256(saved(CLEAN).read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:secret@127.0.0.1:{server.server_port}/a.csv?token=secret"
        assert_clean(design(Source(url=url, sha256=digest)))
        for address, message in ((url, "does not match"), (url.replace("a.csv", "b.csv"), "404")):
            with pytest.raises(InputError, match=message) as error:
                design(Source(url=address, sha256="0" * 64))
            assert "secret" not in str(error.value)
        server.shutdown()
    assert_clean(design(Source(url=url, sha256=digest)))


@given(
    st.lists(st.text("=+-@'\"a1 ,\n中", min_size=1), min_size=1, max_size=5),
    st.floats(allow_nan=False),
)
def test_a_result_table_runs_no_formula_and_reads_back_whole(tmp_path_factory, labels, value):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    write_table(pd.DataFrame({"label": labels, "mean": value}), path)
    for cell in pd.read_csv(path, dtype=str, keep_default_na=False)["label"]:
        assert cell[0] not in "=@+-" or not cell[1:].strip("1")
    found = read_table(path)
    assert list(found["label"]) == labels and np.all(found["mean"] == value)
