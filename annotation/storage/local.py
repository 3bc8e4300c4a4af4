"""File storage in a local folder, and the error that every storage backend raises."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from annotation.storage.partial_files import partial_file, remove_abandoned


class StoreUnavailableError(OSError):
    """File storage is full or unreachable. A job is retried later, and a request gets 503."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"The file store is full or cannot be reached: {cause}")
        self.cause = str(cause)


class AtomicFileStorage(FileSystemStorage):
    """A local folder that behaves like S3: saving overwrites a file atomically."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        path = Path(self.path(name))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # All partial files are in the top folder, where abandoned ones are quick to find.
            with partial_file(Path(self.location)) as partial:
                partial.writelines(content.chunks())
                partial.flush()
                os.fsync(partial.fileno())
                Path(partial.name).replace(path)
        except OSError as error:
            raise StoreUnavailableError(error) from error
        return name

    @contextmanager
    def saving_in_bulk(self) -> Iterator[Callable[[str, "File[Any]"], None]]:
        """Yield a faster `save`, for files that nothing refers to until the block has ended.

        It writes each in place, and flushes the disk once, at the end.
        """

        def save(name: str, content: "File[Any]") -> None:
            path = Path(self.path(name))
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with open(path, "wb", opener=_open_privately) as file:
                    shutil.copyfileobj(content, file)
            except OSError as error:
                raise StoreUnavailableError(error) from error

        yield save
        os.sync()


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def remove_abandoned_files() -> None:
    """Delete the partial files that a killed process has left in local file storage."""
    if isinstance(default_storage, AtomicFileStorage):
        remove_abandoned(Path(default_storage.location))
