"""One worker's calls to a model.

Threads only read images and talk to the model. Each reply is saved as it arrives, so a killed
worker loses no more than the calls that were under way.
"""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import lru_cache
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.db import transaction

from annotation import jobs
from evaluation.claims import Claims
from evaluation.models import Call
from evaluation.steps import Step
from questions.drafts import MAX_FAILED_CALLS_IN_A_ROW
from twinread.backends import Backend, ModelUnavailableError, Picture, Reply, open_backend
from twinread.errors import InputError, Message
from twinread.strategies import Case, ask

CHECK_SECONDS = 0.5
GRACE_SECONDS = 30
"""How long a stopped run waits for the replies that it has asked for. Its claims outlast this."""
DECODERS = 4


def work_through(step: Step, check: Callable[[], None]) -> None:
    """Return once no call waits, here or at another worker. `check` raises to stop it sooner."""
    if step.rows.filter(state=Call.State.WAITING).exists():
        with open_backend(step.model.settings) as backend:
            _Worker(step, backend).work(check)


class _Outcome(NamedTuple):
    reply: Reply | None = None
    failure: str = ""


class _Worker:
    def __init__(self, step: Step, backend: Backend) -> None:
        self.step, self.backend, self.claims = step, backend, Claims(step)
        self.callers = ThreadPoolExecutor(backend.threads)
        self.decoders = ThreadPoolExecutor(DECODERS)
        self.calls: dict[Future[_Outcome], Case] = {}
        self.stopping = threading.Event()
        self.reason: BaseException | None = None
        self.failed_in_a_row = 0
        self.picture = lru_cache(maxsize=1)(self._picture)  # An image's cases come together.

    def work(self, check: Callable[[], None]) -> None:
        try:
            self._keep_asking(check)
        finally:
            self.stopping.set()
            try:
                self._save(wait(self.calls, GRACE_SECONDS).done)
            finally:
                self.claims.release()
                for pool in (self.callers, self.decoders):
                    pool.shutdown(wait=False, cancel_futures=True)

    def _keep_asking(self, check: Callable[[], None]) -> None:
        checked, renewed = 0.0, time.monotonic()
        while self.reason is None:
            if (now := time.monotonic()) - checked >= CHECK_SECONDS:
                checked = now
                check()
            if now - renewed >= jobs.HEARTBEAT.total_seconds():
                renewed = now
                self.claims.renew()
            self._top_up()
            if self.calls:
                self._save(wait(self.calls, CHECK_SECONDS, FIRST_COMPLETED).done)
            elif self.step.rows.filter(state=Call.State.WAITING).exists():
                time.sleep(CHECK_SECONDS)
            else:
                return
        raise self.reason

    def _top_up(self) -> None:
        """Keep a second call ready for each thread, so that the model never waits for us."""
        if room := 2 * self.backend.threads - len(self.calls):
            for case in self.claims.take(room, list(self.calls.values())):
                picture = self.picture(case.item_id) if case.needs_image else None
                self.calls[self.callers.submit(self._ask, case, picture)] = case

    def _picture(self, item_id: str) -> Future[Picture]:
        def read() -> Picture:
            with default_storage.open(self.step.images[item_id].path) as file:
                return Picture.of(file.read(), self.backend.settings)

        return self.decoders.submit(read)

    def _ask(self, case: Case, picture: Future[Picture] | None) -> _Outcome:
        try:
            image = picture.result() if picture else None
            return _Outcome(None if self.stopping.is_set() else ask(self.backend, case, image))
        except ModelUnavailableError:
            self.stopping.set()
            raise
        except InputError as error:
            return _Outcome(failure=error.problems[0].cause)

    def _save(self, calls: Iterable[Future[_Outcome]]) -> None:
        if not (ended := [(call, self.calls.pop(call)) for call in calls]):
            return
        with transaction.atomic():
            for call, case in ended:
                if error := call.exception():
                    self.reason = self.reason or error
                elif reply := call.result().reply:
                    self.claims.save_reply(case, reply, self.step.parse(case, reply.raw))
                    self.failed_in_a_row = 0
                elif cause := call.result().failure:
                    self.claims.save_failure(case, cause)
                    self._count_failure(cause)

    def _count_failure(self, cause: str) -> None:
        self.failed_in_a_row += 1
        if self.failed_in_a_row == MAX_FAILED_CALLS_IN_A_ROW:
            self.reason = self.reason or InputError(
                Message(
                    "%(count)s calls in a row have failed. The last: %(cause)s",
                    count=self.failed_in_a_row,
                    cause=cause,
                )
            )
