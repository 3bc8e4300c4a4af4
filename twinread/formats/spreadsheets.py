"""Writing CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from io import StringIO

_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Return CSV with a byte-order mark, without which Excel misreads Chinese."""
    file = StringIO()
    csv.writer(file).writerows(map(_escape_formula, values) for values in rows)
    return file.getvalue().encode("utf-8-sig")


def _escape_formula(value: object) -> object:
    """Prefix text that a spreadsheet would run as a formula with an apostrophe."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
