"""Reading values from a response's body, whatever its shape, without the API key."""

import json
from urllib.parse import quote

import httpx2

from twinread.backends._base import shorten_for_message
from twinread.text import replace_unstorable

_MIN_SECRET_LENGTH = 8


def error_in(response: httpx2.Response) -> object:
    """Return the part of a body that describes an error, or else the whole body."""
    body = json_of(response)
    body = lookup(body, 0) or body  # Gemini wraps an error in a list.
    return lookup(body, "error") or lookup(body, "choices", 0, "error") or body


def detail_of(response: httpx2.Response, key: str) -> str:
    """Return the server's explanation as one short line."""
    error = error_in(response)
    values = (lookup(error, "message"), error, lookup(error, "detail"))
    text = next((text for text in values if isinstance(text, str)), response.text)
    return shorten_for_message(safe_text(text, key)) or shorten_for_message(
        safe_text(response.reason_phrase, key)
    )


def json_of(response: httpx2.Response) -> object:
    try:
        return json.loads(response.content.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def lookup(value: object, *path: str | int) -> object:
    """Return the value at a path in some JSON, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def as_count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def safe_text(content: object, key: str) -> str:
    """Return storable text without the API key. All text from the server must pass through here."""
    if isinstance(content, list):
        parts = (lookup(part, "text") for part in content)
        content = "".join(part for part in parts if isinstance(part, str))
    if not isinstance(content, str):
        return ""
    if len(key) >= _MIN_SECRET_LENGTH:
        escaped = json.dumps(key)[1:-1]
        for form in (key, escaped, escaped.replace("/", r"\/"), quote(key), quote(key, safe="")):
            content = content.replace(form, "[key]")
    elif key:
        # A short dummy key such as EMPTY may be the very word that the model read.
        content = content.replace(f"Bearer {key}", "Bearer [key]")
    return replace_unstorable(content)
