"""Streaming a large JSON file with ijson, so that only one of its entries is in memory."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import ijson

from twinread.errors import InputError, Message, Problem
from twinread.formats.answers._documents import (
    NOT_A_LIST,
    SEVERAL_DOCUMENTS,
    entry_name,
    keys_of,
)

STREAM_ABOVE_BYTES = 20_000_000
MAX_BYTES = 2_000_000_000
MAX_ENTRY_BYTES = 100_000_000
MAX_ENTRY_VALUES = 3_000_000
MAX_DEPTH = 100

_BLOCK = 1 << 20
_Events = Iterator[tuple[str, Any]]
_OPENS, _CLOSES = frozenset({"start_map", "start_array"}), frozenset({"end_map", "end_array"})


class StreamedDocument:
    """A `Document` that reads the file again for each key."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                Message("The file is larger than %(most)s MB.", most=MAX_BYTES // 10**6)
            )
        self._path, self._has_more = path, False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            self.opening = file.read(10_000).lstrip()[:1]

    @cached_property
    def keys(self) -> frozenset[str] | None:
        """Return the keys. For an object this reads all of it, and so finds any damage."""
        if self.opening != "{":
            return next(map(keys_of, self.values()), None)
        keys = set()
        with self._parse() as parser:
            for key, event, _ in parser.children("", next(parser.events)[0]):
                keys.add(str(key))
                parser.skip(str(key), event)
            self._has_more = next(parser.events, None) is not None
        return frozenset(keys)

    def values(self) -> Iterator[object]:
        with self._parse() as parser:
            if self.opening == "[":
                for _, event, value in parser.children("", next(parser.events)[0]):
                    yield parser.build(event, value)
                if next(parser.events, None):
                    raise InputError(SEVERAL_DOCUMENTS)
            for event, value in parser.events:
                parser.file.start_entry()
                yield parser.build(event, value)

    def entries(self, key: str) -> Iterator[tuple[str, object]]:
        if key not in (self.keys or ()):
            return
        if self._has_more or self.opening != "{":
            raise InputError(SEVERAL_DOCUMENTS)
        with self._parse() as parser:
            for name, event, _ in parser.children("", next(parser.events)[0]):
                if name != key:
                    parser.skip(str(name), event)
                elif event not in _OPENS:
                    raise InputError(Problem(key, NOT_A_LIST))
                else:
                    for _, inner, value in parser.children(key, event):
                        yield parser.location, parser.build(inner, value)
                    return

    @contextmanager
    def _parse(self) -> Iterator["_Parser"]:
        with self._path.open("rb") as file:
            if file.read(3) != codecs.BOM_UTF8:
                file.seek(0)
            parser = _Parser(_EntryLimit(file))
            try:
                yield parser
            except (ijson.JSONError, UnicodeDecodeError) as error:
                text = error.args[0]
                reason = (text if isinstance(text, str) else text.decode("ascii", "ignore")).strip()
                cause = Message(
                    "The JSON is damaged or cut short, here or just after: %(reason)s.",
                    reason=reason.partition("\n")[0].rstrip("."),
                )
                raise InputError(Problem(parser.location, cause)) from None
            except InputError as error:
                raise error if error.problems[0].where else error.at(parser.location) from None


class _EntryLimit:
    """A file that refuses a huge entry, whose objects would take far more memory than its text."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._last_block, self._bytes, self._values = file, (0, 0), 0, 0

    def start_entry(self) -> None:
        self._bytes, self._values = self._last_block

    def read(self, size: int) -> bytes:
        block = self._file.read(size)
        self._last_block = len(block), sum(map(block.count, (b",", b"[", b"{")))
        self._bytes += self._last_block[0]
        self._values += self._last_block[1]
        if self._bytes > MAX_ENTRY_BYTES or self._values > MAX_ENTRY_VALUES:
            raise InputError(
                Message(
                    "One entry is larger than %(most)s MB, or holds more than %(values)s values.",
                    most=MAX_ENTRY_BYTES // 10**6,
                    values=f"{MAX_ENTRY_VALUES:,}",
                )
            )
        return block


class _Parser:
    """Builds or skips values from ijson's events, and knows which entry it is in."""

    def __init__(self, file: _EntryLimit) -> None:
        self.file = file
        self.events: _Events = ijson.basic_parse(
            file, buf_size=_BLOCK, use_float=True, multiple_values=True
        )
        self._entry: tuple[str, int | str] = ("", 0)

    @property
    def location(self) -> str:
        parent, name = self._entry
        return name[:80] if isinstance(name, str) and not parent else entry_name(parent, name)

    def children(self, parent: str, opening: str) -> Iterator[tuple[int | str, str, Any]]:
        """Yield each child's index or key, and its first event. The caller consumes the rest."""
        for index, (event, value) in enumerate(self.events):
            if event in _CLOSES:
                return
            name = value if opening == "start_map" else index
            self._entry = parent, name
            self.file.start_entry()
            yield name, *(next(self.events) if opening == "start_map" else (event, value))

    def skip(self, key: str, opening: str) -> None:
        for _, first, _ in self.children(key, opening) if opening in _OPENS else ():
            depth = int(first in _OPENS)
            for event, _ in self.events if depth else ():
                if event in _OPENS:
                    depth += 1
                elif event in _CLOSES and not (depth := depth - 1):
                    break

    def build(self, opening: str, value: Any, depth: int = 0) -> Any:
        if opening not in _OPENS:
            return value
        if depth == MAX_DEPTH:
            raise InputError(Message("The JSON is nested too deeply."))
        items = []
        for event, item in self.events:
            if event in _CLOSES:
                break
            items.append(self.build(event, item, depth + 1) if event in _OPENS else item)
        return (
            items if opening == "start_array" else dict(zip(items[::2], items[1::2], strict=True))
        )
