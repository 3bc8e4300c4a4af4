"""Load a backup's rows into empty tables, as fast as each database allows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any
from zipfile import ZipFile

from django.core.exceptions import ValidationError
from django.db import connection, models

from annotation.db.chunks import CHUNK
from annotation.db.cursors import database
from twinread.errors import InputError, Problem
from twinread_site.backups import layout
from twinread_site.backups.layout import Table, TableInfo

MAX_ROW_BYTES = 2**28

# Each query returns pairs of statements: one that drops something, and one that creates it again.
_SQLITE_INDEXES = """
SELECT 'DROP INDEX "' || name || '"', sql FROM sqlite_master
WHERE type = 'index' AND sql IS NOT NULL AND tbl_name IN (SELECT value FROM json_each(%s))
"""
_POSTGRESQL_TABLES = "SELECT quote_ident(json_array_elements_text(%s::json))::regclass"
_POSTGRESQL_FOREIGN_KEYS = f"""
SELECT concat('ALTER TABLE ', conrelid::regclass, ' DROP CONSTRAINT ', quote_ident(conname)),
    concat('ALTER TABLE ', conrelid::regclass, ' ADD CONSTRAINT ', quote_ident(conname), ' ',
        pg_get_constraintdef(oid))
FROM pg_constraint WHERE contype = 'f' AND conrelid IN ({_POSTGRESQL_TABLES})
"""
_POSTGRESQL_INDEXES = f"""
SELECT concat('DROP INDEX ', indexrelid::regclass), pg_get_indexdef(indexrelid) FROM pg_index
WHERE indrelid IN ({_POSTGRESQL_TABLES}) AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)
"""
_SUSPENDED = {
    "sqlite": [_SQLITE_INDEXES],
    "postgresql": [_POSTGRESQL_FOREIGN_KEYS, _POSTGRESQL_INDEXES],
}
_PLAIN_TYPES = {
    models.IntegerField: int,
    models.BooleanField: bool,
    models.CharField: str,
    models.TextField: str,
}
"""The fields whose values need no conversion if they have this type."""


@contextmanager
def indexes_suspended(table_names: Iterable[str]) -> Iterator[None]:
    """Drop the tables' indexes and foreign keys, and create them again afterwards.

    That checks every row, several times faster than doing so as each is inserted. The caller must
    be in a transaction.
    """
    names, statements = json.dumps(list(table_names)), []
    with connection.cursor() as cursor:
        for query in _SUSPENDED[connection.vendor]:
            cursor.execute(query, [names])
            statements += cursor.fetchall()
        for drop, _ in statements:
            cursor.execute(drop)
        yield
        for _, create in reversed(statements):
            cursor.execute(create)


def load_table(archive: ZipFile, name: str, table: Table, contents: TableInfo) -> None:
    """Insert a table's rows with SQL, since `bulk_create` would overwrite `auto_now` times."""
    file_name, quote = layout.file_of(name), connection.ops.quote_name
    if sorted(contents.columns) != sorted(layout.get_columns(table)):
        raise InputError(Problem(file_name, "Its columns are not those of its migrations."))
    if file_name not in archive.NameToInfo:
        raise InputError(Problem(file_name, "This table is missing."))
    if name in layout.LEFT_EMPTY:
        return
    target = f"{quote(name)} ({', '.join(map(quote, contents.columns))})"
    write = _copy_rows if connection.vendor == "postgresql" else _insert_rows
    with archive.open(file_name) as file:
        lines = iter(lambda: file.readline(MAX_ROW_BYTES), b"")
        count = write(target, _parse_rows(lines, table, contents.columns))
    if count != contents.rows:
        raise InputError(Problem(file_name, f"It should have {contents.rows} rows, not {count}."))


def _copy_rows(target: str, rows: Iterator[Sequence[Any]]) -> int:
    count = 0
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {target} FROM STDIN") as copy,
    ):
        for row in rows:
            copy.write_row(row)
            count += 1
    return count


def _insert_rows(target: str, rows: Iterator[Sequence[Any]]) -> int:
    count = 0
    with connection.cursor() as cursor:
        while batch := list(islice(rows, CHUNK)):
            values = ", ".join(["%s"] * len(batch[0]))
            cursor.executemany(f"INSERT INTO {target} VALUES ({values})", batch)
            count += len(batch)
    return count


def _parse_rows(lines: Iterable[bytes], table: Table, columns: list[str]) -> Iterator[list[Any]]:
    fields = [layout.get_columns(table)[column] for column in columns]
    converters = [(_plain_type(field), _converter(field)) for field in fields]
    for number, line in enumerate(lines, start=1):
        try:
            row = [
                value if type(value) is plain or value is None else convert(value)
                for (plain, convert), value in zip(converters, json.loads(line), strict=True)
            ]
        except (ValueError, TypeError, ValidationError) as error:
            where = f"{layout.file_of(table._meta.db_table)}, line {number}"
            raise InputError(Problem(where, f"This row cannot be read: {error}")) from None
        yield row


def _plain_type(field: "models.Field[Any, Any]") -> type | None:
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    return next((plain for cls, plain in _PLAIN_TYPES.items() if isinstance(field, cls)), None)


def _converter(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    """Return a function that turns a value from JSON into one for the database's driver."""
    if isinstance(field, models.JSONField):
        return json.dumps
    db = database()  # Each use of `connection` would look this up again.
    return lambda value: field.get_db_prep_save(field.to_python(value), db)
