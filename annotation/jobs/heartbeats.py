"""A background thread that shows that a job or a worker is still alive."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.db import Error, connection

logger = logging.getLogger(__name__)

# A process that is forked in the middle of a write would inherit SQLite's locks, and hang.
_writing = threading.Lock()
os.register_at_fork(
    before=_writing.acquire, after_in_parent=_writing.release, after_in_child=_writing.release
)


@contextmanager
def send_heartbeats(write: Callable[[], object], *, forks: bool = False) -> Iterator[None]:
    """Call `write` at regular intervals from another thread, until the block ends.

    With `forks`, the block may fork, and each fork waits for a write that is in progress.
    """
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(settings.JOB_HEARTBEAT.total_seconds()):
            with _writing if forks else nullcontext():
                try:
                    write()
                except Error as error:  # On SQLite, a job may hold the write lock.
                    logger.info("A heartbeat could not be written: %s", error)
                finally:
                    connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
