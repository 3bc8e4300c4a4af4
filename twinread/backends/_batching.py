"""Collecting calls from many threads into batches, for a model that runs one batch at a time."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from PIL import Image

from twinread.backends._base import CallFailedError, ModelError, Reply
from twinread.errors import Message

BATCH_WAIT_SECONDS = 0.05
"""How long an idle model waits for a batch to fill."""


@dataclass(frozen=True, eq=False)
class Call:
    prompt: str
    image: Image.Image | None
    reply: Future[Reply] = field(default_factory=Future)

    @property
    def size(self) -> float:
        """Estimate the number of tokens. A batch is padded to its longest call."""
        pixels = self.image.width * self.image.height if self.image else 0
        return pixels / 28**2 + len(self.prompt.encode()) / 4


Generate = Callable[[Sequence[Call]], Sequence[Reply | ModelError]]
"""Raises MemoryError if the batch is too large, and CallFailedError if one of its calls fails."""


class Batcher:
    def __init__(self, generate: Generate, max_size: int) -> None:
        self._generate, self._max_size = generate, max_size
        self._waiting: list[Call] = []
        self._arrived = threading.Condition()
        # Always the same thread, as torch starts a pool of its own for each thread that calls it.
        self._worker = ThreadPoolExecutor(1)

    def ask(self, call: Call) -> Reply:
        with self._arrived:
            self._worker.submit(self._work)
            self._waiting.append(call)
            self._arrived.notify()
        return call.reply.result()

    def close(self) -> None:
        """Stop the worker and cancel the waiting calls."""
        with self._arrived:
            self._worker.shutdown(wait=False)
            while self._waiting:
                self._waiting.pop().reply.cancel()

    def _work(self) -> None:
        if batch := self._take_batch():
            try:
                self._run_batch(batch)
            except BaseException as error:  # noqa: BLE001  It is raised again in each caller.
                for call in batch:
                    if not call.reply.done():
                        call.reply.set_exception(error)

    def _take_batch(self) -> list[Call]:
        """Take the oldest call, so that none starves, and those nearest to it in size."""
        with self._arrived:
            self._arrived.wait_for(
                lambda: not 0 < len(self._waiting) < self._max_size, BATCH_WAIT_SECONDS
            )
            if not self._waiting:
                return []
            oldest = self._waiting[0]
            # Not every processor takes calls with and without an image together.
            compatible = [c for c in self._waiting if (c.image is None) == (oldest.image is None)]
            batch = sorted(compatible, key=lambda call: abs(call.size - oldest.size))[
                : self._max_size
            ]
            self._waiting = [call for call in self._waiting if call not in batch]
            return batch

    def _run_batch(self, batch: Sequence[Call]) -> None:
        if outcomes := len(batch) <= self._max_size and self._try_batch(batch):
            for call, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Reply):
                    call.reply.set_result(outcome)
                else:
                    call.reply.set_exception(outcome)
        else:
            self._run_batch(batch[: len(batch) // 2])
            self._run_batch(batch[len(batch) // 2 :])

    def _try_batch(self, batch: Sequence[Call]) -> Sequence[Reply | ModelError]:
        """Return the outcomes, or [] if the batch must be halved.

        No caught error is raised again, because its traceback would keep tensors in memory.
        """
        try:
            return self._generate(batch)
        except MemoryError:
            cause = Message("The model ran out of memory. Lower its longest side or its tokens.")
            if len(batch) > 1:
                self._max_size = (len(batch) + 1) // 2
        except CallFailedError as error:
            cause = error.cause
        return [CallFailedError(cause)] if len(batch) == 1 else []
