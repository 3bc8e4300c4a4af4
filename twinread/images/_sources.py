"""Listing the image files in a folder, a zip or a manifest."""

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats._zip_reading import Member, ZipReader
from twinread.formats.release import BENCHMARK
from twinread.images._entries import (
    NOT_A_FILE,
    OUTSIDE,
    Entry,
    Source,
    failing_entry,
    has_image_suffix,
    in_natural_order,
    is_absolute,
    is_junk,
    read_under,
    stored_name,
    unreadable_message,
)
from twinread.images._limits import check_file_size
from twinread.images._manifests import (
    apply_manifests,
    has_manifest_suffix,
    is_named_manifest,
    read_manifest,
)

_NO_IMAGE = Message("There is no JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC or AVIF image in it.")


class _Listing(NamedTuple):
    """The files of a folder or zip, in natural order."""

    images: list[Entry]
    manifests: list[Entry]
    ignored: int

    def with_manifests(self) -> Source:
        return Source(apply_manifests(self.manifests, self.images), self.ignored)


@contextmanager
def open_source(path: Path, encoding: str = "") -> Iterator[Source]:
    """Open a folder, a zip, a manifest or one image file. Read its entries inside the block.

    Raises InputError at once if the source cannot be read or has no image. An error in one file or
    row is raised only when that entry is read. `encoding` is that of a zip's names, or of a
    manifest that is itself the source.
    """
    where = stored_name(path.absolute().name)
    with ExitStack() as stack:
        try:
            mode = path.stat().st_mode
            if stat.S_ISDIR(mode):
                source = _list_folder(path.resolve()).with_manifests()
            elif not stat.S_ISREG(mode):
                raise InputError(Problem(where, NOT_A_FILE))
            elif path.suffix.lower() == ".zip":
                source = _list_zip(stack, path, where, encoding).with_manifests()
            elif has_manifest_suffix(path):
                source = Source(read_manifest(path, encoding), ignored=0)
            elif has_image_suffix(path.name):
                file = path.resolve()
                source = Source([Entry(where, partial(read_under, file.parent, file.name))], 0)
            else:
                cause = Message(
                    "Give a folder, a zip, an image or a manifest (.csv, .tsv, .xlsx or .jsonl)."
                )
                raise InputError(Problem(where, cause))
        except OSError as error:
            raise InputError(Problem(stored_name(str(path)), unreadable_message(error))) from None
        if not source.entries:
            raise InputError(Problem(where, _NO_IMAGE))
        yield source


@contextmanager
def open_upload(folder: Path, encoding: str = "") -> Iterator[Source]:
    """Open a folder of uploaded files like `open_source`, and the zips in it too.

    A manifest also describes the images in a zip or folder beside it. Its rows may give or leave
    out the name of that zip or folder.
    """
    images, manifests, ignored = _list_folder(folder.resolve())
    paths = [[_without_top_folder(image.name)] for image in images]
    unopened: list[Entry] = []
    problems: list[Problem] = []
    with ExitStack() as stack:
        for file in sorted(folder.rglob("*.[zZ][iI][pP]")):
            relative = file.relative_to(folder)
            if not file.is_file() or any(map(is_junk, relative.parts)):
                continue
            name, ignored = stored_name(relative.as_posix()), ignored - 1
            try:
                source = stack.enter_context(open_source(file, encoding))
            except InputError as error:
                for where, cause in error.problems:
                    row = "" if where == stored_name(file.name) else where
                    unopened.append(failing_entry(name, cause, row))
                problems += error.problems
            else:
                images += source.entries
                paths += [_paths_in_zip(name, entry.name) for entry in source.entries]
                ignored += source.ignored
        if not images:
            raise InputError(*problems or [Problem("", _NO_IMAGE)])
        yield Source(unopened + apply_manifests(manifests, images, paths), ignored)


def _paths_in_zip(archive: str, member: str) -> list[str]:
    folder, stem = posixpath.dirname(archive), posixpath.splitext(archive)[0]
    beside = [posixpath.join(folder, path) for path in (member, _without_top_folder(member))]
    return [*beside, f"{archive}/{member}", f"{stem}/{member}"]


def _without_top_folder(path: str) -> str:
    return path.partition("/")[2] or path


def _list_folder(root: Path) -> _Listing:
    entries, manifests, others, prefixes = [], [], [], [""]
    while prefixes:
        prefix = prefixes.pop()
        try:
            children = [child for child in os.scandir(root / prefix) if not is_junk(child.name)]
        except OSError as error:
            if not prefix:
                raise
            entries.append(failing_entry(stored_name(prefix), unreadable_message(error)))
            continue
        for child in children:
            relative = prefix + child.name
            if child.is_dir(follow_symlinks=False):
                prefixes.append(relative + "/")
            elif child.is_symlink() and Path(child).is_dir():
                # Skip a link to a folder inside the root: its files are listed anyway.
                if not Path(child).resolve().is_relative_to(root):
                    entries.append(failing_entry(stored_name(relative), OUTSIDE))
            elif has_image_suffix(child.name):
                entries.append(Entry(stored_name(relative), partial(read_under, root, relative)))
            elif is_named_manifest(child.name):
                manifests.append(Entry(stored_name(relative), partial(read_under, root, relative)))
            else:
                others.append(stored_name(relative))
    return _listing(entries, manifests, others)


def _listing(images: list[Entry], manifests: list[Entry], others: list[str]) -> _Listing:
    """Sort the files, and leave out the contact sheet of a synthetic release."""
    releases = (name.removesuffix(BENCHMARK) for name in others if name.endswith(BENCHMARK))
    sheets = {f"{folder}contact-sheet.png" for folder in releases}
    included = in_natural_order(image for image in images if image.name not in sheets)
    ignored = len(others) + len(images) - len(included)
    return _Listing(included, in_natural_order(manifests), ignored)


def _list_zip(stack: ExitStack, file: Path, where: str, encoding: str) -> _Listing:
    try:
        archive = stack.enter_context(ZipReader(file, encoding))
        members = [
            m for m in archive.members() if not any(map(is_junk, PurePosixPath(m.name).parts))
        ]
        archive.require_readable_names(m for m in members if has_image_suffix(m.name))
    except InputError as error:
        raise error.at(where) from None
    entries, manifests, others = [], [], []
    for member in members:
        path = PurePosixPath(member.name)
        name = stored_name(str(path))
        if is_named_manifest(name):
            manifests.append(Entry(name, partial(_unpack, member)))
        elif not has_image_suffix(member.name):
            others.append(name)
        elif is_absolute(member.name) or ".." in path.parts:
            entries.append(failing_entry(name, OUTSIDE))
        else:
            entries.append(Entry(name, partial(_unpack, member)))
    return _listing(entries, manifests, others)


def _unpack(member: Member) -> bytes:
    if member.is_link:
        raise InputError(NOT_A_FILE)
    check_file_size(member.size)
    return member.read(member.size + 1)
