"""The Celery app. Its messages only wake workers; the state of a job is in the database."""

import os
import sqlite3
from contextlib import closing

from celery import Celery
from celery.signals import setup_logging, task_postrun
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "twinread_site.settings")

app = Celery("twinread")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["annotation"])
app.set_default()


def delete_delivered_messages(**_: object) -> None:
    """Delete delivered messages, which kombu's SQL transport only hides."""
    if settings.CELERY_BROKER_URL.startswith("sqla+"):
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")


def keep_logging(**_: object) -> None:
    """Do nothing. A receiver of `setup_logging` stops Celery from changing Django's logging."""


task_postrun.connect(delete_delivered_messages)
setup_logging.connect(keep_logging)
