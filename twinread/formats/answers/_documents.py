"""JSON files, whose outermost list is decoded an element at a time."""

import json
import re
from collections.abc import Iterator

from twinread.errors import InputError, Message, Problem
from twinread.formats.answers._files import File
from twinread.formats.lines import json_errors

MAX_CONTAINERS = 20_000_000
"""Each takes twenty times its text in memory."""
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


class Document:
    def __init__(self, file: File) -> None:
        file.require_small()
        self._name = file.name
        try:
            self._text = file.path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            cause = Message("This is not UTF-8 text. Save the file as UTF-8.")
            raise InputError(Problem(file.name, cause)) from None
        if self._text.count("[") + self._text.count("{") > MAX_CONTAINERS:
            cause = Message(
                "The JSON holds more than %(most)s lists and objects.", most=f"{MAX_CONTAINERS:,}"
            )
            raise InputError(Problem(file.name, cause))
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
