"""File storage in a local folder, and the error that every storage backend raises."""

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.base import ContentFile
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
        self._replace(name, content.chunks())
        self.sync_folders([name])
        return name

    def write(self, name: str, content: bytes) -> None:
        """Write a new file in place, or replace an existing one atomically.

        A new file is incomplete for a moment, so no row may refer to it yet.
        A power cut can lose the file until `sync_folders` has run.
        """
        path = Path(self.location, name)
        with _translate_errors():
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
            try:
                descriptor = _open_privately(str(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL)
            except FileExistsError:
                self._replace(name, [content])
                return
            try:
                with os.fdopen(descriptor, "wb") as file:
                    _write_to_disk(file, [content])
            except OSError:
                path.unlink(missing_ok=True)
                raise

    def _replace(self, name: str, chunks: Iterable[bytes]) -> None:
        path = Path(self.path(name))
        with _translate_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            # All partial files are in the top folder, where abandoned ones are quick to find.
            with partial_file(Path(self.location)) as partial:
                _write_to_disk(partial, chunks)
                Path(partial.name).replace(path)

    def sync_folders(self, names: Iterable[str]) -> None:
        """Flush the folders that lead to these files, which hold the files' names."""
        with _translate_errors():
            for folder in {folder for name in names for folder in Path(name).parents}:
                descriptor = os.open(Path(self.location, folder), os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                except OSError as error:
                    if error.errno != errno.EINVAL:  # Some network file systems cannot.
                        raise
                finally:
                    os.close(descriptor)

    @contextmanager
    def saving_in_bulk(self) -> Iterator[Callable[[str, "File[Any]"], None]]:
        """Yield a faster `save`, for files that nothing refers to until the block has ended.

        It writes each in place, and flushes the disk once, at the end.
        """

        def save(name: str, content: "File[Any]") -> None:
            path = Path(self.path(name))
            with _translate_errors():
                path.parent.mkdir(parents=True, exist_ok=True)
                with open(path, "wb", opener=_open_privately) as file:
                    shutil.copyfileobj(content, file)

        yield save
        os.sync()


def write_file(name: str, content: bytes) -> None:
    """Save one of many files. Pass their names to `sync_files` before any row refers to them."""
    if isinstance(default_storage, AtomicFileStorage):
        default_storage.write(name, content)
    else:
        default_storage.save(name, ContentFile(content))


def sync_files(names: Iterable[str]) -> None:
    """Make sure that files from `write_file` survive a power cut."""
    if isinstance(default_storage, AtomicFileStorage):
        default_storage.sync_folders(names)


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreUnavailableError(error) from error


def _write_to_disk(file: IO[bytes], chunks: Iterable[bytes]) -> None:
    file.writelines(chunks)
    file.flush()
    os.fsync(file.fileno())


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def remove_abandoned_files() -> None:
    """Delete the partial files that a killed process has left in local file storage."""
    if isinstance(default_storage, AtomicFileStorage):
        remove_abandoned(Path(default_storage.location))
