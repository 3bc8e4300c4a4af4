"""Inserting and updating rows. As with `bulk_create`, no signal is sent."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField, Model
from pydantic_core import to_json

from annotation.db.cursors import database, execute

_M = TypeVar("_M", bound=Model)

Values = Mapping[str, Any]
"""A row's values by the names of their columns, such as `item_id`."""

SQLITE_PARAMETERS = 999
"""The most that every build of SQLite allows in a statement."""


class _Insertion(NamedTuple):
    """The parts of an INSERT statement around its rows."""

    fields: dict[str, "Field[Any, Any]"]
    head: str
    tail: str
    with_json_rows: str


def insert(
    instances: Iterable[_M], *, unique: tuple[str, ...] = (), update: tuple[str, ...] = ()
) -> list[_M]:
    """Insert rows like `bulk_create`. A row whose `unique` fields exist already gets `update`.

    Related objects must have had their ids when they were assigned.
    """
    if not (rows := list(instances)):
        return rows
    db, insertion = database(), _insertion(type(rows[0]), rows[0].pk is None, unique, update)
    names = [(column, field.attname) for column, field in insertion.fields.items()]
    records = [{column: row[name] for column, name in names} for row in map(vars, rows)]
    for row, pk in zip(rows, _insert(db, insertion, records, {}), strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, db.alias
    return rows


def insert_values(
    model: type[Model],
    rows: Sequence[Values],
    shared: Values,
    *,
    unique: tuple[str, ...] = (),
    update: tuple[str, ...] = (),
) -> list[Any]:
    """Insert rows like `insert`, without the cost of instances, and return their ids.

    All rows must name the same columns. The others get their value in `shared`, or their default.
    """
    if not rows:
        return []
    insertion = _insertion(model, model._meta.pk.column not in rows[0], unique, update)
    if unknown := (rows[0].keys() | shared.keys()) - insertion.fields.keys():
        raise TypeError(f"{model.__name__} has no columns {sorted(unknown)}.")
    others = {
        column: shared[column] if column in shared else field.get_default()
        for column, field in insertion.fields.items()
        if column not in rows[0]
    }
    return _insert(database(), insertion, rows, others)


def save(row: Model, *names: str) -> None:
    """Save some fields of a row, like `row.save(update_fields=names)`."""
    db, (sql, fields) = database(), _updating(type(row), names)
    values = [field.get_db_prep_save(getattr(row, field.attname), db) for field in fields]
    execute(db, sql, values)


def _insert(
    db: BaseDatabaseWrapper, insertion: _Insertion, rows: Sequence[Values], shared: Values
) -> list[Any]:
    if db.vendor == "postgresql":  # The rows are one parameter, so any number shares a statement.
        parameters = [to_json(shared).decode(), to_json(rows).decode()]
        return [pk for (pk,) in execute(db, insertion.with_json_rows, parameters).fetchall()]
    columns = [
        _adapt(db, field, [shared[column]]) * len(rows)
        if column in shared
        else _adapt(db, field, [row[column] for row in rows])
        for column, field in insertion.fields.items()
    ]
    records, placeholders = (
        list(zip(*columns, strict=True)),
        f"({', '.join(['%s'] * len(columns))})",
    )
    ids, size = [], SQLITE_PARAMETERS // len(columns)
    for start in range(0, len(records), size):
        part = records[start : start + size]
        sql = f"{insertion.head} VALUES {', '.join([placeholders] * len(part))} {insertion.tail}"
        ids += [pk for (pk,) in execute(db, sql, list(chain(*part))).fetchall()]
    return ids


def _adapt(db: BaseDatabaseWrapper, field: "Field[Any, Any]", values: list[Any]) -> list[Any]:
    """Return a column's values as the database takes them."""
    plain = () if isinstance(field, JSONField) else (int, str)
    return [
        value if value is None or isinstance(value, plain) else field.get_db_prep_save(value, db)
        for value in values
    ]


@cache
def _insertion(
    model: type[Model], numbered: bool, unique: tuple[str, ...], update: tuple[str, ...]
) -> _Insertion:
    meta, table = model._meta, _quoted(model._meta.db_table)
    fields = [field for field in meta.fields if not (numbered and field.primary_key)]
    columns = ", ".join(map(_column, fields))
    head, tail = f"INSERT INTO {table} ({columns})", f"RETURNING {_column(meta.pk)}"
    if update:
        keys = ", ".join(map(_column, _fields(model, unique)))
        changes = ", ".join(f"{c} = EXCLUDED.{c}" for c in map(_column, _fields(model, update)))
        tail = f"ON CONFLICT ({keys}) DO UPDATE SET {changes} {tail}"
    records = f"jsonb_populate_recordset(jsonb_populate_record(NULL::{table}, %s), %s)"
    by_column = {str(field.column): field for field in fields}
    return _Insertion(by_column, head, tail, f"{head} SELECT {columns} FROM {records} {tail}")


@cache
def _updating(model: type[Model], names: tuple[str, ...]) -> tuple[str, list["Field[Any, Any]"]]:
    meta, fields = model._meta, _fields(model, names)
    changes = ", ".join(f"{_column(field)} = %s" for field in fields)
    sql = f"UPDATE {_quoted(meta.db_table)} SET {changes} WHERE {_column(meta.pk)} = %s"
    return sql, [*fields, meta.pk]


def _fields(model: type[Model], names: tuple[str, ...]) -> list["Field[Any, Any]"]:
    by_name = {field.name: field for field in model._meta.fields}
    return [by_name[name] for name in names]


def _column(field: "Field[Any, Any]") -> str:
    return _quoted(str(field.column))


def _quoted(name: str) -> str:
    return database().ops.quote_name(name)
