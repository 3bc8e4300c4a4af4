"""File storage in a local folder, and the error that every storage backend raises."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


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
            with NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as partial:
                try:
                    partial.writelines(content.chunks())
                    partial.flush()
                    os.fsync(partial.fileno())
                    Path(partial.name).replace(path)
                finally:
                    Path(partial.name).unlink(missing_ok=True)
        except OSError as error:
            raise StoreUnavailableError(error) from error
        return name
