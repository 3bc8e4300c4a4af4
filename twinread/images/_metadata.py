"""Stripping a file's metadata without changing its encoded pixels or colour profile.

Each function lists what it keeps, so unknown metadata is removed too. It returns None for a file
that browsers may not show as Pillow decodes it, and raises ValueError for a damaged one.
"""

import re
import struct
import zlib
from collections.abc import Iterator

_MAX_JPEG_SEGMENTS = 2000
_MAX_JPEG_SCANS = 100  # Each scan is a pass over the whole image. Encoders write about ten.

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END, _SCAN, _APP0, _APP2, _APP14 = 0xD9, 0xDA, 0xE0, 0xE2, 0xEE
_HUFFMAN_FRAMES = {0xC0, 0xC1, 0xC2}
_TABLES = {0xC4, 0xDB, 0xDD}
_AS_YCBCR = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
_AS_RGB = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"


def strip_jpeg(data: bytes) -> bytes | None:
    profile: list[memoryview] = []
    picture: list[memoryview] = []
    components, jfif, adobe_transform, scans = b"", False, None, 0
    for marker, segment in _jpeg_segments(data):
        start = bytes(segment[4:20])
        if marker == _END:
            if len(components) not in (1, 3):
                return None
            # Decide how the three channels are coded in the same way as libjpeg.
            rgb = components == b"RGB" if adobe_transform is None else adobe_transform == 0
            header = _AS_RGB if rgb and not jfif and len(components) == 3 else _AS_YCBCR
            return b"".join([b"\xff\xd8", header, *profile, *picture, segment])
        if marker in _HUFFMAN_FRAMES:
            components = bytes(segment[10::3])
            picture.append(segment)
        elif marker in _TABLES:
            picture.append(segment)
        elif marker == _SCAN:
            picture.append(segment)
            if (scans := scans + 1) > _MAX_JPEG_SCANS:
                raise ValueError("too many scans")
        elif scans:
            continue
        elif marker == _APP0 and start.startswith(b"JFIF\0") and len(start) >= 14:
            jfif = True
        elif marker == _APP2 and start.startswith(b"ICC_PROFILE\0"):
            profile.append(segment)
        elif marker == _APP14 and start.startswith(b"Adobe") and len(start) >= 12:
            adobe_transform = start[11]
    return None


def _jpeg_segments(data: bytes) -> Iterator[tuple[int, memoryview]]:
    """Yield each marker with its segment. A scan's includes the coded pixels that follow it."""
    match = _MARKER.search(data)
    for _ in range(_MAX_JPEG_SEGMENTS):
        if not match:
            return
        start, marker = match.start(), match[0][1]
        length = 0 if marker == _END else int.from_bytes(data[start + 2 : start + 4])
        end = start + 2 + length
        match = None if marker == _END else _MARKER.search(data, end)
        if marker == _SCAN and match:
            end = match.start()
        yield marker, memoryview(data)[start:end]
    raise ValueError("too many segments")


def strip_png(data: bytes) -> bytes | None:
    """Strip a PNG, including its gamma chunks, which browsers apply and models' decoders do not."""
    view, start = memoryview(data), 8
    stripped = bytearray(view[:start])
    while start + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        chunk = view[start : start + length + 12]
        start += length + 12
        if name in (b"IHDR", b"PLTE", b"IDAT", b"IEND"):
            # Browsers check this, and Pillow does not.
            if zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]):
                raise ValueError("wrong checksum")
            stripped += chunk
        elif name == b"iCCP":
            profile = b"iCCPICC Profile\0" + bytes(chunk[8:-4]).partition(b"\0")[2]
            stripped += (len(profile) - 4).to_bytes(4) + profile + zlib.crc32(profile).to_bytes(4)
        if name == b"IEND":
            return bytes(stripped) if png_depth(data) <= 8 else None
    return None


def png_depth(data: bytes) -> int:
    return data[24]


def strip_webp(data: bytes) -> bytes | None:
    """Strip an opaque WebP, including any separate alpha channel."""
    chunks: dict[bytes, bytes] = {}
    start, end = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    while start + 8 <= end:
        name, length = struct.unpack_from("<4sI", data, start)
        size = 8 + length + length % 2
        if name in (b"VP8X", b"ICCP", b"VP8 ", b"VP8L") and name not in chunks:
            chunks[name] = data[start : start + size]
        start += size
    body = chunks.get(b"VP8 ") or chunks.get(b"VP8L")
    if body is None:
        return None
    if b"VP8X" in chunks and b"ICCP" in chunks:
        only_a_profile, canvas = 0x20, chunks[b"VP8X"][12:18]
        body = struct.pack("<4sII6s", b"VP8X", 10, only_a_profile, canvas) + chunks[b"ICCP"] + body
    return struct.pack("<4sI4s", b"RIFF", 4 + len(body), b"WEBP") + body
