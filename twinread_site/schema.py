"""Migrate the database, from one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from twinread_site.data_folder import lock_folder

LOCK = int.from_bytes(b"twinread")


@contextmanager
def locked() -> Iterator[None]:
    """Hold the migration lock: a file lock for SQLite, or an advisory lock for PostgreSQL."""
    if connection.vendor == "sqlite":
        with lock_folder(settings.DATA_FOLDER):
            connection.ensure_connection()  # Two processes cannot switch a new file to WAL at once.
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [LOCK])


def migrate() -> None:
    """Apply any pending migrations. The caller must hold `locked()`."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
