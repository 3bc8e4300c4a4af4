"""Database cursors for compiled statements."""

import select
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from psycopg import Connection, Cursor


def database() -> BaseDatabaseWrapper:
    return connections[DEFAULT_DB_ALIAS]


def preparing_cursor(db: BaseDatabaseWrapper) -> CursorWrapper:
    """Return a cursor. On PostgreSQL, the server plans each of its statements only once."""
    if db.vendor != "postgresql" or db.queries_logged:  # The log shows values in their places.
        return db.cursor()
    if db.connection and not db.health_check_done and _is_quiet(db.connection):
        db.health_check_done = True  # This saves the round trip of Django's check.
    db.close_if_health_check_failed()
    db.ensure_connection()
    with db.wrap_database_errors:
        return CursorWrapper(Cursor(db.connection), db)


def _is_quiet(connection: Connection[Any]) -> bool:
    """Return whether an idle connection has nothing to read. One that the server closed has."""
    if connection.closed:
        return False
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return not poll.poll(0)
