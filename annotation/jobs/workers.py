"""Which workers are alive, and whether the broker and the file store can be reached."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from celery import current_app
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from annotation.jobs import PROCESS, SILENCE
from annotation.jobs.heartbeats import send_heartbeats
from annotation.models import Worker
from annotation.storage.local import StoreUnavailableError

LISTED_FOR = timedelta(days=1)


@contextmanager
def on_duty(queue: str, processes: int) -> Iterator[None]:
    """List this process as a worker. One that is killed stays listed, as silent, for a day."""
    Worker.objects.filter(heartbeat_at__lt=timezone.now() - LISTED_FOR).delete()
    started_at = timezone.now()

    def save_heartbeat() -> None:
        Worker(PROCESS, queue, processes, started_at, timezone.now()).save()

    save_heartbeat()
    connection.close()  # The worker forks, and a connection must not be shared.
    try:
        with send_heartbeats(save_heartbeat, forks=True):
            yield
    finally:
        with suppress(DatabaseError):
            Worker.objects.filter(name=PROCESS).delete()


def alive() -> QuerySet[Worker]:
    return Worker.objects.filter(heartbeat_at__gte=timezone.now() - SILENCE)


def any_on_this_machine() -> bool:
    return alive().filter(name__startswith=f"{socket.gethostname()}:").exists()


def broker_answers() -> bool:
    with suppress(BrokerError), current_app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return True
    return False


def store_answers() -> bool:
    with suppress(StoreUnavailableError):
        default_storage.exists("images")
        return True
    return False
