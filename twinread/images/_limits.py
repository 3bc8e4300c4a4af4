"""Limits on the size of an image, and on how many pixels are decoded at one time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from twinread.errors import InputError, Message

MAX_BYTES = 100_000_000
MAX_PIXELS = 200_000_000
MAX_PAGES = 1000
MAX_UNUSED_ROWS = 100_000
"""The limit on manifest rows in a folder or zip that match no image, or repeat one."""


def check_file_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(Message("The file is larger than %(most)s MB.", most=MAX_BYTES // 10**6))


def too_many_pixels_error() -> InputError:
    return InputError(
        Message("The image has more than %(most)s megapixels.", most=MAX_PIXELS // 10**6)
    )


class PixelBudget:
    """Lets threads decode many small images in parallel, but a huge one only alone."""

    def __init__(self, pixels: int) -> None:
        self._free = pixels
        self._freed = threading.Condition()
        self._next_in_line = threading.Lock()

    @contextmanager
    def hold(self, pixels: int) -> Iterator[None]:
        # Waiting inside the lock keeps small images from overtaking a huge one for ever.
        with self._next_in_line, self._freed:
            self._freed.wait_for(lambda: self._free >= pixels)
            self._free -= pixels
        try:
            yield
        finally:
            with self._freed:
                self._free += pixels
                self._freed.notify()
