"""Reading gold that was finished elsewhere: a release, AdvSpot's JSON or a VLMEvalKit TSV."""

import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from twinread.errors import InputError, Message, Problem
from twinread.formats._zip_reading import ZipReader
from twinread.formats.finished._advspot import read_advspot
from twinread.formats.finished._pictures import ImageFolder
from twinread.formats.finished._records import Asked, Finished, Picture, Record
from twinread.formats.finished._release import open_release
from twinread.formats.finished._vlmevalkit import read_vlmevalkit
from twinread.formats.release import BENCHMARK
from twinread.taxonomy import Taxonomy

__all__ = [
    "Asked",
    "Finished",
    "ImageFolder",
    "Picture",
    "Record",
    "is_finished_gold",
    "open_finished",
]

# The first of these keys in a file identifies its format. The last ones mean other formats.
_FORMAT_KEY = re.compile(
    rb'"(?:(?P<twinread>format"\s*:\s*"twinread/)|(?P<advspot>(?:messages|conversations)"\s*:\s*\[)'
    rb'|(?:annotator|annotations|completions|anns|imgs|shapes)"\s*:)',
    re.IGNORECASE,
)
_HEAD_BYTES = 10_000
_SUFFIXES = (".json", ".jsonl", ".tsv")


def is_finished_gold(path: Path) -> bool:
    """Return whether a file, folder or zip looks like finished gold. False if it is unreadable."""
    return _identify(path) is not None


def is_other_tools_gold(path: Path) -> bool:
    """Return whether it is finished gold other than a release, and so has no blind answers."""
    return (identified := _identify(path)) is not None and identified[0] != "twinread"


@contextmanager
def open_finished(path: Path, taxonomy: Taxonomy | None = None) -> Iterator[Finished]:
    """Open finished gold. Read its images inside the block. Labels are looked up in `taxonomy`."""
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
    """Return the format and its file. A folder must be a release, or hold a single such file."""
    with suppress(OSError, ValueError):
        if not path.is_dir():
            return (name, path) if path.is_file() and (name := _detect_format(path)) else None
        if (path / BENCHMARK).is_file():
            return "twinread", path
        files = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
        if len(files) == 1 and files[0].is_file():
            return _identify(files[0])
    return None


def _detect_format(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with ZipReader(path) as archive:
            return "twinread" if archive.find(BENCHMARK) else None
    with path.open("rb") as file:
        if suffix == ".tsv":
            return "vlmevalkit" if _has_question_header(file.read(_HEAD_BYTES)) else None
        if suffix in _SUFFIXES:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                key = next((match.lastgroup for match in _FORMAT_KEY.finditer(content)), None)
            return "twinread" if path.name == BENCHMARK else key
    return None


def _has_question_header(head: bytes) -> bool:
    """Check only the header, since a table of answers can have any word in a cell."""
    for line in head.lower().splitlines():
        cells = {cell.strip(b' "\xef\xbb\xbf') for cell in re.split(rb"[\t,;|]", line)}
        is_answer_table = cells >= {b"image", b"annotator"} and b"answer" not in cells
        if cells >= {b"index", b"question"} or b"image" in cells:
            return cells >= {b"index", b"question"} and not is_answer_table
    return False
