"""Copy sample rows with SQL, so that seeding a million images takes only minutes.

Columns and tables are read from the models, so a new one is copied without a change here.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db import connection, models, transaction

from adjudication.models import Comparison
from annotation.models import Image, Item, Subject

Table = type[models.Model]


@dataclass
class Sample:
    """For each table, the range of ids that the sample took. Its copies take the next ones."""

    ids: dict[Table, range]
    copies: int


def take_sample(write: Callable[[], object], copies: int) -> Sample:
    """Call `write` to add items and their related rows, and reserve ids for the copies."""
    numbered = [table for table in _tables() if isinstance(table._meta.pk, models.AutoField)]
    before = {table: _last_id(table) for table in numbered}
    write()
    ids = {table: range(before[table] + 1, _last_id(table) + 1) for table in numbered}
    for table, taken in ids.items():
        if taken:
            _sql(f"SELECT setval({_sequence(table)}, {taken[-1] + copies * len(taken)})")
    return Sample(ids, copies)


def multiply(sample: Sample, span: timedelta) -> None:
    """Insert the sample's copies, with timestamps spread over the last `span`."""
    for table in _with_images():
        name, fields = table._meta.db_table, table._meta.concrete_fields
        fields = [field for field in fields if not field.generated]
        if table is Image:
            items = Item.objects.filter(pk__gte=sample.ids[Item][0], pk__lte=sample.ids[Item][-1])
            rows = Image.objects.filter(pk__in=items.values("image"))
        else:
            ids = sample.ids[_numbering(table._meta.pk)]
            rows = table._base_manager.filter(pk__gte=ids.start, pk__lt=ids.stop)
        query, arguments = rows.order_by("pk").query.sql_with_params()
        _sql(f"CREATE TEMPORARY TABLE sample AS {query}", arguments)
        columns = ", ".join(f'"{field.column}"' for field in fields)
        values = ", ".join(_copied(field, sample, span) for field in fields)
        # OFFSET stops the planner from swapping the loops, which would reorder the rows.
        _sql(
            f"INSERT INTO {name} ({columns}) SELECT copy.* "
            f"FROM generate_series(1::bigint, {sample.copies}) AS n, "
            f"LATERAL (SELECT {values} FROM sample OFFSET 0) AS copy"
        )
        _sql("DROP TABLE sample")


@contextmanager
def in_bulk() -> Iterator[None]:
    """Drop indexes and constraints, and recreate them at the end, which checks every copy."""
    names = [table._meta.db_table for table in _with_images()]
    with transaction.atomic():
        constraints = _sql(
            "SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) "
            "FROM pg_constraint WHERE contype IN ('f', 'p', 'u') "
            "AND ARRAY[conrelid, confrelid]::regclass[] && %s::regclass[] ORDER BY contype",
            [names],
        )
        for table, name, _ in constraints:
            _sql(f'ALTER TABLE {table} DROP CONSTRAINT "{name}"')
        indexes = _sql(
            "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = ANY(%s)", [names]
        )
        for name, _ in indexes:
            _sql(f'DROP INDEX "{name}"')
        yield
        for _, definition in indexes:
            _sql(definition)
        for table, name, definition in reversed(constraints):
            _sql(f'ALTER TABLE {table} ADD CONSTRAINT "{name}" {definition}')


def _tables() -> list[Table]:
    """Return the item table, and every table that refers to it directly or indirectly."""
    tables: list[Table] = [Item]
    for table in tables:
        tables += [
            other
            for other in apps.get_models(include_auto_created=True)
            if other not in tables
            and any(field.related_model is table for field in other._meta.concrete_fields)
        ]
    return tables


def _with_images() -> list[Table]:
    return [Image, *_tables()]


def _numbering(field: Any) -> Any:
    """Return the table whose sequence numbers this column, if there is one."""
    if field.is_relation:
        return _numbering(field.target_field)
    if field.name == "rank":
        return Subject
    return field.model if field.primary_key else None


def _copied(field: Any, sample: Sample, span: timedelta) -> str:
    """Return the SQL for the column's value in copy `n`."""
    column, numbering = f'"{field.column}"', _numbering(field)
    if numbering in sample.ids:
        return f"{column} + n * {len(sample.ids[numbering])}"
    if numbering is Image or field.name == "original_sha256":
        return f"encode(sha256(({column} || n)::bytea), 'hex')"
    if field.model is Item and field.name == "key":
        return f"left({_copied(Item.image.field, sample, span)}, {field.max_length})"
    if field.model is Item and field.name == "name":
        return f"n || '/' || {column}"
    if field.model is Comparison and field.name == "counts":
        # Statistics group equal comparisons, and no two real ones have exactly the same IoU.
        overlap = f"({column} ->> 'iou')::float * (1 - n / 1e6)"
        return f"{column} || jsonb_build_object('iou', {overlap})"
    if isinstance(field, models.DateTimeField):
        apart = span.total_seconds() / max(sample.copies, 1)
        return f"{column} - make_interval(secs => ({sample.copies} - n) * {apart})"
    return column


def _sequence(table: Table) -> str:
    return f"pg_get_serial_sequence('{table._meta.db_table}', '{table._meta.pk.column}')"


def _last_id(table: Table) -> int:
    return _sql(f"SELECT pg_sequence_last_value({_sequence(table)})")[0][0] or 0


def _sql(statement: str, arguments: Any = None) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, arguments)
        return cursor.fetchall() if cursor.description else []
