"""Keeping values in a temporary file, so that memory does not grow with a file's shapes."""

import os
import pickle
import weakref
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

_T = TypeVar("_T")

_IN_MEMORY_BYTES = 16_000_000


class Spool(Generic[_T]):
    """Stores copies of values under whole numbers. Its file is deleted with it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._end, self._is_at_end = 0, True

    def put(self, value: _T) -> int:
        if not self._is_at_end:
            self._file.seek(0, os.SEEK_END)
        content, key = pickle.dumps(value, pickle.HIGHEST_PROTOCOL), self._end
        self._end += self._file.write(len(content).to_bytes(8) + content)
        self._is_at_end = True
        return key

    def get(self, key: int) -> _T:
        self._file.seek(key)
        self._is_at_end = False
        content = self._file.read(int.from_bytes(self._file.read(8)))
        value: _T = pickle.loads(content)  # Only `put` writes to this file.
        return value
