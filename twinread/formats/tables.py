"""Reading CSV, TSV and xlsx tables as people save them, with titles and merged cells."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple, Protocol

from twinread.errors import InputError, Message, Problem
from twinread.formats._workbooks import Rows, open_sheets
from twinread.formats.lines import MAX_LINE_LENGTH, MAX_PROBLEMS, read_lines
from twinread.text import fold

MAX_HEADER_ROW = 100
# The default of 131,072 characters is less than a long reply or an image in base64.
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))

_TOO_MANY_CELLS = Message(
    "The row has more cells than the header. Put quotes around a cell that holds the separator."
)


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    """The rows that are not empty, each as wide as the headings."""
    numbers: list[int]


def is_table(path: PurePath) -> bool:
    return path.suffix.lower() in {".csv", ".tsv", ".xlsx"}


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), *, others: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's number and its cells in the named columns, as stripped text.

    Empty rows are skipped, and a missing optional column reads as "". A cell that is merged over
    several rows appears in each. Errors for rows that do not fit the header are raised together, at
    the end. With `others`, a row also has its other filled cells, under their headings as typed.
    """
    problems: list[Problem] = []
    absent = dict.fromkeys(optional, "")
    with _open_candidates(path) as candidates:
        header = _find_header(path, candidates, required, optional)
        extra = header.other_columns() if others else {}
        for number, cells in header.candidate.rows(after=header.number):
            cells += [""] * (header.width - len(cells))
            row = {name: cells[index] for name, index in header.indexes.items()}
            if header.candidate.sheet is None and any(cells[header.width :]):
                problems.append(Problem(f"{path.name}, row {number}", _TOO_MANY_CELLS))
                if len(problems) >= MAX_PROBLEMS:
                    break
            elif any(row.values()) and not header.is_repeated_by(row):
                yield number, {h: cells[i] for h, i in extra.items() if cells[i]} | absent | row
    if problems:
        raise InputError(*problems)


def find_columns(path: Path, required: Sequence[str], optional: Sequence[str]) -> set[str]:
    """Return those of the named columns that the table has."""
    with _open_candidates(path) as candidates:
        return set(_find_header(path, candidates, required, optional).indexes)


def has_columns(path: Path, names: Sequence[str]) -> bool:
    with _open_candidates(path) as candidates:
        heads = (islice(candidate.head(), MAX_HEADER_ROW) for candidate in candidates)
        return any({*map(_column_name, cells)} >= {*names} for head in heads for _, cells in head)


def read_whole_table(path: Path, is_heading: Callable[[str], bool]) -> Table:
    """Read a table whose headings are not known. `is_heading` recognises some likely ones."""
    with _open_candidates(path) as candidates:
        heads = [
            (candidate, head)
            for candidate in candidates
            if (head := [row for row in islice(candidate.head(), MAX_HEADER_ROW) if any(row[1])])
        ]
        if not heads:
            return Table([], [], [])
        if len(sheets := [c.sheet for c, head in heads if c.sheet and len(head) > 1]) > 1:
            raise _several_sheets_error(path, *sheets[:2])
        candidate, head = max(heads, key=lambda found: _regularity(found[1]))
        start, headings = _guess_header(head, is_heading)
        table = Table([heading.lstrip("\ufeff") for heading in headings], [], [])
        width = len(headings) if candidate.sheet is None else max(_used(c) for _, c in head)
        del table.headings[width:]
        for number, cells in candidate.rows(after=start):
            if candidate.sheet is None and any(cells[width:]):
                raise InputError(Problem(f"{path.name}, row {number}", _TOO_MANY_CELLS))
            cells = cells[:width] + [""] * (width - len(cells))
            if any(cells) and not (cells == table.headings and any(map(is_heading, cells))):
                table.rows.append(cells)
                table.numbers.append(number)
    return table


def _used(cells: list[str]) -> int:
    """Return the number of cells up to the last filled one."""
    return max(index for index, cell in enumerate(cells, 1) if cell)


def _regularity(head: list[tuple[int, list[str]]]) -> tuple[bool, int, int]:
    """Return a key that is greatest for the separator which gives most rows the same width."""
    [(width, rows)] = Counter(len(cells) for _, cells in reversed(head)).most_common(1)
    return width > 1, rows, width


def _guess_header(
    head: list[tuple[int, list[str]]], is_heading: Callable[[str], bool]
) -> tuple[int, list[str]]:
    """Return the header, which unlike a title has a cell above each column that is mostly filled.

    The first column may lack a heading, as it does when pandas or R write their row numbers.
    """
    filled = Counter(index for _, cells in head for index, cell in enumerate(cells) if cell)
    columns = sorted(index for index, count in filled.items() if 2 * count >= len(head))
    needed = columns[1:] or columns
    complete = [row for row in head if all(i < len(row[1]) and row[1][i] for i in needed)] or head
    uses = Counter(cell for _, cells in head for cell in cells)
    # A label can look like a heading, but it recurs.
    likely = [row for row in complete[:3] if any(uses[c] == 1 and is_heading(c) for c in row[1])]
    return max(likely, key=lambda row: sum(map(is_heading, row[1])), default=complete[0])


