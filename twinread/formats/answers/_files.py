"""Finding the files that may hold answers, inside folders and zips."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats._zip_reading import ZipReader
from twinread.formats.encodings import copy_as_utf8
from twinread.formats.paddleocr import LABEL_FILE
from twinread.formats.release import BENCHMARK
from twinread.text import replace_unstorable

MAX_BYTES = 500_000_000
"""The limit for everything that one import unpacks from zips."""
MAX_FILES = 200_000
MAX_ZIP_DEPTH = 2

_SUFFIXES = {".jsonl", ".ndjson", ".json", ".xml", ".csv", ".tsv", ".xlsx", ".txt", ".zip"}
_BINARY_OR_SELF_DESCRIBED = (".xlsx", ".xml")
# Results to be scored, and what PPOCRLabel and X-AnyLabeling keep beside their labels.
_OTHER_TEXT = re.compile(r"(res_.*|readme|licen[cs]e.*|filestate|rec_gt|class(es|_list))\.txt")
_PART_OF_LABELS = re.compile(r"(train|val|test)\.txt")
_JUNK_NAME = re.compile(r"\.[^.]|~\$|__MACOSX$")
# The names that tools give every export, which do not identify the annotator.
_DEFAULT_EXPORT_NAME = re.compile(
    r"(/annotations/instances_(train|val|validation|test)\d*|/instances_default|/labels_default"
    r"|/annotations|/result|/gt|/(train|valid|test)/_annotations\.coco|/labels?|/ratings|/answers"
    r"|/images|/imgs|/photos|/jsons?){1,3}$",
    re.IGNORECASE,
)


class UnknownFormatError(Exception):
    pass


class File(NamedTuple):
    path: Path
    name: str
    """The name in messages. It ends with the path's own name."""
    location: PurePosixPath
    """The path that the file would have if each zip were a folder."""

    def owner(self, *, of_folder: bool = False) -> str:
        """Return the annotator's name to use if the file does not name one."""
        named = self.location.parent if of_folder else self.location.with_name(self.location.stem)
        return PurePosixPath(_DEFAULT_EXPORT_NAME.sub("", str(named))).name or named.name


class FileFinder:
    """Lists files, unpacking zips into `scratch`. Only a member's last path part is used there."""

    def __init__(self, scratch: Path, encoding: str = "") -> None:
        self._scratch, self._encoding, self._bytes, self._files = scratch, encoding, 0, 0

    def files_in(self, file: File, depth: int = 0) -> Iterator[File]:
        if file.path.is_dir():
            yield from self._folder(file)
        elif file.path.suffix.lower() != ".zip":
            yield self._in_utf8(file) if self._encoding and not depth else file
        elif depth == MAX_ZIP_DEPTH:
            raise InputError(Problem(file.name, Message("The zips are nested too deeply.")))
        else:
            try:
                with ZipReader(file.path, self._encoding) as archive:
                    members = self._unpack(archive, file)
            except InputError as error:
                raise error.at(file.name) from None
            for member in members:
                yield from self.files_in(member, depth + 1)

    def _in_utf8(self, file: File) -> File:
        if file.path.suffix.lower() in _BINARY_OR_SELF_DESCRIBED:
            return file
        try:
            copy = copy_as_utf8(file.path, self._encoding, Path(mkdtemp(dir=self._scratch)))
        except InputError as error:
            raise error.at(file.name) from None
        return file._replace(path=copy)

    def _folder(self, folder: File) -> Iterator[File]:
        root = folder.path.resolve()
        paths = {}
        for path in root.rglob("*"):
            name = path.relative_to(root).as_posix()
            if may_hold_answers(name) and path.is_file():
                if not path.resolve().is_relative_to(root):
                    cause = Message("The path leads outside the imported folder.")
                    raise InputError(Problem(f"{folder.name}/{name}", cause))
                self._count(1, 0)
                paths[name] = path
        for name in _without_repeats(list(paths)):
            yield from self.files_in(
                File(paths[name], f"{folder.name}/{name}", folder.location / name)
            )

    def _unpack(self, archive: ZipReader, outer: File) -> list[File]:
        named = ((replace_unstorable(member.name), member) for member in archive.members())
        members = [(name, member) for name, member in named if may_hold_answers(name)]
        archive.require_readable_names(member for _, member in members)
        self._count(len(members), sum(member.size for _, member in members))
        by_name = dict(members)
        if len(by_name) < len(members):
            raise InputError(Message("Two files in the zip have the same name."))
        files, folders = [], dict[PurePosixPath, str]()
        for name in _without_repeats(list(by_name)):
            member, inner = by_name[name], PurePosixPath(name.lstrip("/"))
            if inner.parent not in folders:
                folders[inner.parent] = mkdtemp(dir=self._scratch)
            path = Path(folders[inner.parent], inner.name)
            with path.open("xb") as copy:
                copy.writelines(member.chunks())
            files.append(
                File(path, f"{outer.name}/{inner}", outer.location.with_suffix("") / inner)
            )
        return files

    def _count(self, files: int, size: int) -> None:
        self._files += files
        self._bytes += size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            raise InputError(
                Message(
                    "One import takes at most %(files)s files, and unpacks at most %(most)s MB.",
                    files=f"{MAX_FILES:,}",
                    most=MAX_BYTES // 10**6,
                )
            )


def may_hold_answers(name: str) -> bool:
    path = PurePosixPath(name)
    if any(map(_JUNK_NAME.match, path.parts)) or path.stem.lower() == "manifest":
        return False
    return path.suffix.lower() in _SUFFIXES and not _OTHER_TEXT.fullmatch(path.name.lower())


def _without_repeats(names: list[str]) -> list[str]:
    """Sort the names, and leave out the files that only repeat another in a second format.

    An export repeats its benchmark.json, and the lists beside PPOCRLabel's file are parts of it.
    """
    paths = {name: PurePosixPath(name) for name in sorted(names)}
    if releases := [name for name, path in paths.items() if path.name == BENCHMARK]:
        return releases
    labelled = {path.parent for path in paths.values() if path.name == LABEL_FILE}
    return [
        name
        for name, path in paths.items()
        if path.parent not in labelled or not _PART_OF_LABELS.fullmatch(path.name)
    ]
