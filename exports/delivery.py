"""Writing a frozen release or its public copy in a format, as a zip, a folder or one file."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage

from annotation.models import Image
from exports.models import Publication, Release
from twinread.converters import format_named
from twinread.errors import InputError, Message, Problem
from twinread.formats.release import Files, FrozenRelease, pieces_of, zip_stream

DEFAULT = "twinread"


def opened(release: Release | Publication) -> FrozenRelease:
    def open_file(name: str, sha256: str) -> IO[bytes]:
        if name.startswith("images/"):  # An image's hash is its address.
            return default_storage.open(
                Image(sha256=sha256, extension=name.rpartition(".")[2]).path
            )
        return default_storage.open(f"{release.folder}/{name}")

    return FrozenRelease(release.checksum, open_file)


def file_name(release: Release | Publication, format_name: str = DEFAULT) -> str:
    """Return the name of a download. The command's default folder is this without “.zip”."""
    format_ = format_named(format_name)
    plain = format_.name == DEFAULT or format_.suffix != ".zip"
    return f"{release}{'' if plain else f'-{format_.name}'}{format_.suffix}"


def as_zip(release: Release | Publication, format_name: str = DEFAULT) -> Iterator[bytes]:
    return zip_stream(_files(release, format_name))


def as_download(release: Release | Publication, format_name: str = DEFAULT) -> Iterator[bytes]:
    """Return the bytes of a download, which is a zip unless the format is a single file."""
    if format_named(format_name).suffix == ".zip":
        return as_zip(release, format_name)
    [(_, content)] = _files(release, format_name)
    return iter(pieces_of(content))


def write_release(release: Release, target: Path, format_name: str = DEFAULT) -> None:
    """Write to a file if `target` has a file's suffix, else to a folder with no other files."""
    release.require_not_withdrawn()
    if target.suffix.lower() == ".zip":
        _write(target, as_zip(release, format_name))
    elif target.suffix.lower() == format_named(format_name).suffix:
        _write(target, as_download(release, format_name))
    else:
        files = _files(release, format_name)
        if target.exists() and not _may_write_to(target, _files(release, format_name)):
            raise InputError(Problem(str(target), Message("This folder holds other files.")))
        for name, content in files:
            _write(target / name, pieces_of(content))


def _files(release: Release | Publication, format_name: str) -> Files:
    return format_named(format_name).files(opened(release))


def _may_write_to(folder: Path, files: Files) -> bool:
    """Return whether a folder is empty or holds this same export, judging by its first file."""
    name, content = next(iter(files))
    if not (folder / name).is_file():
        unfinished = _unfinished(folder / name)  # A killed command may have left only this.
        return all(path == unfinished or path in unfinished.parents for path in folder.rglob("*"))
    wanted = hashlib.sha256()
    for piece in pieces_of(content):
        wanted.update(piece)
    with (folder / name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest() == wanted.digest()


def _unfinished(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a file atomically."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = _unfinished(path)
    try:
        with unfinished.open("wb") as file:
            file.writelines(pieces)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
