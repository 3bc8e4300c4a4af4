"""Running the statements that are built only once."""

import math
import select
import threading
import time
from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from psycopg import Connection, Cursor
from psycopg.types.datetime import TimestamptzLoader

MAX_IDLE_SECONDS = 20
"""After this, a router may have dropped the connection without a sign, so it is checked."""


class _Cursors(threading.local):
    """A cursor for each statement, since psycopg then keeps its adapters for the columns."""

    def __init__(self) -> None:
        self.by_sql: dict[str, CursorWrapper] = {}
        self.used_at = -math.inf


_cursors = _Cursors()


def database() -> BaseDatabaseWrapper:
    return connections[DEFAULT_DB_ALIAS]


def execute(db: BaseDatabaseWrapper, sql: str, parameters: Sequence[Any]) -> CursorWrapper:
    """Run a statement and return its cursor, which the caller must read at once and not close.

    On PostgreSQL the server plans each statement only once, so `sql` must not contain values.
    """
    is_plain = db.vendor != "postgresql" or db.queries_logged  # The log shows values in place.
    cursor = db.cursor() if is_plain else _preparing_cursor(db, sql)
    cursor.execute(sql, parameters)
    return cursor


def _preparing_cursor(db: BaseDatabaseWrapper, sql: str) -> CursorWrapper:
    idle, _cursors.used_at = time.monotonic() - _cursors.used_at, time.monotonic()
    if db.connection and not db.health_check_done and idle < MAX_IDLE_SECONDS:
        db.health_check_done = _is_quiet(db.connection)  # This saves Django's round trip.
    db.close_if_health_check_failed()
    if db.connection is None:
        db.ensure_connection()
    cursor = _cursors.by_sql.get(sql)
    if cursor is None or cursor.cursor.connection is not db.connection:
        with db.wrap_database_errors:
            cursor = _cursors.by_sql[sql] = CursorWrapper(Cursor(db.connection), db)
        # Django's own loader is written in Python. Both give UTC, the connection's time zone.
        cursor.cursor.adapters.register_loader("timestamptz", TimestamptzLoader)
    return cursor


def _is_quiet(connection: Connection[Any]) -> bool:
    """Return whether an idle connection has nothing to read. One that the server closed has."""
    if connection.closed:
        return False
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return not poll.poll(0)
