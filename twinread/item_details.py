"""Checking an image's split and metadata, which manifests and releases both give."""

import json
from collections.abc import Mapping
from typing import Any

from twinread.errors import InputError, Message
from twinread.text import fold, is_storable, require_short

MAX_SPLIT_LENGTH = 50
MAX_KEPT_JSON = 100_000
"""The most characters of JSON that are stored without being interpreted."""


def split_name(typed: str) -> str:
    """Return a split's name in lower case, so that "Test" and "test" are one split."""
    require_short({"split": (name := fold(typed))}, {"split": MAX_SPLIT_LENGTH})
    return name


def keepable(value: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the value, or raise `InputError` if a database or a release could not hold it."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        text = ""
    if not (0 < len(text) <= MAX_KEPT_JSON and is_storable(text)) or "\\u0000" in text:
        raise InputError(Message("This is too long to keep, or is not plain JSON."))
    return value
