"""Writing many rows without making annotators wait."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from annotation.db.chunks import CHUNK
from annotation.db.cursors import database

FIRST_BATCH, MAX_BATCH = 20, CHUNK
TARGET_SECONDS = {"sqlite": 0.1, "postgresql": 0.25}
"""How long a batch should take. PostgreSQL locks only its rows, and may be far away."""
RESERVED_SECONDS = 1.0
"""The target on PostgreSQL for rows that no request needs to lock."""
WAKING_SECONDS = 0.01
"""How late a waiting request's next try may be on a busy machine."""
WRITERS = 2
"""One prepares its rows while the other waits for PostgreSQL."""

_Row = TypeVar("_Row")
_Result = TypeVar("_Result")


@contextmanager
def short_transaction() -> Iterator[None]:
    """Run one of a series of transactions.

    SQLite has one write lock and no queue for it, so a writer that began again at once would keep
    it for the whole series. The pause lets waiting requests take it.
    """
    with transaction.atomic():
        started = time.monotonic()
        if connection.vendor == "postgresql":
            # A plan that was cached while a table was small, also that of a foreign key's check,
            # would read the whole table for each row.
            with connection.cursor() as cursor:
                cursor.execute("DISCARD PLANS")
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(_retry_interval(time.monotonic() - started) + WAKING_SECONDS)


def split_by_weight(
    rows: Iterable[_Row], weight: Callable[[_Row], float], size: Callable[[], float] = lambda: CHUNK
) -> Iterator[list[_Row]]:
    """Yield lists of about `size()` rows. A large row counts as `weight` rows."""
    batch, total = [], 0.0
    for row in rows:
        batch.append(row)
        if (total := total + max(1, weight(row))) >= size():
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def in_short_transactions(rows: Iterable[_Row], write: Callable[[list[_Row]], object]) -> None:
    """Call `write` on batches of `rows`, like `write_batches`, and discard the results."""
    deque(write_batches(rows, write), maxlen=0)


def write_batches(
    rows: Iterable[_Row],
    write: Callable[[list[_Row]], _Result],
    *,
    weight: Callable[[_Row], float] | None = None,
    reserved: bool = False,
) -> Iterator[_Result]:
    """Call `write` on batches of `rows`, each in a short transaction, and yield its results.

    `weight` says how many usual rows a large one counts as. `reserved` says that the rows
    are leaving the queue, and that batches share none. PostgreSQL then gets several longer ones.
    """
    in_threads = reserved and connection.vendor == "postgresql" and not connection.in_atomic_block
    seconds = RESERVED_SECONDS if in_threads else TARGET_SECONDS[connection.vendor]
    # If the rows' weights are known, a slow batch means a slow database, and a smaller one would
    # be no quicker. Otherwise a single row may be the cause.
    min_size, size = FIRST_BATCH if weight else 1, float(FIRST_BATCH)

    def write_timed(batch: list[_Row]) -> _Result:
        nonlocal size
        planned = size
        with short_transaction():
            started = time.monotonic()
            result = write(batch)
            elapsed = max(time.monotonic() - started, 1e-6)
        size = max(min_size, min(MAX_BATCH, planned * min(4, seconds / elapsed)))
        return result

    batches = split_by_weight(rows, weight or (lambda _: 1), lambda: min(size, MAX_BATCH))
    return _map_in_threads(write_timed, batches) if in_threads else map(write_timed, batches)


def _retry_interval(waited: float) -> float:
    """Return how long SQLite sleeps between tries for a lock, after waiting this many seconds."""
    return 0.025 if waited < 0.128 else 0.05 if waited < 0.228 else 0.1


def _map_in_threads(write: Callable[[_Row], _Result], batches: Iterable[_Row]) -> Iterator[_Result]:
    """Yield `write(batch)` for each batch in order, with a connection for each thread."""
    opened: list[BaseDatabaseWrapper] = []

    def share_connection() -> None:
        opened.append(db := database())
        db.inc_thread_sharing()  # So that this thread can close it.

    try:
        with ThreadPoolExecutor(WRITERS, initializer=share_connection) as pool:
            running: deque[Future[_Result]] = deque()
            for batch in batches:
                running.append(pool.submit(write, batch))
                if len(running) > WRITERS:
                    yield running.popleft().result()
            yield from (future.result() for future in running)
    finally:
        for db in opened:
            db.close()
