import re
from collections.abc import Mapping
from typing import IO, Any, cast

from django.utils.translation import gettext as _
from pydantic_core import from_json
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser, MultiPartParser

MAX_BODY_BYTES = 2**20

# An escaped backslash is matched first, so that the text `\\u0000` is not taken for a NUL.
_ESCAPES = re.compile(rb"\\\\|\\u0000")


def describe_size_limit() -> str:
    return _("The request is larger than 1 MB.")


class StorableJSONParser(JSONParser):
    """JSON of bounded size and depth that both databases can store."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(MAX_BODY_BYTES + 1)
        if len(body) > MAX_BODY_BYTES:
            raise ParseError(describe_size_limit())
        if rb"\u0000" in _ESCAPES.findall(body):
            raise ParseError(_("The text holds a NUL or a broken Unicode character."))
        try:
            return from_json(body, allow_inf_nan=False)
        except ValueError as error:
            raise ParseError(_("The request is not JSON: %s") % error) from None


class CompleteFormParser(MultiPartParser):
    """Refuses a form that was cut off, of which Django would silently keep the first files."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        counted = _CountedStream(stream)
        form = super().parse(cast(IO[Any], counted), media_type, parser_context)
        if parser_context and counted.size < int(parser_context["request"].META["CONTENT_LENGTH"]):
            raise ParseError(_("The upload was cut off. Send it again."))
        return form


class _CountedStream:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.size = stream, 0

    def read(self, size: int = -1) -> bytes:
        self.size += len(data := self._stream.read(size))
        return data
