"""One file of a source, and the name that it is stored under."""

import re
import stat
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.images._limits import check_file_size
from twinread.text import UNSTORABLE_CHARACTERS

_IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".png", ".tif", ".tiff", ".webp"}
    | {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"}
    | {".jp2", ".jxl"}  # These cannot be read, and the user should get an error.
)
MAX_NAME_LENGTH = 500

OUTSIDE = Message("The path leads outside the imported folder.")
NOT_A_FILE = Message("This is not an ordinary file.")

_ESCAPED_IN_NAMES = re.compile(f"[{UNSTORABLE_CHARACTERS}\x01-\x1f\x7f]")
_ABSOLUTE = re.compile("/|[A-Za-z]:/")
_NUMBER = re.compile("([0-9]+)")
_JUNK_NAMES = {"__macosx", "thumbs.db", "desktop.ini"}


@dataclass(frozen=True, slots=True)
class Entry:
    """A file that should be an image. A detail that its source does not give is ""."""

    name: str
    read: Callable[[], bytes] = field(repr=False)
    """Returns the file's bytes, or raises InputError for this file alone. It is thread-safe."""
    row: str = ""
    """Its location in a manifest."""
    language: str = ""
    source: str = ""
    url: str = ""
    licence: str = ""
    redistributable: bool | None = None
    split: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """The manifest's other columns."""

    def problem(self, error: InputError) -> Problem:
        return Problem(", ".join(filter(None, (self.row, self.name))), error.problems[0].cause)


class Source(NamedTuple):
    """The entries to import. `ignored` counts the files without an image's suffix."""

    entries: Sequence[Entry]
    ignored: int


def failing_entry(name: str, cause: str, row: str = "") -> Entry:
    def refuse() -> bytes:
        raise InputError(cause)

    return Entry(name, refuse, row)


def stored_name(path: str) -> str:
    """Return a path as a name, with control characters and bytes that are not UTF-8 as %XX."""
    name = _ESCAPED_IN_NAMES.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", path)
    name = unicodedata.normalize("NFC", name)
    return name if len(name) <= MAX_NAME_LENGTH else "…" + name[1 - MAX_NAME_LENGTH :]


def is_absolute(path: str) -> bool:
    """Return whether the path is absolute on any system, since it may come from another."""
    return bool(_ABSOLUTE.match(path))


def is_junk(part: str) -> bool:
    return (part.startswith(".") and part != "..") or part.lower() in _JUNK_NAMES


def has_image_suffix(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _IMAGE_SUFFIXES


def in_natural_order(entries: Iterable[Entry]) -> list[Entry]:
    """Sort `2.jpg` before `10.jpg`, ignoring letter case and keeping a folder's files together."""

    def key(entry: Entry) -> tuple[list[int | str], str]:
        pieces = _NUMBER.split(entry.name.casefold().replace("/", "\0"))
        return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], entry.name

    return sorted(entries, key=key)


def unreadable_message(error: OSError) -> Message:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Message("There is no such file or folder.")
    return Message("The file cannot be read: %(reason)s.", reason=error.strerror)


def read_under(folder: Path, relative: str) -> bytes:
    """Read a file, refusing any path that leaves `folder`, which must be resolved already."""
    try:
        path = (folder / relative).resolve()
        if not path.is_relative_to(folder):
            raise InputError(OUTSIDE)
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(NOT_A_FILE)
        check_file_size(status.st_size)
        with path.open("rb") as file:
            return file.read(status.st_size)
    except OSError as error:
        raise InputError(unreadable_message(error)) from None
    except RuntimeError:  # How Python before 3.13 reports a loop of links.
        raise InputError(NOT_A_FILE) from None
