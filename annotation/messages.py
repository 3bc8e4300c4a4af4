"""The library's messages, kept in the database and shown in each reader's language."""

from collections.abc import Iterable
from typing import Any, Self

from django.utils.translation import gettext

from twinread.errors import InputError, Message, Problem


class Lines(str):
    """Several messages, one on each line."""

    lines: list[str]

    def __new__(cls, lines: Iterable[str]) -> Self:
        lines = list(lines)
        text = super().__new__(cls, "\n".join(lines))
        text.lines = lines
        return text


def translated(text: str) -> str:
    if isinstance(text, Lines):
        return "\n".join(map(translated, text.lines))
    if not isinstance(text, Message):
        return text
    values = {k: translated(v) if isinstance(v, str) else v for k, v in text.values.items()}
    return gettext(text.template) % values if values else gettext(text.template)


def translated_problems(error: InputError) -> list[Problem]:
    return [Problem(translated(where), translated(cause)) for where, cause in error.problems]


def stored(value: object) -> Any:
    """Convert a message to JSON, escaping characters that a database cannot store."""
    if isinstance(value, Lines):
        return list(map(stored, value.lines))
    if isinstance(value, Message):
        return {
            "template": value.template,
            "values": {k: stored(v) for k, v in value.values.items()},
        }
    if isinstance(value, int | float):
        return value
    return str(value).encode(errors="backslashreplace").decode().replace("\0", "\\0")


def restored(data: Any) -> Any:
    """Rebuild a message from the JSON that `stored` made."""
    if isinstance(data, list):
        return Lines(map(restored, data))
    if isinstance(data, dict):
        return Message(data["template"], **{k: restored(v) for k, v in data["values"].items()})
    return data
