"""Decoding a JSON file one entry at a time."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from twinread.errors import InputError, Message
from twinread.formats._json_files import read_json_text
from twinread.formats.lines import json_errors

SEVERAL_DOCUMENTS = Message("The file holds several documents. Keep one in a file.")
NOT_A_LIST = Message("This must be a list.")

_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


class Document(Protocol):
    """A JSON file. Its errors do not name the file."""

    opening: str
    """The first character."""

    @property
    def keys(self) -> frozenset[str] | None:
        """Return the keys of the first of `values`, or None if there is no value at all."""

    def values(self) -> Iterator[object]:
        """Yield the elements of a list, or else the top-level values that follow one another."""

    def entries(self, key: str) -> Iterator[tuple[str, object]]:
        """Yield the location and value of each entry under one key of the file's only object."""


class LoadedDocument:
    """A file whose text is in memory, which is faster than streaming and has line numbers."""

    def __init__(self, path: Path) -> None:
        self._text = read_json_text(path)
        self._start = self._after_space(0)
        self.opening = self._text[self._start : self._start + 1]
        self._rest = self._decode_values()

    @cached_property
    def _first(self) -> list[object]:
        return list(islice(self._rest, 1))

    @property
    def keys(self) -> frozenset[str] | None:
        return keys_of(self._first[0]) if self._first else None

    def values(self) -> Iterator[object]:
        return chain(self._first, self._rest)

    def entries(self, key: str) -> Iterator[tuple[str, object]]:
        match only_value(self):
            case dict(whole) if isinstance(section := whole.get(key, []), list | dict):
                names = section if isinstance(section, dict) else range(len(section))
                yield from ((entry_name(key, name), section[name]) for name in names)
            case _:
                raise InputError(NOT_A_LIST).at(key)

    def _decode_values(self) -> Iterator[object]:
        with json_errors():
            yield from self._elements() if self.opening == "[" else self._sequence()

    def _sequence(self) -> Iterator[object]:
        position = self._start
        while position < len(self._text):
            value, position = _decode(self._text, position)
            yield value
            position = self._after_space(position)

    def _elements(self) -> Iterator[object]:
        text, position = self._text, self._after_space(self._start + 1)
        while not text.startswith("]", position):
            value, position = _decode(text, position)
            yield value
            position = self._after_space(position)
            if text.startswith(",", position):
                position = self._after_space(position + 1)
            elif not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting ',' delimiter", text, position)
        if (position := self._after_space(position + 1)) < len(text):
            raise json.JSONDecodeError("Extra data", text, position)

    def _after_space(self, position: int) -> int:
        space = _SPACE.match(self._text, position)
        return space.end() if space else position


def only_value(document: Document) -> object:
    first, *others = islice(document.values(), 2)
    if others:
        raise InputError(SEVERAL_DOCUMENTS)
    return first


def keys_of(value: object) -> frozenset[str]:
    return frozenset(value if isinstance(value, dict) else ())


def entry_name(key: str, name: int | str) -> str:
    return f"{key}[{repr(name)[:80]}]"
