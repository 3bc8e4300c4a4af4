"""Bringing the database up to date, from one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from twinread_site.data_folder import setting_up

LOCK = int.from_bytes(b"twinread")


@contextmanager
def locked() -> Iterator[None]:
    """Machines that share PostgreSQL share no folder, so there the lock is the database's."""
    if connection.vendor == "sqlite":
        with setting_up(settings.DATA_FOLDER):
            connection.ensure_connection()  # Two cannot switch a new file to WAL together.
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [LOCK])


def migrate() -> None:
    """The caller holds the lock."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
