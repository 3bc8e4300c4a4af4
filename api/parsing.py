import re
from collections.abc import Mapping
from typing import IO, Any

from django.utils.translation import gettext as _
from pydantic_core import from_json
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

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
