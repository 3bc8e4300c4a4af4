"""What a format's reader is given: one file, and the options and log of the whole reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from twinread.formats.answers import _streaming
from twinread.formats.answers._documents import Document, LoadedDocument
from twinread.formats.answers._files import File
from twinread.formats.answers._raw_answer import ImportLog
from twinread.kinds import Kind, Rules
from twinread.taxonomy import Taxonomy

_HEAD_LINES, _HEAD_CHARACTERS = 5, 100_000


class Columns(NamedTuple):
    """The headings that the user gave, for a table whose own do not say what is what."""

    image: str = ""
    annotator: str = ""
    labels: tuple[str, ...] = ()


class Release(NamedTuple):
    kind: Kind
    rules: Rules
    unreleased: Sequence[Mapping[str, Any]]
    """The comparisons of images that are not in the release but count towards κ."""


@dataclass
class Reading:
    """The state that all the files share. A format sets `kind` or `release` if it states them."""

    kind: Kind | None
    taxonomy: Taxonomy | None
    text_field: str
    columns: Columns
    needs_names: bool
    """Whether images must be named. Otherwise a row's position can stand for its image."""
    log: ImportLog = field(default_factory=ImportLog)
    release: Release | None = None
    rows_by_position: dict[str, int] = field(default_factory=dict)
    """The length of each table that does not name its images."""


@dataclass
class Source:
    file: File
    reading: Reading
    anonymous: bool
    """Whether the user has named the annotator, so that the file need not."""

    @property
    def suffix(self) -> str:
        return self.file.path.suffix.lower()

    @cached_property
    def document(self) -> Document:
        if self.file.path.stat().st_size > _streaming.STREAM_ABOVE_BYTES:
            return _streaming.StreamedDocument(self.file.path)
        return LoadedDocument(self.file.path)

    def has_keys(self, *keys: str) -> bool:
        """Return whether the file is JSON whose first object has these keys."""
        return self.is_json and (self.document.keys or frozenset()).issuperset(keys)

    @cached_property
    def is_json(self) -> bool:
        """Return whether it is JSON. A file that was named directly can have any suffix."""
        return self.suffix == ".json" or "".join(self.head[:1]).startswith(("[", "{"))

    @cached_property
    def head(self) -> list[str]:
        """Return the first lines that are not blank, stripped. Bad bytes are reported later."""
        with self.file.path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = file.read(_HEAD_CHARACTERS).splitlines()
        return list(islice(filter(None, map(str.strip, lines)), _HEAD_LINES))
