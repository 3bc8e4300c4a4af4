import csv
from io import StringIO

from hypothesis import given
from hypothesis import strategies as st

from twinread.formats.spreadsheets import csv_bytes


@given(st.text('=+-@＝ \t\r\n",1a', min_size=1))
def test_text_never_begins_a_formula_and_numbers_stay_numbers(text):
    written = csv_bytes([[text, -0.5]]).decode("utf-8-sig")

    [[cell, number]] = csv.reader(StringIO(written, newline=""))

    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(tuple("=+-@＝"))
    assert number == "-0.5"
