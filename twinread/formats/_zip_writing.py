"""Writing a zip as a stream, after sections 4.3 and 4.5.3 of PKWARE's APPNOTE.

`zipfile` holds every entry in memory until the end, and a release can have a million.
"""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from struct import pack
from tempfile import SpooledTemporaryFile
from typing import IO

CHUNK_BYTES = 2**18
_IN_MEMORY = 2**22
# The limits at which `zipfile` switches to ZIP64. It wrote the first releases, whose bytes must not
# change.
_MAX_PLAIN_BYTES, _MAX_PLAIN_ENTRIES = 2**31 - 1, 0xFFFF
_SEE_ZIP64 = 0xFFFFFFFF
_PLAIN, _ZIP64 = 20, 45
_UTF8_NAME, _UNIX, _NEW_YEAR_1980, _READABLE_FILE = 0x800, 3, 0x21, 0o100644 << 16

Files = Iterable[tuple[str, bytes | Iterable[bytes]]]
"""Each file's name, and its content whole or in chunks."""


def zip_stream(files: Files) -> Iterator[bytes]:
    """Yield the bytes of a zip. It has no dates and no compression, so they never vary."""
    position = entries = 0
    with SpooledTemporaryFile(_IN_MEMORY) as directory:
        for name, content in files:
            # A header comes before its file, and holds the file's size and CRC.
            with SpooledTemporaryFile(_IN_MEMORY) as spool:
                crc = 0
                for chunk in pieces_of(content):
                    crc = zlib.crc32(chunk, crc)
                    spool.write(chunk)
                header, listing = _headers(name, crc, spool.tell(), position)
                position, entries = position + len(header) + spool.tell(), entries + 1
                directory.write(listing)
                yield header
                yield from read_chunks(spool)
        end = _end_records(entries, directory.tell(), position)
        yield from read_chunks(directory)
        yield end


def pieces_of(content: bytes | Iterable[bytes]) -> Iterable[bytes]:
    return [content] if isinstance(content, bytes) else content


def read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, CHUNK_BYTES), b"")


def _headers(name: str, crc: int, size: int, position: int) -> tuple[bytes, bytes]:
    """Return a file's local header, and its entry in the central directory."""
    encoded, flags = name.encode(), 0 if name.isascii() else _UTF8_NAME

    def fields(is_large: bool, extra: bytes) -> bytes:
        stated = _SEE_ZIP64 if is_large else size
        lengths = len(encoded), len(extra)
        return pack("<4H3L2H", flags, 0, 0, _NEW_YEAR_1980, crc, stated, stated, *lengths)

    nearly_large, large, far = (
        size * 1.05 > _MAX_PLAIN_BYTES,
        size > _MAX_PLAIN_BYTES,
        position > _MAX_PLAIN_BYTES,
    )
    extra = _extra([size, size] * nearly_large)
    start = b"PK\3\4" + pack("<H", _ZIP64 if nearly_large else _PLAIN)
    header = start + fields(nearly_large, extra) + encoded + extra

    extra = _extra([size, size] * large + [position] * far)
    version = _ZIP64 if nearly_large or far else _PLAIN
    start = b"PK\1\2" + pack("<2BH", version, _UNIX, version)
    location = pack("<3H2L", 0, 0, 0, _READABLE_FILE, _SEE_ZIP64 if far else position)
    return header, start + fields(large, extra) + location + encoded + extra


def _extra(numbers: list[int]) -> bytes:
    return pack(f"<2H{len(numbers)}Q", 1, 8 * len(numbers), *numbers) if numbers else b""


def _end_records(entries: int, size: int, start: int) -> bytes:
    """Return the records that follow a central directory with this size and start."""
    zip64 = b""
    if entries > _MAX_PLAIN_ENTRIES or max(size, start) > _MAX_PLAIN_BYTES:
        zip64 = b"PK\6\6" + pack("<Q2H2L4Q", 44, _ZIP64, _ZIP64, 0, 0, *[entries] * 2, size, start)
        zip64 += b"PK\6\7" + pack("<LQL", 0, start + size, 1)
    entries, size, start = min(entries, 0xFFFF), min(size, _SEE_ZIP64), min(start, _SEE_ZIP64)
    return zip64 + b"PK\5\6" + pack("<4H2LH", 0, 0, entries, entries, size, start, 0)
