"""Reading the visible sheets of an xlsx workbook as rows of text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats._zip_reading import DamagedZipError, ZipReader

MAX_WORKBOOK_BYTES = 200_000_000
"""The limit for the unpacked size."""
MAX_WORKBOOK_COLUMNS = 256
MAX_CELL_LENGTH = 32_767
"""Excel's limit, at which programs cut a longer text."""
_EXCEL_ROWS = 1_048_576
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+[0-9]+):[A-Z]+([0-9]+)""")
Rows = Iterator[tuple[int, list[str]]]


class Sheet(NamedTuple):
    path: Path
    worksheet: Any
    merged: dict[str, int]
    """The last row of each merged range, by its first cell."""

    @property
    def sheet(self) -> str:
        return str(self.worksheet.title)

    def head(self) -> Rows:
        return self.rows(after=0)

    def rows(self, after: int) -> Rows:
        # The size that a sheet states is often wrong, and openpyxl would cut or pad rows to it.
        self.worksheet.reset_dimensions()
        rows = self.worksheet.iter_rows(max_col=MAX_WORKBOOK_COLUMNS)
        spanning: dict[int, tuple[int, str]] = {}
        with _workbook_errors(self.path):
            for number, cells in enumerate(rows, 1):
                if number > _EXCEL_ROWS:
                    raise ValueError("The sheet has more rows than Excel allows")
                filled = [cell for cell in cells if cell.value is not None]
                if number <= after or not filled:
                    continue
                texts = [""] * len(cells)
                for cell in filled:
                    texts[cell.column - 1] = text = _as_text(cell)
                    if self.merged and (last := self.merged.get(cell.coordinate)):
                        spanning[cell.column - 1] = last, text
                for index, (last, text) in spanning.items():
                    if number <= last:
                        texts[index] = text
                yield number, texts


@contextmanager
def open_sheets(path: Path) -> Iterator[list[Sheet]]:
    with _workbook_errors(path):
        workbook = _open_workbook(path)
    try:
        with _workbook_errors(path):
            visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            sheets = [Sheet(path, sheet, _find_merged(sheet)) for sheet in visible]
        yield sheets
    finally:
        workbook.close()


def _find_merged(worksheet: Any) -> dict[str, int]:
    """Read the merged ranges from the XML, since openpyxl's read-only mode does not have them."""
    with worksheet._get_source() as source:
        return {match[1].decode(): int(match[2]) for match in _MERGED.finditer(source.read())}


def _open_workbook(path: Path) -> Any:
    # openpyxl takes a quarter of a second to import.
    from openpyxl import load_workbook

    # If it is not a zip, openpyxl reports that below.
    with suppress(DamagedZipError), ZipReader(path) as archive:
        if sum(member.size for member in archive.members()) > MAX_WORKBOOK_BYTES:
            cause = Message(
                "The workbook unpacks to more than %(most)s MB. Save it as CSV.",
                most=MAX_WORKBOOK_BYTES // 1_000_000,
            )
            raise InputError(Problem(path.name, cause))
    with warnings.catch_warnings(action="ignore"):  # They are about styles, which are not read.
        return load_workbook(path, read_only=True, data_only=True, keep_links=False)


@contextmanager
def _workbook_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001  A damaged file makes openpyxl raise almost anything.
        reason = getattr(error, "strerror", None) or error
        cause = Message("The file cannot be read as an xlsx workbook: %(reason)s.", reason=reason)
        raise InputError(Problem(path.name, cause)) from None


def _as_text(cell: Any) -> str:
    """Return a cell as a spreadsheet would write it to CSV."""
    match value := cell.value:
        case bool():
            return str(value).upper()
        case int() | float() if value % 1 == 0:
            shown = cell.number_format  # 7 is shown as 007 under the format 000.
            return str(int(value)).zfill(0 if shown.strip("0") else len(shown))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case str() if len(value) >= MAX_CELL_LENGTH:
            return value  # Stripping it would hide that it was cut.
    return str(value).strip()
