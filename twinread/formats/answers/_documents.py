"""JSON files, whose outermost list is decoded an element at a time."""

import json
import re
from collections.abc import Iterator

from twinread.errors import InputError
from twinread.formats._json_files import json_text
from twinread.formats.answers._files import File
from twinread.formats.lines import json_errors

_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


class Document:
    def __init__(self, file: File) -> None:
        self._name, self._text = file.name, json_text(file.path)
        self._start = self._after_space(0)
        self.opening = self._text[self._start : self._start + 1]

    def values(self) -> Iterator[object]:
        """The elements of a list, or else the values that stand one after another."""
        try:
            with json_errors():
                yield from self._elements() if self.opening == "[" else self._sequence()
        except InputError as error:
            raise error.at(self._name) from None

    def _sequence(self) -> Iterator[object]:
        place = self._start
        while place < len(self._text):
            value, place = _decode(self._text, place)
            yield value
            place = self._after_space(place)

    def _elements(self) -> Iterator[object]:
        text, place = self._text, self._after_space(self._start + 1)
        while not text.startswith("]", place):
            value, place = _decode(text, place)
            yield value
            place = self._after_space(place)
            if text.startswith(",", place):
                place = self._after_space(place + 1)
            elif not text.startswith("]", place):
                raise json.JSONDecodeError("Expecting ',' delimiter", text, place)
        if (place := self._after_space(place + 1)) < len(text):
            raise json.JSONDecodeError("Extra data", text, place)

    def _after_space(self, place: int) -> int:
        space = _SPACE.match(self._text, place)
        return space.end() if space else place
