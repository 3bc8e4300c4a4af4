"""One worker's calls to a model, for a step of a run that several workers may share."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

from django.db import transaction

from annotation import jobs
from evaluation.claims import Claims
from evaluation.models import Call
from evaluation.steps import Step
from inference.runner import ModelRunner
from twinread.backends import Backend, ModelUnavailableError, Picture, Reply, open_backend
from twinread.errors import InputError
from twinread.strategies import Case, IncompleteError, ask

CHECK_SECONDS = 0.5
DECODER_THREADS = 4


def run_step(step: Step, check: Callable[[], None]) -> None:
    """Call the model until no call waits at any worker, or until `check` raises an exception."""
    if not step.rows.filter(state=Call.State.WAITING).exists():
        return
    with open_backend(step.model.settings) as backend:
        claims, decoders = Claims(step, backend.device), ThreadPoolExecutor(DECODER_THREADS)
        try:
            _StepRunner(backend, step, claims, decoders, check).run()
        finally:
            decoders.shutdown(wait=False, cancel_futures=True)
            claims.release()


class _Task(NamedTuple):
    case: Case
    picture: Future[Picture] | None


class _StepRunner(ModelRunner[_Task, Reply | InputError]):
    calls_per_thread = 2  # With a second call ready, the model never waits for an image.
    grace_seconds = 30  # Claims last longer than this.

    def __init__(
        self,
        backend: Backend,
        step: Step,
        claims: Claims,
        decoders: Executor,
        check: Callable[[], None],
    ) -> None:
        super().__init__(backend)
        self._step, self._claims, self._check = step, claims, check
        self._checked_at, self._renewed_at = 0.0, time.monotonic()
        # One cache entry is enough, because an image's cases are consecutive.
        self._decode = lru_cache(maxsize=1)(lambda path: decoders.submit(self.read_picture, path))

    def check(self) -> None:
        if (now := time.monotonic()) - self._checked_at >= CHECK_SECONDS:
            self._checked_at = now
            self._check()
        if now - self._renewed_at >= jobs.HEARTBEAT.total_seconds():
            self._renewed_at = now
            self._claims.renew()

    def next_tasks(self, limit: int, in_progress: list[_Task]) -> Iterator[_Task]:
        images = self._step.images
        for case in self._claims.take(limit, [task.case for task in in_progress]):
            yield _Task(case, self._decode(images[case.item_id].path) if case.needs_image else None)

    def call(self, task: _Task) -> Reply | InputError:
        try:
            return ask(self.backend, task.case, task.picture.result() if task.picture else None)
        except ModelUnavailableError:
            raise
        except InputError as error:
            return error

    def save(self, task: _Task, result: Reply | InputError) -> str | None:
        if isinstance(result, Reply):
            answer = self._step.parse(task.case, result.raw)
            self._claims.save_reply(task.case, result, answer)
            return None
        cause = result.problems[0].cause
        if not isinstance(result, IncompleteError):
            self._claims.save_failure(task.case, cause)
            return cause
        self._claims.save_failure(task.case, cause, result.reply)
        # The server works, so a run that accepts missing replies goes on however many there are.
        return None if self._step.run.accepts_missing else cause

    def save_all(self, calls: Mapping[Future[Reply | InputError | None], _Task]) -> None:
        with transaction.atomic():
            super().save_all(calls)

    def is_finished(self) -> bool:
        return not self._step.rows.filter(state=Call.State.WAITING).exists()
