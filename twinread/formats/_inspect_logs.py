"""Reading a model's replies from a log of Inspect, in its .eval or JSON format."""

import copy
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from twinread.errors import InputError, Message, Problem
from twinread.formats._json_files import MAX_BYTES
from twinread.formats._zip_reading import Member, ZipReader
from twinread.formats.lines import parse_json
from twinread.kinds.parsing import get_field

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_SAMPLE_BYTES = 150_000_000
"""Enough for the largest image, in base64."""
_MAX_SAMPLE_CONTAINERS = 1_000_000
_MAX_COMPRESSION_RATIO = 100
_ZIP_ZSTANDARD = 93
# With these, `completion` is the service's error message.
_FAILURES = ("content_filter", "model_length")

Replies = Iterator[tuple[str, object, object]]
"""Each sample's location for a `Problem`, its id, and its reply, which is None if it failed."""


def is_json_log(value: object) -> bool:
    return isinstance(value, dict) and value.keys() >= {"eval", "status", "version"}


def read_json_log(where: str, log: object) -> Replies:
    samples = get_field(log, "samples")
    numbered = enumerate(samples if isinstance(samples, list) else ())
    return _replies(where, ((f"{where}, samples[{i}]", sample) for i, sample in numbered))


def read_eval_log(path: Path) -> Replies:
    """Yield the replies in a .eval file, which is a zip with a JSON file for each sample."""
    return _replies(path.name, _zipped_samples(path))


def _replies(name: str, samples: Iterable[tuple[str, object]]) -> Replies:
    found = False
    for where, sample in samples:
        if get_field(sample, "epoch") in (1, None):
            found = True
            yield where, get_field(sample, "id"), _reply(sample)
    if not found:
        cause = Message("This log holds no samples. Run Inspect without --no-log-samples.")
        raise InputError(Problem(name, cause))


def _reply(sample: object) -> object:
    output = get_field(sample, "output")
    choices = get_field(output, "choices")
    if not isinstance(choices, list) or not choices or get_field(output, "error"):
        return None
    # A sample's own `error` may come from its scorer, after the model has replied.
    reason, reply = get_field(choices[0], "stop_reason"), get_field(output, "completion")
    if reason in _FAILURES or (not reply and reason != "stop"):
        return None
    return reply


def _zipped_samples(path: Path) -> Iterator[tuple[str, object]]:
    where = path.name
    try:
        with _ZstdZipReader(path) as archive:
            # A retried sample is appended under the same name, and the last one counts.
            members = {m.name: m for m in archive.members() if _is_first_epoch(m.name)}
            limit = max(MAX_BYTES, _MAX_COMPRESSION_RATIO * path.stat().st_size)
            if sum(member.size for member in members.values()) > limit:
                raise _too_large()
            for name, member in members.items():
                where = f"{path.name}, {name}"
                yield where, _parse_sample(member)
    except InputError as error:
        raise error.at(where) from None


def _is_first_epoch(name: str) -> bool:
    return name.startswith("samples/") and name.endswith("_epoch_1.json")


def _parse_sample(member: Member) -> object:
    if member.size > MAX_SAMPLE_BYTES:
        raise _too_large()
    text = b"".join(member.chunks()).decode(errors="replace")
    if text.count("[") + text.count("{") > _MAX_SAMPLE_CONTAINERS:
        raise _too_large()
    return parse_json(text)


def _too_large() -> InputError:
    return InputError(
        Message("The log unpacks to too much data. Run Inspect with --no-log-images.")
    )


class _ZstdZipReader(ZipReader):
    """Also unpacks Zstandard, which Inspect uses, without going past a member's stated size."""

    def _unpack(self, info: zipfile.ZipInfo, chunk_bytes: int) -> Iterator[bytes]:
        if info.compress_type != _ZIP_ZSTANDARD:
            yield from super()._unpack(info, chunk_bytes)
            return
        # Describe the member as stored and without a checksum, so that zipfile returns its bytes.
        packed = copy.copy(info)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
        del packed.CRC
        damaged, crc, left = Message("The file is damaged inside the zip."), 0, info.file_size
        try:
            with self._archive.open(packed) as raw, zstd.ZstdFile(raw) as file:
                while chunk := file.read(min(chunk_bytes, left)):
                    crc, left = zlib.crc32(chunk, crc), left - len(chunk)
                    yield chunk
        except Exception as error:  # zipfile and zstd raise several unrelated errors.
            raise InputError(damaged) from error
        if crc != info.CRC:
            raise InputError(damaged)
