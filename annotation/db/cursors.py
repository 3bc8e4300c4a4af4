"""Database cursors for compiled statements."""

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from psycopg import Cursor


def database() -> BaseDatabaseWrapper:
    return connections[DEFAULT_DB_ALIAS]


def preparing_cursor(db: BaseDatabaseWrapper) -> CursorWrapper:
    """Return a cursor. On PostgreSQL, the server plans each of its statements only once."""
    if db.vendor != "postgresql" or db.queries_logged:  # The log shows values in their places.
        return db.cursor()
    db.close_if_health_check_failed()
    db.ensure_connection()
    with db.wrap_database_errors:
        return CursorWrapper(Cursor(db.connection), db)
