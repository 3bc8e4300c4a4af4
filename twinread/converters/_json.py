"""Streaming JSON, so that no list is held whole in memory."""

from collections.abc import Iterable, Iterator

from twinread.formats.release import json_bytes


def json_lines(rows: Iterable[object]) -> Iterator[bytes]:
    return (_one_line(row) + b"\n" for row in rows)


def json_list(rows: Iterable[object]) -> Iterator[bytes]:
    yield b"["
    yield from (b"%b\n%b" % (b"," if n else b"", json_bytes(row)) for n, row in enumerate(rows))
    yield b"\n]\n"


def _one_line(row: object) -> bytes:
    """Return one line of JSON, also escaping three characters at which `str.splitlines` breaks."""
    line = json_bytes(row)
    for character in "\x85\u2028\u2029":
        line = line.replace(character.encode(), b"\\u%04x" % ord(character))
    return line
