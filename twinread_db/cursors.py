from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from psycopg import Cursor


def database() -> BaseDatabaseWrapper:
    return connections[DEFAULT_DB_ALIAS]


def preparing_cursor(db: BaseDatabaseWrapper) -> CursorWrapper:
    """Django's cursor, but on PostgreSQL one whose statements the server plans only once."""
    cursor = db.cursor()
    if db.vendor == "postgresql" and not db.queries_logged:  # The log shows values in place.
        cursor.cursor = Cursor(db.connection)
    return cursor
