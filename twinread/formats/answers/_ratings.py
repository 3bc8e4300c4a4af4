"""Reading a table of labels as people make it, whatever its headings and layout."""

import re
from collections.abc import Iterator, Sequence

from twinread.errors import InputError, Message
from twinread.formats.answers import _native
from twinread.formats.answers._headings import Role, role_of
from twinread.formats.answers._raw_answer import Given, ImportLog, clean_name, format_names
from twinread.formats.answers._sources import Reading, Source
from twinread.formats.answers._table_layouts import Column, Form, Layout, find_layout
from twinread.formats.tables import read_whole_table
from twinread.kinds import KINDS
from twinread.text import fold

_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "."})
"""What R, pandas, Excel, SQL and SPSS write for a missing value."""
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")
_FOOTER = re.compile(
    r"((grand )?totals?|sum|mean|average|(cohen.s |fleiss.? )?kappa|agreement|"
    r"合计|总计|平均)\W*$|```",
    re.IGNORECASE,
)

_FOOTERS = Message("Rows below the table, left out: %(names)s.")
_LEFT_OUT = Message("Other columns, left out: %(names)s.")
_NOT_RATED = Message("Cells that are taken as not rated: %(count)s (%(names)s).")
_SEVERAL_LABELS = Message("Answers that got several labels from several rows: %(count)s.")


def read(source: Source) -> Iterator[Given]:
    reading = source.reading
    table = read_whole_table(source.file.path, _is_heading)
    if reading.kind:
        _native.require_table_form(reading.kind)
    while table.rows and _is_footer(table.rows[-1], table.rows):
        reading.log.note(_FOOTERS, next(filter(None, table.rows.pop())))
        table.numbers.pop()
    if not table.rows:
        raise InputError(Message("The file holds no answers."))
    columns = [
        Column(heading, [row[index] for row in table.rows])
        for index, heading in enumerate(table.headings)
    ]
    headings = {fold(column.heading) for column in columns}
    if "wrong" in headings and not reading.columns.labels:
        yield from _read_corrections(source, columns, table.numbers)
        return
    reading.kind = reading.kind or KINDS["labels"]
    if reading.kind.field != "labels":
        raise _native.missing_columns_error(reading.kind.table_columns)
    plain = [_with_plain_labels(column, reading) for column in columns]
    _require_header(plain, source)
    layout = find_layout(plain, reading.columns, one_annotator=source.anonymous)
    typed = dict(zip(plain, columns, strict=True))
    names = _image_names(source, layout, [typed[c] for c in layout.image], table.numbers)
    _describe(layout, plain, reading.log)
    answers: dict[tuple[str, str], Given] = {}
    people = typed[layout.annotator].cells if layout.annotator else [""] * len(names)
    for index, (number, image, person) in enumerate(zip(table.numbers, names, people, strict=True)):
        with reading.log.collecting(where := f"{source.file.name}, row {number}"):
            for column in layout.labels:
                if label := column.cells[index]:
                    raw = _answer(layout, column.heading, image, person, where, label)
                    # In a column for each annotator, an image's second row is a mistake.
                    if len(layout.labels) > 1:
                        yield raw
                    elif (first := answers.setdefault((raw.image, fold(person)), raw)) is not raw:
                        _add_label(first, label, reading.log)
                elif typed[column].cells[index]:
                    reading.log.note(_NOT_RATED, typed[column].cells[index])
    yield from answers.values()


