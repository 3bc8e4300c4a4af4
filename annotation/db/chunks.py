"""Naming many ids in a query."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from django.db import connection
from django.db.models.expressions import RawSQL

CHUNK = 500

_Id = TypeVar("_Id")


def chunks_of(ids: Sequence[_Id]) -> Iterator[Sequence[_Id]]:
    """Yield parts that are short enough for one query, and for their rows to be in memory."""
    return (ids[start : start + CHUNK] for start in range(0, len(ids), CHUNK))


def id_list(ids: Iterable[int]) -> RawSQL:
    """Return ids for `__in` as one parameter. The ORM is slow to prepare each one by itself."""
    return RawSQL(select_ids(connection.vendor), [json.dumps(list(ids))])


def select_ids(vendor: str) -> str:
    """Return SQL that selects each number in its parameter, a JSON array."""
    if vendor == "postgresql":
        return "SELECT unnest(translate(%s, '[]', '{}')::bigint[])"
    return "SELECT value FROM json_each(%s)"
