"""The loop with which a job calls a model many times.

Threads only read images and call the model. The job's own thread saves each reply as it arrives,
so a killed worker loses only the calls that were in progress.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from concurrent.futures import ALL_COMPLETED, Future
from typing import Generic, TypeVar

from django.core.files.storage import default_storage

from twinread.backends import Backend, ModelUnavailableError, Picture
from twinread.call_pool import CallPool
from twinread.errors import InputError, Message

POLL_SECONDS = 0.5
MAX_FAILED_CALLS_IN_A_ROW = 10

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


class ModelRunner(ABC, Generic[_Task, _Result]):
    """Keeps a model busy with tasks. A subclass supplies the tasks and saves the results."""

    calls_per_thread = 1
    grace_seconds = 0
    """How long a runner that is stopping waits to save the replies that it has requested."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._stopping = threading.Event()
        self._error: BaseException | None = None
        self._failed_in_a_row = 0

    @abstractmethod
    def check(self) -> None:
        """Report progress, and raise an exception to stop. It runs before every `next_tasks`."""

    @abstractmethod
    def next_tasks(self, limit: int, in_progress: list[_Task]) -> Iterable[_Task]:
        """Return up to `limit` tasks to start now."""

    @abstractmethod
    def call(self, task: _Task) -> _Result:
        """Call the model. This runs in another thread, so it must not use the database."""

    @abstractmethod
    def save(self, task: _Task, result: _Result) -> str | None:
        """Save a result. Return the cause if the call failed."""

    def is_finished(self) -> bool:
        """Return whether to end, given that no task is in progress or available here."""
        return True

    def run(self) -> None:
        """Do every task. Stop if a call raises an exception, or too many fail in a row."""
        with CallPool(self._call_unless_stopping, self.backend.threads) as pool:
            try:
                self._loop(pool)
            finally:
                self._stopping.set()
                if self.grace_seconds and (
                    calls := pool.collect(self.grace_seconds, ALL_COMPLETED)
                ):
                    self.save_all(calls)

    def save_all(self, calls: Mapping[Future[_Result | None], _Task]) -> None:
        """Save calls that finished together. An error is raised only after the rest are saved."""
        for call, task in calls.items():
            if error := call.exception():
                self._error = self._error or error
            elif (result := call.result()) is not None:
                self._count_failures(self.save(task, result))

    def read_picture(self, path: str) -> Picture:
        with default_storage.open(path) as file:
            return Picture.of(file.read(), self.backend.settings)

    def _loop(self, pool: CallPool[_Task, _Result | None]) -> None:
        while self._error is None:
            self.check()
            if room := self.calls_per_thread * self.backend.threads - len(pool.pending):
                for task in self.next_tasks(room, list(pool.pending.values())):
                    pool.submit(task)
            if not pool.pending:
                if self.is_finished():
                    return
                time.sleep(POLL_SECONDS)
            elif calls := pool.collect(POLL_SECONDS):
                self.save_all(calls)
        raise self._error

    def _call_unless_stopping(self, task: _Task) -> _Result | None:
        try:
            return None if self._stopping.is_set() else self.call(task)
        except ModelUnavailableError:
            self._stopping.set()
            raise

    def _count_failures(self, cause: str | None) -> None:
        self._failed_in_a_row = self._failed_in_a_row + 1 if cause else 0
        if self._failed_in_a_row == MAX_FAILED_CALLS_IN_A_ROW:
            self._error = self._error or InputError(
                Message(
                    "%(count)s calls in a row have failed. The last: %(cause)s",
                    count=self._failed_in_a_row,
                    cause=cause,
                )
            )
