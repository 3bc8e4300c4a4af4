"""The Celery app. Its messages only wake workers; `annotation.jobs` holds the truth."""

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


def forget_delivered_messages(**_: object) -> None:
    """kombu's SQL transport hides a delivered message but never deletes it."""
    if settings.CELERY_BROKER_URL.startswith("sqla+"):
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")


def keep_logging(**_: object) -> None:
    """While this signal has a receiver, Celery leaves Django's logging as it is."""


task_postrun.connect(forget_delivered_messages)
setup_logging.connect(keep_logging)