def _is_heading(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and role_of(cell) is not Role.UNKNOWN and len(cell) < 30


def _is_footer(row: list[str], rows: Sequence[list[str]]) -> bool:
    """Return whether a row is a total or the like, rather than an image with such a label."""
    first = next(filter(None, row))
    return bool(_FOOTER.match(first)) and sum(first in other for other in rows) == 1


def _answer(layout: Layout, heading: str, image: str, person: str, where: str, label: str) -> Given:
    if layout.form is Form.COLUMN_FOR_EACH_ANNOTATOR:
        person = heading
    elif layout.form is Form.ROW_FOR_EACH_ANNOTATOR:
        image = heading
    if layout.form is not Form.ONE_ANNOTATOR:
        person = clean_name(person, "annotator")
    return Given(where, clean_name(image, "image"), person, {"labels": [label]})


def _add_label(first: Given, label: str, log: ImportLog) -> None:
    labels = first.answer["labels"]
    if len(labels) == 1 and fold(labels[0]) != fold(label):
        log.note(_SEVERAL_LABELS)
    labels.append(label)


def _with_plain_labels(column: Column, reading: Reading) -> Column:
    """Return the column with missing values empty, and 2.0 as 2, unless these are labels."""

    def plain(cell: str) -> str:
        if reading.taxonomy and reading.taxonomy.has(cell):
            return cell
        number = _WHOLE_NUMBER.fullmatch(cell)
        return number[1] if number else "" if cell.lower() in _MISSING else cell

    by_cell = {cell: plain(cell) for cell in set(column.cells)}
    return Column(column.heading, [by_cell[cell] for cell in column.cells])


def _require_header(columns: Sequence[Column], source: Source) -> None:
    """Refuse a table whose first row is data, since it would be lost."""
    if any(source.reading.columns) or any(_is_heading(column.heading) for column in columns):
        return
    values = {value for column in columns for value in column.counts}
    if any(fold(column.heading) in values for column in columns):
        raise InputError(
            Message(
                "The first row holds labels, not headings. Add a row above it that names each "
                "column, such as: image, anna, bo."
            )
        )


def _image_names(
    source: Source, layout: Layout, columns: Sequence[Column], numbers: Sequence[int]
) -> list[str]:
    if columns or layout.form is Form.ROW_FOR_EACH_ANNOTATOR:
        rows = zip(numbers, *(column.cells for column in columns), strict=True)
        return [" ".join(cells) for _, *cells in rows]
    if source.reading.needs_names:
        raise InputError(Message("No column names the images. Add one, or use --image-column."))
    # In a single column, an empty row is an image that was not rated, so it keeps its place.
    keeps_gaps = layout.form is Form.ONE_ANNOTATOR
    positions = [n - numbers[0] + 1 if keeps_gaps else i for i, n in enumerate(numbers, 1)]
    lengths = source.reading.rows_by_position
    if other := next((name for name, n in lengths.items() if n != positions[-1]), None):
        raise InputError(
            Message(
                "No column names the images, and %(other)s has another number of rows, so the two "
                "cannot be matched. Add a column named image to both.",
                other=other,
            )
        )
    lengths[source.file.name] = positions[-1]
    return [f"#{position}" for position in positions]


def _describe(layout: Layout, columns: Sequence[Column], log: ImportLog) -> None:
    labels = format_names((column.heading for column in layout.labels), 12)
    people = format_names([layout.annotator.heading] if layout.annotator else [])
    forms = {
        Form.ROW_FOR_EACH_LABEL: Message(
            "Read as a row for each label, with annotators in %(people)s and labels in %(labels)s.",
            people=people,
            labels=labels,
        ),
        Form.COLUMN_FOR_EACH_ANNOTATOR: Message(
            "Read as a column for each annotator: %(labels)s.", labels=labels
        ),
        Form.ROW_FOR_EACH_ANNOTATOR: Message(
            "Read as a row for each annotator in %(people)s, and a column for each image.",
            people=people,
        ),
        Form.ONE_ANNOTATOR: Message(
            "Read as a file for each annotator, with labels in %(labels)s.", labels=labels
        ),
    }
    log.explain(forms[layout.form])
    if layout.image:
        names = format_names(column.heading for column in layout.image)
        log.explain(Message("Images are named in the column %(names)s.", names=names))
    elif layout.form is not Form.ROW_FOR_EACH_ANNOTATOR:
        log.explain(Message("No column names the images, so each row is one, in order."))
    used = {*layout.image, layout.annotator, *layout.labels}
    if unused := [column.heading for column in columns if column.counts and column not in used]:
        log.explain(Message(_LEFT_OUT.template, names=format_names(unused, 12)))


def _read_corrections(
    source: Source, columns: Sequence[Column], numbers: Sequence[int]
) -> Iterator[Given]:
    """Read a table that has the columns wrong and correct, and other names for the rest."""
    kind = source.reading.kind = source.reading.kind or KINDS["corrections"]
    by_heading, given = {fold(c.heading): c for c in columns}, source.reading.columns

    def find(typed: str, *roles: Role) -> Column | None:
        by_role = (column for role in roles for column in columns if column.role is role)
        return by_heading.get(fold(typed)) if typed else next(by_role, None)

    image = find(given.image, Role.IMAGE, Role.ITEM, Role.NUMBER)
    annotator = find(given.annotator, Role.ANNOTATOR)
    if (
        not image
        or (given.annotator and not annotator)
        or {*kind.table_columns} - by_heading.keys()
    ):
        raise _native.missing_columns_error(kind.table_columns)
    named = by_heading | {"image": image} | ({"annotator": annotator} if annotator else {})
    cells = zip(*(column.cells for column in named.values()), strict=True)
    rows = zip(numbers, (dict(zip(named, row, strict=True)) for row in cells), strict=True)
    yield from _native.read_rows(source, kind, rows, anonymous=source.anonymous or not annotator)
