"""Reading ICDAR's ground truth and results as a benchmark and predictions, from zips or folders.

The ground truth has a file gt_NAME.txt for each image, and the results have res_NAME.txt.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats._zip_reading import ZipReader
from twinread.formats.benchmark import Benchmark
from twinread.formats.icdar import IGNORED_TEXT, Line, parse_lines
from twinread.formats.lines import MAX_PROBLEMS
from twinread.formats.predictions import Prediction
from twinread.formats.release import BENCHMARK
from twinread.kinds import KINDS
from twinread.kinds.scorers import UNKNOWN_SIZE, Item
from twinread.polygons import bounding_box
from twinread.text import escape_unstorable

MAX_FILE_BYTES = 5_000_000
MAX_TOTAL_BYTES = 1_000_000_000

_GOLD_NAME = re.compile(r"gt_(.+)\.txt", re.IGNORECASE)
_RESULT_NAME = re.compile(r"res_(.+)\.txt", re.IGNORECASE)
_FRACTION = re.compile(r"(?:0\.\d+|1\.0+|\d(?:\.\d+)?[eE]-\d+)(?:\s*,\s*|$)")
_CONFIDENCE = re.compile(rf"{_FRACTION.pattern}|[01](?:\s*,\s*|$)")
_NO_CONFIDENCE = Message("Most lines have a confidence after the corners, and this one has none.")


class _File(NamedTuple):
    image: str
    where: str
    lines: list[Line]
    numbers: list[int]


def is_icdar_results(path: Path) -> bool:
    """Return whether the path is a folder, a zip, or a single result file."""
    return path.is_dir() or path.suffix.lower() == ".zip" or bool(_RESULT_NAME.fullmatch(path.name))


def is_icdar_gold(path: Path) -> bool:
    if not (is_icdar_results(path) or _GOLD_NAME.fullmatch(path.name)):
        return False
    if (path / BENCHMARK).is_file():
        return False
    try:
        with _open_files(path) as files:
            names = [PurePosixPath(name).name for name in files]
    except InputError:
        return False
    return BENCHMARK not in names and any(map(_GOLD_NAME.fullmatch, names))


def read_icdar_gold(path: Path) -> Benchmark:
    items = []
    for file in _read(path, _GOLD_NAME, "gt_NAME.txt"):
        answer = {
            "regions": [_shape(x) | {"text": x.text} for x in file.lines if x.text != IGNORED_TEXT],
            "ignored": [_shape(line) for line in file.lines if line.text == IGNORED_TEXT],
        }
        items.append(Item(file.image, answer, size=UNKNOWN_SIZE))
    return Benchmark(KINDS["regions"], items)


def read_icdar_results(path: Path) -> list[Prediction]:
    """Read each result file as a prediction. A confidence after the corners is left out."""
    files = _read(path, _RESULT_NAME, "res_NAME.txt")
    texts = [line.text for file in files for line in file.lines]
    has_confidences = 2 * sum(bool(_FRACTION.match(text)) for text in texts) > len(texts)
    lacking = [
        Problem(f"{file.where}, line {number}", _NO_CONFIDENCE)
        for file in (files if has_confidences else ())
        for number, line in zip(file.numbers, file.lines, strict=True)
        if not _CONFIDENCE.match(line.text)
    ]
    if lacking:
        raise InputError(*lacking[:MAX_PROBLEMS])

    def region(line: Line) -> dict[str, Any]:
        text = _CONFIDENCE.sub("", line.text, count=1) if has_confidences else line.text
        return _shape(line) | {"text": text}

    return [
        Prediction(file.image, {"regions": [region(line) for line in file.lines]}, where=file.where)
        for file in files
    ]


def _shape(line: Line) -> dict[str, Any]:
    return {"box": bounding_box(line.points), "polygon": line.points}


def _read(path: Path, pattern: re.Pattern[str], example: str) -> list[_File]:
    """Read the text files. A misnamed file with regions is an error, but a README is skipped."""
    files: dict[str, _File] = {}
    problems: list[Problem] = []
    total = 0
    with _open_files(path) as members:
        for name, read in members.items():
            if len(problems) >= MAX_PROBLEMS:
                break
            where = path.name if path.name == name else f"{path.name}/{name}"
            file_name = PurePosixPath(name).name
            if file_name.startswith(".") or not file_name.lower().endswith(".txt"):
                continue
            content = read(MAX_FILE_BYTES + 1)
            if (total := total + len(content)) > MAX_TOTAL_BYTES:
                raise InputError(Problem(path.name, Message("The files are larger than 1 GB.")))
            try:
                lines = _parse(content)
            except InputError as error:
                if pattern.fullmatch(file_name):
                    problems += error.at(where).problems
            else:
                if not (match := pattern.fullmatch(file_name)):
                    cause = Message("The file must be named %(example)s.", example=example)
                    problems.append(Problem(where, cause))
                    continue
                file = _File(match[1], where, [*lines.values()], [*lines])
                if file != files.setdefault(match[1], file):
                    cause = Message(
                        "Another file has this name: %(file)s.", file=files[match[1]].where
                    )
                    problems.append(Problem(where, cause))
    if problems:
        raise InputError(*problems)
    if not files:
        cause = Message("No file in it is named %(example)s.", example=example)
        raise InputError(Problem(path.name, cause))
    return list(files.values())


def _parse(content: bytes) -> dict[int, Line]:
    if len(content) > MAX_FILE_BYTES:
        raise InputError(Message("The file is larger than 5 MB."))
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(Message("This is not UTF-8 text. Save the file as UTF-8.")) from None
    return parse_lines(re.split(r"\r\n|\r|\n", text))


@contextmanager
def _open_files(path: Path) -> Iterator[dict[str, Callable[[int], bytes]]]:
    """Map each file's name in a zip or folder to a function that reads up to so many bytes."""
    try:
        if path.suffix.lower() == ".zip" and not path.is_dir():
            with ZipReader(path) as archive:
                members = sorted(archive.members(), key=lambda member: member.name)
                yield {escape_unstorable(member.name): member.read for member in members}
        else:
            root = path if path.is_dir() else path.parent
            paths = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
            yield {file.relative_to(root).as_posix(): partial(_read_file, file) for file in paths}
    except OSError as error:
        cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
        raise InputError(Problem(path.name, cause)) from None
    except InputError as error:  # Errors from the zip have no location yet.
        raise (error if error.problems[0].where else error.at(path.name)) from None


def _read_file(path: Path, max_bytes: int) -> bytes:
    with path.open("rb") as file:
        return file.read(max_bytes)
