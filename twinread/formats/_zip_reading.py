"""Reading a zip from a user, with bounded memory and an InputError for every fault in it."""

import io
import stat
import threading
import weakref
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Self

from twinread.errors import InputError, Message
from twinread.text import is_storable

MAX_LISTING_BYTES = 100_000_000

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class DamagedZipError(InputError):
    """The file is not a zip, or its list of files cannot be read."""


class ZipReader:
    """An open zip, which threads can share. It closes after a `with` block or when unreferenced.

    `encoding` is that of the names which the zip does not mark as UTF-8.
    """

    def __init__(self, path: Path, encoding: str = "") -> None:
        self.encoding = encoding or "utf-8"
        file = _ListingLimit(io.FileIO(path))
        self.close = weakref.finalize(self, file.close)
        try:
            self._archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            self.close()
            if isinstance(error, InputError):
                raise
            cause = Message("This is not a zip, or it is cut short or damaged.")
            raise DamagedZipError(cause) from None
        file.is_listing = False
        self._lock = threading.Lock()  # zipfile counts its open members without a lock.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def members(self) -> Iterator["Member"]:
        """Yield the files, but not the folders."""
        members = (Member(self, info) for info in self._archive.infolist())
        return (member for member in members if not member.name.endswith("/"))

    def find(self, file_name: str) -> list["Member"]:
        """Return the files with this name, in any folder."""
        return [m for m in self.members() if PurePosixPath(m.name).name == file_name]

    def require_readable_names(self, members: Iterable["Member"]) -> None:
        """Raise `InputError` if one of these names is in another encoding."""
        if not all(is_storable(member.name.replace("\0", "")) for member in members):
            raise InputError(
                Message(
                    "The names in the zip are not in the encoding %(encoding)s. Windows writes "
                    "them in that of its own language. Choose it on the upload page, or with "
                    "--encoding: gbk for Simplified Chinese, big5 for Traditional Chinese, cp932 "
                    "for Japanese, cp850 for Western Europe.",
                    encoding=self.encoding.upper(),
                )
            )

    def _unpack(self, info: zipfile.ZipInfo, chunk_bytes: int) -> Iterator[bytes]:
        if info.flag_bits & _ENCRYPTED:
            raise InputError(Message("The file is encrypted. Make the zip without a password."))
        # For any other method, zipfile cannot limit how much one read inflates.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                Message("The file is packed in an unusual way. Make the zip with Deflate.")
            )
        try:
            with self._lock:
                file = self._archive.open(info)
            try:
                while chunk := file.read(chunk_bytes):
                    yield chunk
            finally:
                with self._lock:
                    file.close()
        except Exception as error:  # A damaged member raises any of six unrelated errors.
            raise InputError(Message("The file is damaged inside the zip.")) from error


class Member:
    """A file in a zip. In `name`, bytes that cannot be decoded are surrogates."""

    __slots__ = ("_info", "_reader", "name", "size")

    def __init__(self, reader: ZipReader, info: zipfile.ZipInfo) -> None:
        self._reader, self._info, name = reader, info, info.orig_filename
        if not info.flag_bits & _UTF8_NAME:
            # macOS writes UTF-8 without the flag, and zipfile then decodes it as code page 437.
            try:
                name = name.encode("cp437").decode(reader.encoding, "surrogateescape")
            except UnicodeError:  # UTF-16 and the like cannot escape every byte.
                name = "\udcff" + name
        self.name = name.replace("\\", "/")
        self.size = info.file_size
        """The stated size. Unpacking stops there, and a false size then fails the checksum."""

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self._info.external_attr >> 16)

    def chunks(self) -> Iterator[bytes]:
        return self._reader._unpack(self._info, 2**20)

    def read(self, max_bytes: int) -> bytes:
        """Return the content, or its first `max_bytes` if it is longer."""
        return next(self._reader._unpack(self._info, max_bytes), b"")


class _ListingLimit(io.BufferedReader):
    """Refuses a huge list of files, which zipfile reads at once and then turns into objects."""

    is_listing = True

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_listing and (size or 0) > MAX_LISTING_BYTES:
            raise InputError(
                Message(
                    "The zip’s list of files is larger than %(most)s MB. Make several zips.",
                    most=MAX_LISTING_BYTES // 10**6,
                )
            )
        return super().read(size)
