"""Calling a model from many threads. Runs, drafting, synthesis and training all use this."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Generic, Self, TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


class CallPool(Generic[_Task, _Result]):
    """Threads that apply `call` to tasks. Use it as a context manager, from one thread.

    Leaving it cancels the calls that have not started. It does not wait for those that have,
    because a model can take minutes to reply.
    """

    def __init__(self, call: Callable[[_Task], _Result], threads: int) -> None:
        self._call, self._threads = call, threads
        self._executor = ThreadPoolExecutor(threads)
        self.pending: dict[Future[_Result], _Task] = {}
        """The submitted calls that have not been collected yet."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def submit(self, task: _Task) -> None:
        self.pending[self._executor.submit(self._call, task)] = task

    def collect(self, timeout: float, until: str = FIRST_COMPLETED) -> dict[Future[_Result], _Task]:
        """Wait up to `timeout` seconds, then remove the finished calls and return them."""
        return {call: self.pending.pop(call) for call in wait(self.pending, timeout, until).done}

    def map_in_order(self, tasks: Iterable[_Task], ahead: int = 4) -> Iterator[Future[_Result]]:
        """Yield each task's call in order, with up to `ahead` more submitted for each thread."""
        submitted = deque[Future[_Result]]()
        for task in tasks:
            submitted.append(self._executor.submit(self._call, task))
            if len(submitted) > ahead * self._threads:
                yield submitted.popleft()
        yield from submitted
