"""Writing model instances. As with `bulk_create`, no signal is sent."""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from django.db.models import Field, Model
from pydantic_core import to_json

from annotation.db.cursors import database, execute

_M = TypeVar("_M", bound=Model)


def insert(
    instances: Iterable[_M], *, unique: tuple[str, ...] = (), update: tuple[str, ...] = ()
) -> list[_M]:
    """Insert rows like `bulk_create`. A row whose `unique` fields exist already gets `update`.

    PostgreSQL is sent the rows as one JSON array, so the statement is the same for any number.
    Related objects must have had their ids when they were assigned.
    """
    if not (rows := list(instances)):
        return rows
    db, model = database(), type(rows[0])
    if db.vendor != "postgresql":
        return model._default_manager.bulk_create(
            rows, update_conflicts=bool(update), unique_fields=unique, update_fields=update
        )
    sql, attributes = _insertion(model, rows[0].pk is None, unique, update)
    records = to_json([{column: vars(row)[name] for column, name in attributes} for row in rows])
    for row, (pk,) in zip(rows, execute(db, sql, [records.decode()]).fetchall(), strict=True):
        row.pk, row._state.adding, row._state.db = pk, False, db.alias
    return rows


def save(row: Model, *names: str) -> None:
    """Save some fields of a row, like `row.save(update_fields=names)`."""
    db, (sql, fields) = database(), _updating(type(row), names)
    values = [field.get_db_prep_save(getattr(row, field.attname), db) for field in fields]
    execute(db, sql, values)


@cache
def _insertion(
    model: type[Model], numbered: bool, unique: tuple[str, ...], update: tuple[str, ...]
) -> tuple[str, list[tuple[str, str]]]:
    """Return the statement, and each column with the attribute that holds its value."""
    meta, table = model._meta, _quoted(model._meta.db_table)
    fields = [field for field in meta.fields if not (numbered and field.primary_key)]
    columns = ", ".join(map(_column, fields))
    sql = f"INSERT INTO {table} ({columns}) SELECT {columns}"
    sql += f" FROM json_populate_recordset(NULL::{table}, %s)"
    if update:
        keys = ", ".join(map(_column, _fields(model, unique)))
        changes = ", ".join(f"{c} = EXCLUDED.{c}" for c in map(_column, _fields(model, update)))
        sql += f" ON CONFLICT ({keys}) DO UPDATE SET {changes}"
    return f"{sql} RETURNING {_column(meta.pk)}", [(str(f.column), f.attname) for f in fields]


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
