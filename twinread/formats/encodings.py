"""Text in an encoding that the user names. Nothing is ever detected."""

import codecs
import shutil
from pathlib import Path

from twinread.errors import InputError, Message


def encoding_named(name: str) -> str:
    """Return Python's name for a text encoding, or "" for UTF-8, which is the default."""
    try:
        "a".encode(name.strip() or "utf-8")  # Unlike a lookup, this refuses codecs such as base64.
        found = codecs.lookup(name.strip() or "utf-8").name
    except (LookupError, ValueError):
        cause = Message(
            "“%(name)s” is not an encoding. Examples: gbk, big5, cp932, cp949, cp1252.",
            name=name[:50],
        )
        raise InputError(cause) from None
    return "" if found in ("utf-8", "utf-8-sig") else found


def copy_as_utf8(path: Path, encoding: str, folder: Path) -> Path:
    """Copy a text file into `folder`, under the same name, and return the copy's path."""
    copy = folder / path.name
    try:
        with (
            path.open(encoding=encoding, newline="") as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target)
    except UnicodeError:
        cause = Message("This is not text in the encoding %(encoding)s.", encoding=encoding)
        raise InputError(cause) from None
    return copy
