"""Writing the `twinread/1` release format, and reading back what was written.

Memory does not grow with the number of items.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from pydantic_core import from_json

from twinread.formats._zip_writing import Files, pieces_of, read_chunks, zip_stream

__all__ = [
    "BENCHMARK",
    "CHECKSUMS",
    "DATASHEET",
    "FORMAT",
    "SCHEMA",
    "Files",
    "FrozenRelease",
    "ReleaseWriter",
    "json_bytes",
    "lists_item",
    "pieces_of",
    "zip_stream",
]

FORMAT = "twinread/1"
BENCHMARK, DATASHEET, CHECKSUMS = "benchmark.json", "README.md", "SHA256SUMS"
SCHEMA = Path(__file__).with_name("release.schema.json")
"""The JSON Schema of benchmark.json."""

_ITEMS_BEGIN = b'"items": [\n'
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)


class ReleaseWriter:
    """Writes a release's three text files. Items come first, since the rest counts them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = ExitStack()

    def __enter__(self) -> Self:
        self._lists: dict[str, IO[bytes]] = {"items": self._files.enter_context(TemporaryFile())}
        self._checksums = self._files.enter_context((self._folder / CHECKSUMS).open("wb"))
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def add(self, item: Mapping[str, Any], image_sha256: str) -> None:
        self.append("items", item)
        if item["image"]:  # One that may not be redistributed has no file.
            self._add_checksum(image_sha256, item["image"])

    def append(self, key: str, row: Mapping[str, Any]) -> None:
        """Append a row to one of the long lists at the end of benchmark.json."""
        if key not in self._lists:
            self._lists[key] = self._files.enter_context(TemporaryFile())  # noqa: SIM115
        rows = self._lists[key]
        rows.write((b",\n" if rows.tell() else b"") + json_bytes(row))

    def finish(self, facts: Mapping[str, Any], datasheet: str) -> None:
        """Write the files. Each fact and item has its own line, so that versions diff well."""
        with (self._folder / BENCHMARK).open("wb") as benchmark:
            benchmark.write(b"{\n")
            for key, value in facts.items():
                benchmark.write(b"%b: %b,\n" % (json_bytes(key), json_bytes(value)))
            for index, (key, rows) in enumerate(self._lists.items()):
                benchmark.write(b"%b%b: [\n" % (b",\n" if index else b"", json_bytes(key)))
                rows.seek(0)
                shutil.copyfileobj(rows, benchmark)
                benchmark.write(b"\n]")
            benchmark.write(b"}\n")
        (self._folder / DATASHEET).write_bytes(datasheet.encode())
        for name in (BENCHMARK, DATASHEET):
            with (self._folder / name).open("rb") as file:
                self._add_checksum(hashlib.file_digest(file, "sha256").hexdigest(), name)

    def _add_checksum(self, sha256: str, name: str) -> None:
        self._checksums.write(f"{sha256}  {name}\n".encode())


class FrozenRelease:
    """Reads what a `ReleaseWriter` wrote, verifying each file's checksum before returning it.

    `open_file` takes a file's name in the release, and the SHA-256 that the file should have.
    """

    def __init__(self, checksum: str, open_file: Callable[[str, str], IO[bytes]]) -> None:
        self.checksum, self._open_file = checksum, open_file

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Return all the fields of benchmark.json that come before the items."""
        with self._open(BENCHMARK) as file:
            lines = b"".join(takewhile(_ITEMS_BEGIN.__ne__, file))
        facts: dict[str, Any] = json.loads(lines.removesuffix(b",\n") + b"}")
        return facts

    def items(self) -> Iterator[dict[str, Any]]:
        with self._open(BENCHMARK) as file:
            for line in islice(dropwhile(_ITEMS_BEGIN.__ne__, file), 1, None):
                if not line.startswith(b"{"):
                    break
                yield from_json(line.removesuffix(b",\n"))

    def images(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Yield each image's name and content, in the order of the items."""
        for name, sha256 in self._list_files():
            if name not in (BENCHMARK, DATASHEET):
                yield name, self.read(name, sha256)

    def image_hashes(self) -> Iterator[str]:
        """Yield each image's SHA-256, in the order of the items."""
        return (hash_ for name, hash_ in self._list_files() if name not in (BENCHMARK, DATASHEET))

    def files(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        yield CHECKSUMS, self.read(CHECKSUMS)
        yield from ((name, self.read(name, sha256)) for name, sha256 in self._list_files())

    def read(self, name: str, sha256: str = "") -> Iterator[bytes]:
        """Yield a file in chunks. For an image, `sha256` is required."""
        with self._open(name, sha256) as file:
            yield from read_chunks(file)

    def _list_files(self) -> Iterator[tuple[str, str]]:
        with self._open(CHECKSUMS, self.checksum) as file:
            for line in file:
                sha256, name = line.decode().rstrip("\n").split("  ", 1)
                yield name, sha256

    @cached_property
    def _text_hashes(self) -> dict[str, str]:
        listed = {
            name: hash_ for name, hash_ in self._list_files() if name in (BENCHMARK, DATASHEET)
        }
        return listed | {CHECKSUMS: self.checksum}

    @contextmanager
    def _open(self, name: str, sha256: str = "") -> Iterator[IO[bytes]]:
        sha256, digest = sha256 or self._text_hashes[name], hashlib.sha256()
        with self._open_file(name, sha256) as file:
            for chunk in read_chunks(file):
                digest.update(chunk)
            if digest.hexdigest() != sha256:
                raise OSError(f"{name} is damaged: its SHA-256 is no longer {sha256}.")
            file.seek(0)
            yield file


def lists_item(benchmark: Iterable[bytes], id_: str) -> bool:
    """Return whether the lines of a benchmark.json from `ReleaseWriter` contain this item."""
    start = b'{"id": ' + json_bytes(id_)
    return any(line.startswith(start) for line in benchmark)


def json_bytes(value: object) -> bytes:
    return _ENCODER.encode(value).encode()
