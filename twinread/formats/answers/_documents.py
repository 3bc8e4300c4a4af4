"""Decoding a JSON file's outermost list one element at a time."""

import json
import re
from collections.abc import Iterator

from twinread.errors import InputError
from twinread.formats._json_files import read_json_text
from twinread.formats.answers._files import File
from twinread.formats.lines import json_errors

_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


class Document:
    def __init__(self, file: File) -> None:
        self._name, self._text = file.name, read_json_text(file.path)
        self._start = self._after_space(0)
        self.opening = self._text[self._start : self._start + 1]

    def values(self) -> Iterator[object]:
        """Yield the elements of a list, or else the top-level values that follow one another."""
        try:
            with json_errors():
                yield from self._elements() if self.opening == "[" else self._sequence()
        except InputError as error:
            raise error.at(self._name) from None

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
