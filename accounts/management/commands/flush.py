"""Django's `flush` command, adapted to the append-only audit log."""

from typing import Any

from django.core.management.commands import flush
from django.db import connection, transaction


class Command(flush.Command):
    """Drop the audit log's triggers during a flush, since they refuse SQLite's DELETE."""

    @transaction.atomic
    def handle(self, **options: Any) -> None:
        with connection.cursor() as cursor:
            triggers = []
            if connection.vendor == "sqlite":
                cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
                triggers = cursor.fetchall()
            for name, _ in triggers:
                cursor.execute(f"DROP TRIGGER {connection.ops.quote_name(name)}")
            super().handle(**options)
            for _, definition in triggers:
                cursor.execute(definition)
