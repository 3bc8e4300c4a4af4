"""Parallel transfers to and from file storage."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

THREADS = 8

OnProgress = Callable[[int, int], None]
"""A progress callback: takes the number of files done, and the total."""
_File = TypeVar("_File")
_Result = TypeVar("_Result")


def transfer_in_parallel(
    transfer: Callable[[_File], _Result], files: Sequence[_File], on_progress: OnProgress
) -> Iterator[_Result]:
    """Run `transfer` on each file in a thread pool, and yield the results in order."""
    with ThreadPoolExecutor(THREADS) as pool:
        for start in range(0, len(files), THREADS):
            on_progress(start, len(files))
            yield from pool.map(transfer, files[start : start + THREADS])
