"""Lenient reading of the JSON that models and other tools write."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from twinread.replies import json_values

_Part = TypeVar("_Part")


def get_field(value: object, *names: str) -> object:
    """Return an object's value under the first of these names that it has, in any letter case."""
    if not isinstance(value, dict):
        return None
    members_by_name = {str(key).strip().lower(): member for key, member in value.items()}
    return next(
        (members_by_name[name] for name in names if members_by_name.get(name) is not None), None
    )


def as_text(value: object) -> str | None:
    """Return a string or a number as text, and None for anything else."""
    return str(value) if type(value) in (str, int, float) else None


def read_parts(
    value: object,
    read_part: Callable[[object], _Part | None],
    names: Sequence[str],
    *,
    strict: bool = True,
) -> list[_Part] | None:
    """Return the parts in a list, or in an object that holds the list under one of `names`.

    A member that is not a part gives None if `strict`. Otherwise it is skipped, unless all are.
    """
    members = get_field(value, *names) if isinstance(value, dict) else value
    if not isinstance(members, list | tuple):
        return None
    read = [read_part(member) for member in members if member not in ([], {})]
    parts = [part for part in read if part is not None]
    return None if len(parts) < len(read) and (strict or not parts) else parts


def parts_in_reply(
    reply: str,
    read_part: Callable[[object], _Part | None],
    names: Sequence[str],
    *,
    strict: bool = False,
) -> list[_Part] | None:
    """Return a reply's last list of parts, or else every part that appears in it on its own."""
    single_parts: list[_Part] = []
    for value in json_values(reply):
        parts = read_parts(value, read_part, names, strict=strict)
        if parts or (parts is not None and not single_parts):
            return parts
        if (part := read_part(value)) is not None:
            single_parts.append(part)
    return single_parts[::-1] or None
