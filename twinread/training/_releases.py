"""Loading a release with its images, and checking whether two releases share any."""

import hashlib
import re
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

from PIL import Image
from pydantic import BaseModel, ValidationError

from twinread.errors import InputError, Problem
from twinread.formats.benchmark import read_benchmark
from twinread.formats.release import BENCHMARK
from twinread.images import prepare
from twinread.images._limits import MAX_BYTES
from twinread.kinds.scorers import Item

_KEY = re.compile("[0-9a-f]{16}")
"""An id assigned by a project: the start of the stored image's hash, even if that is withheld."""


class _Synthesis(BaseModel):
    prior: str | None = None
    source_sha256: str | None = None


class _Row(BaseModel):
    image: str | None = None
    sha256: str | None = None
    synthesis: _Synthesis | None = None


class _Rows(BaseModel):
    items: list[_Row]


@dataclass(frozen=True)
class Photo:
    """An item whose image can be read, unless it is withheld."""

    item: Item
    file: Path | zipfile.Path | None
    prior: str
    sha256: str
    hashes: frozenset[str]
    """Shortened hashes of its file, its stored form, its pixels, and the photo it was made from."""

    def content(self) -> bytes:
        assert self.file
        return _read(self.file)


class Release:
    """A release to train or test on: a folder, a zip, or a benchmark.json beside its images."""

    def __init__(self, path: Path) -> None:
        self.path, self.benchmark = path, read_benchmark(path)

    @cached_property
    def photos(self) -> list[Photo]:
        """Return the photos. Each is decoded now, so that a bad one stops training at the start."""
        index = self._index()
        with _errors_at(f"{self.path.name}/{BENCHMARK}"):
            rows = _Rows.model_validate_json(index.read_text(encoding="utf-8-sig")).items

        def photo(item: Item, row: _Row) -> Photo:
            with _errors_at(f"{self.path.name}, item {item.id}"):
                return _photo(item, row, index.parent)

        with ThreadPoolExecutor() as pool:
            return list(pool.map(photo, self.benchmark.items, rows))

    def _index(self) -> Any:
        if self.path.is_dir():
            return self.path / BENCHMARK
        if not zipfile.is_zipfile(self.path):
            return self.path
        archive = zipfile.ZipFile(self.path)
        name = next(n for n in archive.namelist() if PurePosixPath(n).name == BENCHMARK)
        return zipfile.Path(archive, name)


def require_no_overlap(training: Release, tests: Sequence[Release]) -> None:
    """Raise an InputError that names each training image which is also in a test release."""
    problems = []
    for test in tests:
        known = {hash_: photo.item.id for photo in test.photos for hash_ in photo.hashes}
        problems += [
            Problem(
                f"{training.path.name}, item {photo.item.id}",
                f"Its image, or the photo that it was made from, is also item "
                f"{known[min(shared)]} of {test.path.name}, which must not be trained on.",
            )
            for photo in training.photos
            if photo.file and (shared := photo.hashes & known.keys())
        ]
    if problems:
        raise InputError(*problems)


def _photo(item: Item, row: _Row, folder: Path | zipfile.Path) -> Photo:
    synthesis = row.synthesis or _Synthesis()
    prior = synthesis.prior or ""
    hashes = {hash_.lower() for hash_ in (row.sha256, synthesis.source_sha256) if hash_}
    if _KEY.fullmatch(item.id):
        hashes.add(item.id)
    if not row.image:
        if not row.sha256:
            raise InputError("It has neither an “image” nor the “sha256” of a withheld one.")
        return Photo(item, None, prior, row.sha256, frozenset(h[:16] for h in hashes))

    if (name := PurePosixPath(row.image)).is_absolute() or ".." in name.parts:
        raise InputError(f"Its image, {row.image}, lies outside the release.")
    if not (file := folder / str(name)).is_file():
        raise InputError(f"Its image, {row.image}, is missing.")
    stored = prepare(content := _read(file))
    with Image.open(BytesIO(stored.content)) as image:
        pixels = repr(image.size).encode() + image.convert("RGB").tobytes()
    hashes |= {stored.sha256, *(hashlib.sha256(data).hexdigest() for data in (content, pixels))}
    return Photo(item, file, prior, stored.sha256, frozenset(h[:16] for h in hashes))


def _read(file: Path | zipfile.Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(MAX_BYTES + 1)  # Enough for `prepare` to refuse.
    except Exception as error:  # Each way of compressing has errors of its own.
        raise InputError(f"{file.name} cannot be read: {error}") from error


@contextmanager
def _errors_at(where: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError.from_validation(error).at(where) from None
    except InputError as error:
        raise error.at(where) from None
