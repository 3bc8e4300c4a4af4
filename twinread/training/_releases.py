"""Loading a release with its images, and checking whether two releases share any."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from zipfile import is_zipfile

from PIL import Image
from pydantic import BaseModel, ValidationError

from twinread.errors import InputError, Problem
from twinread.formats._zip_reading import Member, ZipReader
from twinread.formats.benchmark import read_benchmark, read_contents
from twinread.formats.release import BENCHMARK
from twinread.images import prepare
from twinread.images._limits import MAX_BYTES
from twinread.kinds.scorers import Item

TRAINING_SPLIT = "train"
_KEY = re.compile("[0-9a-f]{16}")
"""An id assigned by a project: the start of the stored image's hash, even if that is withheld."""


class _Synthesis(BaseModel):
    prior: str | None = None
    source_sha256: str | None = None


class _Row(BaseModel):
    id: str | int
    image: str | None = None
    sha256: str | None = None
    synthesis: _Synthesis | None = None


class _Rows(BaseModel):
    items: list[_Row]


@dataclass(frozen=True)
class Photo:
    """An item whose image can be read, unless it is withheld."""

    item: Item
    file: Path | Member | None
    prior: str
    sha256: str
    hashes: frozenset[str]
    """Shortened hashes of its file, its stored form, its pixels, and the photo it was made from."""

    def content(self) -> bytes:
        assert self.file
        return _read(self.file)


class Release:
    """A release to train or test on: a folder, a zip, or a benchmark.json beside its images."""

    def __init__(self, path: Path, *, for_training: bool) -> None:
        """If the release has splits, take `train` for training, and all the others for testing."""
        self.path, self.benchmark = path, read_benchmark(path)
        items = self.benchmark.items
        if not any(item.split for item in items):
            return
        if for_training:
            with _errors_at(path.name):
                self.benchmark = self.benchmark.limited_to(TRAINING_SPLIT)
        else:
            others = [item for item in items if item.split != TRAINING_SPLIT]
            self.benchmark = replace(self.benchmark, items=others)

    @cached_property
    def photos(self) -> list[Photo]:
        """Return the photos. Each is decoded now, so that a bad one stops training at the start."""
        find_file = self._file_finder()
        with _errors_at(f"{self.path.name}/{BENCHMARK}"):
            rows = {str(r.id): r for r in _Rows.model_validate(read_contents(self.path)).items}

        def photo(item: Item) -> Photo:
            with _errors_at(f"{self.path.name}, item {item.id}"):
                return _photo(item, rows[item.id], find_file)

        with ThreadPoolExecutor() as pool:
            return list(pool.map(photo, self.benchmark.items))

    def _file_finder(self) -> Callable[[str], Path | Member | None]:
        """Return a function that finds a file by its path from benchmark.json."""
        if self.path.is_dir() or not is_zipfile(self.path):
            folder = self.path if self.path.is_dir() else self.path.parent
            return lambda name: folder / name if (folder / name).is_file() else None
        archive = ZipReader(self.path)  # It stays open for as long as a photo refers to it.
        prefix = archive.find(BENCHMARK)[0].name.removesuffix(BENCHMARK)
        members = {member.name: member for member in archive.members()}
        return lambda name: members.get(prefix + name)


def require_no_overlap(training: Release, tests: Sequence[Release]) -> None:
    """Raise an InputError that names each training image which is also in a test release."""
    problems = []
    for test in tests:
        known = {hash_: photo.item.id for photo in test.photos for hash_ in photo.hashes}
        known |= {hidden: hidden for hidden in test.benchmark.unscored_ids}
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


def _photo(item: Item, row: _Row, find_file: Callable[[str], Path | Member | None]) -> Photo:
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
    if not (file := find_file(str(name))):
        raise InputError(f"Its image, {row.image}, is missing.")
    stored = prepare(content := _read(file))
    with Image.open(BytesIO(stored.content)) as image:
        pixels = repr(image.size).encode() + image.convert("RGB").tobytes()
    hashes |= {stored.sha256, *(hashlib.sha256(data).hexdigest() for data in (content, pixels))}
    return Photo(item, file, prior, stored.sha256, frozenset(h[:16] for h in hashes))


def _read(file: Path | Member) -> bytes:
    max_bytes = MAX_BYTES + 1  # Enough for `prepare` to refuse it.
    if isinstance(file, Member):
        return file.read(max_bytes)
    try:
        with file.open("rb") as opened:
            return opened.read(max_bytes)
    except OSError as error:
        raise InputError(f"{file.name} cannot be read: {error}") from error


@contextmanager
def _errors_at(where: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError.from_validation(error).at(where) from None
    except InputError as error:
        raise error.at(where) from None
