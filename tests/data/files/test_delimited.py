import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.files import CLEAN, assert_clean, design, raw, values

from naismith import InputError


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
    "text",
    [
        'id,"Site\nname",y,x\n1,a,1,2\n2,b,3,4\n',
        'The "first wave\ny,x\n1,2\n3,4\n',
        "y,x,note\r1,2\r3,4,a,,\r",
        "y,x,,\n1,2,,aside\n3,4\n",
        'y, note, x\n1, "a, b", 2\n   \n3, c, 4\n',
        '"y" "g" "x"\n"1" 1 "a b" 2\n"2" 3 "5\\" or so" 4\n',
        '"y","x","note"\n"1",1,2,\n"2",3,4,\n',
        "y\tx\nAnn Lee\t1\t2\nBo\t3\t4\n",
        '"y","x"\n"1",1,2\n"2",3,4\n',
        "A title with y and x in it\n  y \t  x\n  1\t\t2 \n\t3   4\n",
        "town\t\ty\tx\nNew York\t1\t2\nRome\t\t3\t4\n",
        "y\tnote\tx\n1\t\t2\n3\ta b\t4\n",
        "y\tx\n1\t2\t\n3\t4\t\n",
    ],
)
def test_cells_stay_under_their_names(saved, text):
    assert raw(saved(text)).cells[["y", "x"]].to_numpy().tolist() == [["1", "2"], ["3", "4"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,x\n1,5,2\n3,5,4\n", "'1,5,2' has more cells"),
        ("y\tx\n1.5\t2\ta\n2.5\t4\tb\n", "one more cell than its header"),
        ("y\tx\n5\t2\t7\n1\t4\t8\n", "one more cell than its header"),
        ("y z x\n1 2 3\n4   6\n7 8 9\n", "'4 6' has fewer cells"),
        ('y,x,note\n1,2,"big\n3,4,\n5,6,7"\n', "line 2 is not closed"),
        ('y,x,note\n1,2,a\n3,4,"big\n5,6,\n', "line 3 is not closed"),
        ('y,x\n1,2\n3,"\n5,"\n', r"'x' has a ditto mark .* rows 2 and 3"),
    ],
)
def test_rows_that_could_be_misread_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        raw(saved(text))


def test_a_row_of_data_that_holds_the_response_s_name_is_no_header(saved):
    assert len(raw(saved(",y,smokes\n0,1.5,n\n1,2.5,y\n2,3,n\n"), "y").cells) == 3


def test_row_names_are_a_column_only_on_request(saved):
    path = saved('"y" "x"\n"Ann" 1 2\n"Bo" 3 4\n')
    assert list(raw(path).cells) == ["y", "x"]
    assert values(raw(path, "y", "row.names").cells["row.names"]) == ["Ann", "Bo"]


NOTES = st.sampled_from(['"', "", "ok", '5" pipe', '"a, b"'])


@given(
    st.lists(st.tuples(NOTES, NOTES | st.just('"one\ntwo"')), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_ditto_marks_swallow_no_row(tmp_path_factory, notes, separator):
    rows = [("y", "a", "x", "b"), *((str(k), a, str(-k), b) for k, (a, b) in enumerate(notes))]
    path = tmp_path_factory.getbasetemp() / "ditto.csv"
    path.write_text("\n".join(map(separator.join, rows)))
    cells = raw(path).cells
    assert values(cells["y"]) == [row[0] for row in rows[1:]]
    assert values(cells["x"]) == [row[2] for row in rows[1:]]


# With more separators, the line of a cell could be a row that ditto marks had swallowed.
CELLS = st.text('a0", \n;é').filter(lambda cell: max(map(cell.count, ",;")) < 2)


@given(
    st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, notes, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    rows = [(f"0{k}", a, str(k), b) for k, (a, b) in enumerate(notes)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=separator, quoting=quoting)
        writer.writerows([("y", "a", "x", "b"), *rows])
    found = raw(path, decimal=".").cells.fillna("").to_numpy().tolist()
    assert found == [[cell.strip(" ") for cell in row] for row in rows]