def _several_sheets_error(path: Path, one: str | None, other: str | None) -> InputError:
    cause = Message(
        "The sheets “%(one)s” and “%(other)s” both hold such a table. Keep one in a file.",
        one=one,
        other=other,
    )
    return InputError(Problem(path.name, cause))


class _Candidate(Protocol):
    """One way to read the file: as one sheet, or as text split by one separator."""

    @property
    def sheet(self) -> str | None: ...

    def head(self) -> Rows:
        """Yield rows from the start, leniently, in order to look for the header."""

    def rows(self, after: int) -> Rows: ...


class _Header(NamedTuple):
    candidate: _Candidate
    number: int
    cells: list[str]
    names: list[str]
    indexes: dict[str, int]

    @property
    def width(self) -> int:
        return len(self.names)

    def other_columns(self) -> dict[str, int]:
        """Return each other column that has a heading. A repeated one gets its column's number."""
        columns: dict[str, int] = {}
        for index, cell in enumerate(self.cells):
            if cell and index not in self.indexes.values():
                columns[f"{cell} ({index + 1})" if cell in columns else cell] = index
        return columns

    def is_repeated_by(self, row: dict[str, str]) -> bool:
        """Detect a repeated header, as in concatenated files. With one column it may be data."""
        return len(row) > 1 and all(_column_name(cell) == name for name, cell in row.items())


def _find_header(
    path: Path, candidates: Sequence[_Candidate], required: Sequence[str], optional: Sequence[str]
) -> _Header:
    """Return the first row that names the most columns, since a title above may name one too."""
    headers = []
    for candidate in candidates:
        for number, cells in islice(candidate.head(), MAX_HEADER_ROW):
            names = [_column_name(cell) for cell in cells]
            if indexes := {n: names.index(n) for n in (*required, *optional) if n in names}:
                headers.append(_Header(candidate, number, cells, names, indexes))
    complete = [header for header in headers if header.indexes.keys() >= set(required)]
    best = max(
        complete or headers, key=lambda h: (len(h.indexes), -h.number, h.width), default=None
    )

    if best is None or not complete:
        cause = Message(
            "The table needs a header row with the columns %(required)s. Missing: %(missing)s.",
            required=", ".join(required),
            missing=", ".join(name for name in required if not best or name not in best.indexes),
        )
        raise InputError(Problem(path.name, cause))
    if other_sheets := [
        header for header in complete if header.candidate.sheet != best.candidate.sheet
    ]:
        raise _several_sheets_error(path, best.candidate.sheet, other_sheets[0].candidate.sheet)
    if repeated := [name for name in best.indexes if best.names.count(name) > 1]:
        cause = Message("The column “%(name)s” is there twice.", name=repeated[0])
        raise InputError(Problem(f"{path.name}, row {best.number}", cause))
    return best


def _column_name(cell: str) -> str:
    return fold(cell).lstrip("\ufeff").replace(" ", "_").replace("-", "_")


@contextmanager
def _open_candidates(path: Path) -> Iterator[Sequence[_Candidate]]:
    if path.suffix.lower() != ".xlsx":
        yield [_DelimitedText(path, separator) for separator in _separators(path)]
    else:
        with open_sheets(path) as sheets:
            yield sheets


def _separators(path: Path) -> str:
    first_line = next(read_lines(path), "").rstrip("\r\n").strip('"')
    if first_line.lower().startswith("sep=") and first_line[4:5].strip(' "'):
        return first_line[4]
    return "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"


class _DelimitedText(NamedTuple):
    path: Path
    separator: str
    sheet: None = None

    def head(self) -> Rows:
        # Under the wrong separator, quotes open and close in the wrong places.
        with suppress(csv.Error):
            yield from self._split(after=0, strict=False)

    def rows(self, after: int) -> Rows:
        return self._split(after, strict=True)

    def _split(self, after: int, *, strict: bool) -> Rows:
        lines = islice(read_lines(self.path), after, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
        number = after + 1
        try:
            for cells in reader:
                yield number, [cell.strip() for cell in cells]
                number = after + reader.line_num + 1
        except csv.Error as error:
            if not strict:
                raise
            cause = Message("A cell is wrongly quoted or too long: %(reason)s.", reason=error)
            raise InputError(Problem(f"{self.path.name}, row {number}", cause)) from None
