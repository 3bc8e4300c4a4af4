"""Finding the local files of an import, and sending them in parts."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from twinread.client._connection import Connection
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import may_hold_answers
from twinread.formats.finished import is_finished_gold
from twinread.images import Entry, is_junk, stored_name

PART_BYTES = 16 * 2**20
PART_FILES = 200
MANIFEST = "manifest.jsonl"
NAMING_DEPTH = 4
"""How much of a path is sent. A file such as ana/annotations/result.json is named by its folder."""


class LocalFile(NamedTuple):
    path: str
    """Its name on the server."""
    content: bytes | Path

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size


def send_parts(
    connection: Connection, path: str, files: Iterable[LocalFile], on_sent: Callable[[int], None]
) -> list[int]:
    """Upload the files and return the ids of their parts. Only one part is in memory at a time."""
    ids, sent = [], 0
    for part in split_into_parts(files):
        with ExitStack() as stack:
            contents = [
                content if isinstance(content, bytes) else stack.enter_context(content.open("rb"))
                for _, content in part
            ]
            names = {"path": [file.path for file in part]}
            form = [("file", ("file", content)) for content in contents]
            ids.append(connection.request("POST", path, data=names, files=form)["id"])
        on_sent(sent := sent + len(part))
    return ids


def split_into_parts(files: Iterable[LocalFile]) -> Iterator[list[LocalFile]]:
    """Group files, in order, within the limits of a part. A larger file is a part by itself."""
    part: list[LocalFile] = []
    size = 0
    for file in files:
        if part and (len(part) == PART_FILES or size + file.size > PART_BYTES):
            yield part
            part, size = [], 0
        part.append(file)
        size += file.size
    if part:
        yield part


def read_images(entries: Iterable[Entry], problems: list[Problem]) -> Iterator[LocalFile]:
    """Yield each image, then one manifest of their details. Add the unreadable to `problems`."""
    hashes: dict[str, bytes] = {}
    rows = []
    for entry in entries:
        try:
            digest = hashlib.sha256(content := entry.read()).digest()
            if hashes.get(entry.name, digest) != digest:
                raise InputError(Message("Two of the files are named “%(name)s”.", name=entry.name))
        except InputError as error:
            problems.append(entry.problem(error))
            continue
        if entry.name not in hashes:
            hashes[entry.name] = digest
            yield LocalFile(entry.name, content)
            if entry.row:
                rows.append(_manifest_row(entry))
    if rows:
        yield LocalFile(MANIFEST, "\n".join(rows).encode())


def list_answer_files(paths: Sequence[Path]) -> tuple[list[str], list[LocalFile]]:
    """Return the name of each path on the server, and all of the files to send."""
    if not paths:
        raise InputError("Give at least one file or folder of answers.")
    sources, files = [], []
    for number, path in enumerate(paths, 1):
        # The number keeps files with the same name apart.
        steps = Path(os.path.normpath(path.absolute())).parts[1:][-NAMING_DEPTH:]
        sources.append(source := stored_name(str(PurePosixPath(str(number), *steps))))
        if path.is_file():
            files.append(LocalFile(source, path))
        elif not path.is_dir():
            raise InputError(Problem(str(path), Message("There is no such file or folder.")))
        elif found := list(_list_folder(path, source)):
            files += found
        else:
            raise InputError(Problem(str(path), "This folder holds no file of answers."))
    return sources, files


def _list_folder(folder: Path, source: str) -> Iterator[LocalFile]:
    needs_images, root = is_finished_gold(folder), folder.resolve()
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if any(map(is_junk, relative.parts)) or not path.is_file():
            continue
        if needs_images or may_hold_answers(relative.as_posix()):
            if not path.resolve().is_relative_to(root):
                cause = Message("The path leads outside the imported folder.")
                raise InputError(Problem(str(path), cause))
            yield LocalFile(f"{source}/{stored_name(relative.as_posix())}", path)


def _manifest_row(entry: Entry) -> str:
    details = {
        "image": entry.name,
        "language": entry.language,
        "source": entry.source,
        "url": entry.url,
        "licence": entry.licence,
        "redistribute": entry.redistributable,
        "split": entry.split,
    }
    return json.dumps({**entry.metadata, **details})
