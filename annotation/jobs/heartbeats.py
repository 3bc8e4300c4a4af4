"""A background thread that shows that a job or a worker is still alive."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, connection

logger = logging.getLogger(__name__)


@contextmanager
def send_heartbeats(write: Callable[[], object]) -> Iterator[None]:
    """Call `write` at regular intervals from another thread, until the block ends."""
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(settings.JOB_HEARTBEAT.total_seconds()):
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
