"""Writing many rows without making annotators wait."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, transaction

from annotation.db.chunks import CHUNK

MIN_PAUSE, MAX_PAUSE = 0.03, 0.11
"""In seconds. A request retries SQLite's write lock every 25 ms at first, and later every 100."""
TARGET_SECONDS = 0.15
WRITERS = 2
"""One prepares its rows while the other waits for PostgreSQL."""

_Batch = TypeVar("_Batch")
_Image = TypeVar("_Image")
_Key = TypeVar("_Key")
_Result = TypeVar("_Result")


@contextmanager
def short_transaction() -> Iterator[None]:
    """Run one of a series of transactions.

    SQLite has one write lock and no queue for it, so a writer that began again at once would keep
    it for the whole series. The pause lets waiting requests take it.
    """
    with transaction.atomic():
        started = time.monotonic()
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(max((time.monotonic() - started) / 2, MIN_PAUSE), MAX_PAUSE))


def batch_size() -> int:
    """Return how many images one transaction should write. PostgreSQL locks only their rows."""
    return 50 if connection.vendor == "sqlite" else CHUNK


def in_short_transactions(keys: list[_Key], write: Callable[[list[_Key]], object]) -> None:
    """Call `write` on batches of `keys`, each in a transaction of about `TARGET_SECONDS`.

    It is for work whose cost for each row is not known in advance.
    """
    start, size = 0, 20
    while batch := keys[start : start + size]:
        with short_transaction():
            started = time.monotonic()
            write(batch)
            elapsed = max(time.monotonic() - started, 1e-6)
        start += len(batch)
        size = max(1, min(2 * size, CHUNK, int(size * TARGET_SECONDS / elapsed)))


def batches_by_weight(
    images: Iterable[_Image], size: int, weight: Callable[[_Image], float]
) -> Iterator[list[_Image]]:
    """Yield lists of up to `size` images. One with many regions counts as `weight` images."""
    batch, total = [], 0.0
    for image in images:
        batch.append(image)
        if (total := total + max(1, weight(image))) >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def map_batches(write: Callable[[_Batch], _Result], batches: Iterable[_Batch]) -> Iterator[_Result]:
    """Yield `write(batch)` for each batch in order. PostgreSQL gets several batches at once.

    The batches must lock different rows.
    """
    if connection.vendor == "sqlite" or connection.in_atomic_block:
        yield from map(write, batches)
        return

    def write_in_thread(batch: _Batch) -> _Result:
        try:
            return write(batch)
        finally:
            connection.close()

    with ThreadPoolExecutor(WRITERS) as pool:
        running: deque[Future[_Result]] = deque()
        for batch in batches:
            running.append(pool.submit(write_in_thread, batch))
            if len(running) > WRITERS:
                yield running.popleft().result()
        yield from (future.result() for future in running)
