"""Hidden files that are renamed once complete, and removing those that a killed process left."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

PREFIX = ".twinread-partial-"


@contextmanager
def partial_file(folder: Path) -> Iterator[IO[bytes]]:
    """Yield a new private file, which is deleted afterwards unless it has been renamed.

    It is locked meanwhile. The system releases the lock when the process ends, however it ends.
    """
    while True:
        with NamedTemporaryFile(dir=folder, prefix=PREFIX, delete=False) as file:
            try:
                with suppress(OSError):  # Where locks are unsupported, nothing is removed either.
                    fcntl.flock(file, fcntl.LOCK_EX)
                if os.path.lexists(file.name):  # It may have been removed before it was locked.
                    yield file
                    return
            finally:
                Path(file.name).unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Delete the partial files in a folder that no process is writing."""
    for path in folder.glob(f"{PREFIX}*"):
        with suppress(OSError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()
