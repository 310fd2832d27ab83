from datetime import date
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
from support.files import FRAME, assert_clean, design, raw, values

from naismith import InputError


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


@pytest.fixture
def workbook(tmp_path):
    def save(rows, *merges):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merges:
            book.active.merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def test_a_cell_merged_down_belongs_to_each_of_its_rows(workbook):
    rows = [[], [None, "g", "y"], [None, "a", 1], [None, None, 2], [None, None, 3], [None, "b", 4]]
    cells = raw(workbook(rows, "B3:B4"), "g", "y").cells
    assert list(cells) == ["g", "y"] and values(cells["g"]) == ["a", "a", None, "b"]


def test_a_case_that_takes_two_rows_counts_once(workbook):
    rows = [["y", "x", "note"], [1, 2, "a"], [None, None, "b"], [3, 4], []]
    cells = raw(workbook(rows, "A2:A3", "B2:B3", "A4:A5", "B4:B5")).cells
    assert values(cells["y"].dropna()) == [1, 3]


@pytest.mark.parametrize("wanted", [["id"], ["id", "n"], ["After mean"], ["id", "Before mean"]])
def test_a_header_merged_over_two_rows_is_one_header(workbook, wanted):
    rows = [["Trial"], ["id", "Before", None, "After"], [None, "mean", "n", "mean"], [1, 2, 3, 4]]
    cells = raw(workbook([*rows, [5, 6, 7, 8]], "A1:D1", "A2:A3", "B2:C2"), *wanted).cells
    assert cells.to_dict("list") == {
        "id": [1, 5],
        "Before mean": [2, 6],
        "n": [3, 7],
        "After mean": [4, 8],
    }


def test_an_error_cell_is_its_text_and_a_date_is_a_date(workbook):
    path = workbook([["y", "x", "day"], [1, "#DIV/0!", date(2024, 1, 5)], [2, 3], [4, 5]])
    cells = raw(path).cells
    assert values(cells["x"]) == ["#DIV/0!", 3, 5]
    assert values(cells["day"]) == [pd.Timestamp("2024-01-05"), None, None]
    with pytest.raises(InputError, match=r"#DIV/0!.*row 1"):
        design(path, "y ~ x")


def test_opendocument_merges_are_filled_too(tmp_path):
    def cell(text, more=""):
        start = f'<table:table-cell office:value-type="string" {more}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("g") + cell("y"),
        cell("a", 'table:number-rows-spanned="2"') + cell(1),
        "<table:covered-table-cell/>" + cell(2),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="One">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert values(raw(tmp_path / "a.ods", "g", "y").cells["g"]) == ["a", "a"]
