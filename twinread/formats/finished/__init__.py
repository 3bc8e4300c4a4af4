"""Gold that was finished elsewhere: a release, AdvSpot's JSON or a TSV for VLMEvalKit."""

import mmap
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from twinread.errors import InputError, Message, Problem
from twinread.formats._archives import open_zip
from twinread.formats.finished._advspot import read_advspot
from twinread.formats.finished._records import Asked, Finished, Picture, Record
from twinread.formats.finished._release import open_release
from twinread.formats.finished._vlmevalkit import read_vlmevalkit
from twinread.formats.release import BENCHMARK
from twinread.taxonomy import Taxonomy

__all__ = ["Asked", "Finished", "Picture", "Record", "is_finished_gold", "open_finished"]

# The first of these keys tells the formats apart. The last three are those of blind answers.
_TELLING_KEY = re.compile(
    rb'"(?:(?P<twinread>format"\s*:\s*"twinread/)|(?P<advspot>(?:messages|conversations)"\s*:\s*\[)'
    rb'|(?:annotator|annotations|completions)"\s*:)',
    re.IGNORECASE,
)
_HEAD = 10_000
_SUFFIXES = (".json", ".jsonl", ".tsv")


def is_finished_gold(path: Path) -> bool:
    """Whether a file, folder or zip looks like it. One that cannot be read does not."""
    return _identify(path) is not None


def _is_other_tools_gold(path: Path) -> bool:
    """Unlike a release, it never holds blind answers."""
    return (found := _identify(path)) is not None and found[0] != "twinread"


@contextmanager
def open_finished(path: Path, taxonomy: Taxonomy | None = None) -> Iterator[Finished]:
    """Its pictures are to be read inside the block. Bare labels are looked up in `taxonomy`."""
    match _identify(path):
        case "advspot", file:
            yield read_advspot(file, taxonomy)
        case "vlmevalkit", file:
            yield read_vlmevalkit(file, taxonomy)
        case "twinread", file:
            with open_release(file) as finished:
                yield finished
        case _:
            cause = Message("This is not a release, AdvSpot’s JSON or a TSV for VLMEvalKit.")
            raise InputError(Problem(path.name, cause))


def _identify(path: Path) -> tuple[str, Path] | None:
    """The format, and the file that is in it. A folder is a release, or holds one such file."""
    with suppress(OSError, ValueError, zipfile.BadZipFile, NotImplementedError):
        if not path.is_dir():
            return (name, path) if path.is_file() and (name := _format_of(path)) else None
        if (path / BENCHMARK).is_file():
            return "twinread", path
        files = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
        if len(files) == 1 and files[0].is_file():
            return _identify(files[0])
    return None


def _format_of(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with open_zip(path) as archive:
            names = {PurePosixPath(name).name for name in archive.namelist()}
        return "twinread" if BENCHMARK in names else None
    with path.open("rb") as file:
        if suffix == ".tsv":
            return "vlmevalkit" if _asks_questions(file.read(_HEAD)) else None
        if suffix in _SUFFIXES:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                key = next((found.lastgroup for found in _TELLING_KEY.finditer(content)), None)
            return "twinread" if path.name == BENCHMARK else key
    return None


def _asks_questions(head: bytes) -> bool:
    """Only the header tells: a table of answers may have any word in a cell, or more columns."""
    for line in head.lower().splitlines():
        cells = {cell.strip(b' "\xef\xbb\xbf') for cell in re.split(rb"[\t,;|]", line)}
        is_of_answers = cells >= {b"image", b"annotator"} and b"answer" not in cells
        if cells >= {b"index", b"question"} or b"image" in cells:
            return cells >= {b"index", b"question"} and not is_of_answers
    return False
