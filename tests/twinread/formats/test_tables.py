import csv
import zipfile
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from twinread.errors import InputError
from twinread.formats import _workbooks
from twinread.formats.tables import is_table, read_table

ROWS = [{"image": "a.jpg", "label": "007"}, {"image": "b, c.jpg", "label": "nan"}]


def cells(path, required=("image", "label"), optional=()):
    return [row for _, row in read_table(path, required, optional)]


@pytest.fixture
def text(tmp_path):
    def write(content):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode())
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(*merged, **sheets):
        book = Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return write


def rewrite_sheet(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old in members[sheet]
    members[sheet] = members[sheet].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "content",
    [
        'image,label\na.jpg,007\n"b, c.jpg",nan\n',
        "\ufeffimage;label\r\na.jpg;007\r\nb, c.jpg;nan",
        "image\tlabel\ra.jpg\t007\rb, c.jpg\tnan\r",
        "sep=:\nimage:label\na.jpg:007\nb, c.jpg:nan\n",
        '"Round 1" answers\nImage\n\nimage;label\n;\na.jpg;007\n\nb, c.jpg;nan\n;;\n',
        ' Label , IMAGE, note\n007 , a.jpg, x\nnan, "b, c.jpg"\n',
        "image;label\na.jpg;007\n\ufeffimage;label\nb, c.jpg;nan\n",
    ],
    ids=["clean", "semicolons", "tabs", "sep-line", "titles", "padding", "joined"],
)
def test_a_table_reads_the_same_however_it_was_saved(text, content):
    assert cells(text(content)) == ROWS


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    rows=st.lists(st.tuples(*[st.text('a醋,;\t"\n 0').map(lambda s: f"x{s}x")] * 2), max_size=4),
    separator=st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("image", "label"), *rows])

    assert [(row["image"], row["label"]) for row in cells(path)] == rows


def test_rows_are_numbered_as_in_the_file(text):
    path = text('Title\nimage,label\n\na,"two\nlines"\nb,x\n')

    assert [number for number, _ in read_table(path, ["image", "label"])] == [4, 6]


def test_an_absent_optional_column_is_empty(text):
    rows = cells(text("Label,Name zh\na,甲\n"), ["label"], ["name_zh", "category"])

    assert rows == [{"label": "a", "name_zh": "甲", "category": ""}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv: .*Missing: image, label"),
        ("image,lable\na,b\n", "t.csv: .*Missing: label"),
        ("image,label,Label\n", "t.csv, row 1: .*twice"),
        ("image,label\nb, c.jpg,x\n", "t.csv, row 2: .*more cells"),
        ('image,label\na,"open\nb,x\n', "t.csv, row 2: .*quoted"),
        ('image,label\na,"' + ("x" * 999 + "\n") * 5001, "t.csv, row 2: .*too long"),
    ],
    ids=["empty", "column", "twice", "cells", "quote", "long"],
)
def test_a_bad_table_is_refused_with_its_cause(text, content, message):
    with pytest.raises(InputError, match=message):
        cells(text(content))


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(workbook):
    rows = [["Title"], [], [None, "Image", "Label"], *([None, *row.values()] for row in ROWS)]

    path = workbook(Notes=[["Read me"]], Data=rows)

    assert list(read_table(path, ["image", "label"])) == [(4, ROWS[0]), (5, ROWS[1])]


def test_a_workbooks_numbers_dates_and_booleans_become_text(workbook):
    path = workbook(Data=[["label"], [7], [0], [2.5], [True], [date(2025, 1, 2)]])

    assert [r["label"] for r in cells(path, ["label"])] == ["7", "0", "2.5", "TRUE", "2025-01-02"]


def test_a_cell_merged_over_several_rows_is_in_each(workbook):
    rows = [["Round 1"], ["image", "who", "label"], [], ["a", "ana", "tiny"], ["", "ben"]]
    rows += [["b", "ana"], [], ["c", "ana", "tiny"], ["", "ben"]]
    path = workbook("A1:C1", "A2:A3", "C2:C3", "A4:A5", "C4:C5", "A6:A7", "A8:A9", Data=rows)

    assert [(n, *row.values()) for n, row in read_table(path, ["image", "who", "label"])] == [
        (4, "a", "ana", "tiny"),
        (5, "a", "ben", "tiny"),
        (6, "b", "ana", ""),
        (8, "c", "ana", "tiny"),
        (9, "c", "ben", ""),
    ]


def test_two_sheets_with_the_columns_are_ambiguous(workbook):
    with pytest.raises(InputError, match="“One” and “Two”"):
        cells(workbook(One=[["image", "label"]], Two=[["image", "label"]]))


def test_the_size_that_a_sheet_states_is_ignored(workbook):
    path = workbook(Data=[["image", "label"], *(list(row.values()) for row in ROWS)])
    rewrite_sheet(path, b'ref="A1:B3"', b'ref="A1:A1"')

    assert cells(path) == ROWS


def test_a_row_number_beyond_any_spreadsheet_is_refused(workbook, monkeypatch):
    monkeypatch.setattr(_workbooks, "_EXCEL_ROWS", 1000)
    path = workbook(Data=[["image", "label"], ["a", "b"]])
    rewrite_sheet(path, b'<row r="2"', b'<row r="99999999999"')

    with pytest.raises(InputError, match="more rows than Excel allows"):
        cells(path)


def test_a_workbook_that_unpacks_too_far_is_refused(workbook, monkeypatch):
    monkeypatch.setattr(_workbooks, "MAX_WORKBOOK_BYTES", 1000)

    with pytest.raises(InputError, match="unpacks to more than"):
        cells(workbook(Data=[["image", "label"]]))


def test_a_damaged_workbook_is_refused(workbook):
    path = workbook(Data=[["image", "label"], ["a", "b"]])
    rewrite_sheet(path, b"</sheetData>", b"</broken>")
    with pytest.raises(InputError, match=r"t\.xlsx: .*cannot be read"):
        cells(path)

    path.write_text("image,label\n")
    with pytest.raises(InputError, match="not a zip file"):
        cells(path)


def test_tables_are_known_by_their_suffix(tmp_path):
    names = ["a.CSV", "a.tsv", "a.xlsx", "a.jsonl"]

    assert [is_table(tmp_path / name) for name in names] == [True, True, True, False]
