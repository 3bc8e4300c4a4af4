from collections.abc import Iterator, Sequence
from typing import TypeVar

CHUNK = 500

_Id = TypeVar("_Id")


def chunks_of(ids: Sequence[_Id]) -> Iterator[Sequence[_Id]]:
    """Few enough for one query to name, and for their rows to be in memory together."""
    return (ids[start : start + CHUNK] for start in range(0, len(ids), CHUNK))
