"""Opening a zip that somebody else made."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twinread.errors import InputError, Message

MAX_LISTING_BYTES = 100_000_000


class _Reader(io.BufferedReader):
    """zipfile reads its whole list of files in one go, and then builds an object for each."""

    is_listing = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_listing and (size or 0) > MAX_LISTING_BYTES:
            raise InputError(
                Message(
                    "The zip’s list of files is larger than %(most)s MB. Make several zips.",
                    most=MAX_LISTING_BYTES // 10**6,
                )
            )
        return super().read(size)


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """As `zipfile.ZipFile(path)`, but raises InputError before it would list millions of files."""
    with _Reader(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
        file.is_listing = False
        yield archive
