from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

THREADS = 8

Show = Callable[[int, int], None]
"""Takes how many files are done, and how many there are."""
_Given = TypeVar("_Given")
_Result = TypeVar("_Result")


def side_by_side(
    transfer: Callable[[_Given], _Result], files: Sequence[_Given], show: Show
) -> Iterator[_Result]:
    """In order, and a few at a time, since most of a transfer is waiting for the store."""
    with ThreadPoolExecutor(THREADS) as pool:
        for start in range(0, len(files), THREADS):
            show(start, len(files))
            yield from pool.map(transfer, files[start : start + THREADS])
