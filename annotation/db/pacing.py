"""Writing many rows without making annotators wait."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

SQLITE_PAUSE = 0.03
"""In seconds. A request that waits for SQLite's write lock tries again every 25 ms at first."""


@contextmanager
def short_transaction() -> Iterator[None]:
    """Run one of a series of transactions.

    SQLite has one write lock and no queue for it, so a writer that began again at once would keep
    it for the whole series. The pause lets waiting requests take it.
    """
    with transaction.atomic():
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(SQLITE_PAUSE)


def batch_size() -> int:
    """Return how many images one transaction should write. PostgreSQL locks only their rows."""
    return 100 if connection.vendor == "sqlite" else 500
