"""Saving downloads, so that a file or folder is either complete or absent."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile, is_zipfile

from twinread.client._connection import Connection
from twinread.client._errors import ClientError
from twinread.progress import progress_bar


def save_file(connection: Connection, path: str, out: Path) -> Path:
    with _scratch_beside(out) as scratch:
        with (download := scratch / "download").open("wb") as file:
            connection.download(path, file, lambda size: None)
        return download.replace(out)


def save_release(
    connection: Connection, path: str, out: Path | None, *, format_name: str, progress: bool
) -> Path:
    """Write to a file if `out` has a file's suffix, else to a folder with no other files."""
    with _scratch_beside(out or Path("release")) as scratch:
        download, unpacked = scratch / "download", scratch / "unpacked"
        with download.open("wb") as file, progress_bar("Download (MB)", shown=progress) as show:
            name = connection.download(
                path, file, lambda size: show(size // 10**6, 0), format=format_name
            )
        out = out or Path(name.removesuffix(".zip"))
        if not name.endswith(".zip"):
            if out.suffix.lower() == Path(name).suffix:
                return download.replace(out)
            raise ClientError(f"{name} is one file. Give `out` the suffix {Path(name).suffix}.")
        if not is_zipfile(download):
            raise ClientError("The download was cut short. Try again.")
        if out.suffix.lower() == ".zip":
            return download.replace(out)
        with ZipFile(download) as archive:
            archive.extractall(unpacked)
            first = archive.namelist()[0]
        if not out.exists():
            return unpacked.replace(out)
        holds_the_same = (out / first).is_file() and filecmp.cmp(
            out / first, unpacked / first, False
        )
        if not (holds_the_same or (out.is_dir() and not any(out.iterdir()))):
            raise ClientError(f"{out}: This folder holds other files.")
        return shutil.copytree(unpacked, out, dirs_exist_ok=True)


@contextmanager
def _scratch_beside(out: Path) -> Iterator[Path]:
    """Yield a temporary folder on the same file system, from which a rename is atomic."""
    (parent := out.resolve().parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".twinread-", dir=parent) as scratch:
        yield Path(scratch)
