"""Reading a benchmark's TSV for open-compass/VLMEvalKit."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from twinread.errors import InputError, Message, Problem
from twinread.formats.finished._labels import Label
from twinread.formats.finished._pictures import ImageFolder, decode_base64
from twinread.formats.finished._records import Finished, Picture
from twinread.formats.finished._rows import NO_QUESTION, from_rows, one_image
from twinread.formats.tables import find_columns, read_table
from twinread.images._entries import stored_name
from twinread.taxonomy import Taxonomy

MAX_LINE_BYTES = 140_000_000
"""Enough for the largest image, in base64."""

_REQUIRED = ("index", "question", "answer")
_OPTIONAL = (
    *("image", "image_path", "category", "l2_category", "a", "b"),
    *("id", "wording", "bbox", "language"),  # As `release --format vlmevalkit` adds them.
)
_MAX_INDEX_LENGTH = 64
"""Up to this length, VLMEvalKit reads an `image` cell as another row's index."""
_LONG_BASE64 = re.compile(rb"(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{4096,}")
_SPAN = re.compile(r"<base64 (\d{1,15}):(\d{1,8}|1[0-4]\d{7})>")


def read_vlmevalkit(path: Path, taxonomy: Taxonomy | None) -> Finished:
    with TemporaryDirectory() as folder:
        _copy_without_images(path, table := Path(folder, path.name))
        is_twinread_export = "wording" in find_columns(table, _REQUIRED, _OPTIONAL)
        rows = list(read_table(table, _REQUIRED, _OPTIONAL))
    if is_twinread_export:  # A large export has its images beside it, and a placeholder in `image`.
        for _, row in rows:
            if row["image_path"]:
                row.update(image="", image_path=f"images/{path.stem}/{row['image_path']}")
    embedded = {row["index"]: picture for _, row in rows if (picture := _embedded_image(path, row))}
    parse = partial(_parse, embedded, ImageFolder(path), is_twinread_export=is_twinread_export)
    located = ((f"{path.name}, row {number}", row) for number, row in rows)
    return from_rows(path, "vlmevalkit", located, parse, taxonomy)


def _copy_without_images(path: Path, copy: Path) -> None:
    """Copy the file with each image replaced by its offset, so that only one is in memory."""
    with path.open("rb") as source, copy.open("wb") as target:
        for number, line in enumerate(iter(partial(source.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                cause = Message(
                    "The line is longer than %(most)s characters.", most=f"{MAX_LINE_BYTES:,}"
                )
                raise InputError(Problem(f"{path.name}, line {number}", cause))
            target.write(_LONG_BASE64.sub(partial(_span, source.tell() - len(line)), line))


def _span(line_start: int, match: re.Match[bytes]) -> bytes:
    return b"<base64 %d:%d>" % (line_start + match.start(), match.end() - match.start())


def _read_span(path: Path, start: int, length: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return decode_base64(file.read(length))


def _embedded_image(path: Path, row: dict[str, str]) -> Picture | None:
    try:
        image, name = one_image(row["image"]), one_image(row["image_path"] or [row["index"]])
    except InputError:
        return None  # `_parse` reports it, with its row.
    if span := _SPAN.fullmatch(image):
        return Picture(stored_name(name), partial(_read_span, path, *map(int, span.groups())))
    if len(image) > _MAX_INDEX_LENGTH:
        return Picture(stored_name(name), partial(decode_base64, image))
    return None


def _parse(
    embedded: dict[str, Picture],
    images: ImageFolder,
    row: dict[str, str],
    *,
    is_twinread_export: bool,
) -> tuple[Picture, dict[str, Any]]:
    if row["a"] and row["b"]:
        raise InputError(Message("A question with options to choose from cannot be imported."))
    if is_twinread_export and not row["wording"]:
        raise InputError(NO_QUESTION)
    image_cell = one_image(row["image"] or row["image_path"])
    if not row["image"]:
        picture = images.picture(image_cell)
    elif image := embedded.get(image_cell) or embedded.get(row["index"]):
        picture = image
    else:
        raise InputError(Message("“image” holds neither base64 nor the index of a row that does."))
    return picture, {
        "id": row["id" if is_twinread_export else "index"],
        "question": row["wording"] or row["question"],
        "answer": row["answer"],
        "bbox": row["bbox"]
        if is_twinread_export
        else "",  # Other files' boxes have no known scale.
        "labels": _labels(row["category"], row["l2_category"]),
        "language": row["language"] if is_twinread_export else "",
    }


def _labels(category: str, second: str) -> list[Label]:
    if not second:
        return [Label("", category)] if category else []
    return [Label("" if "; " in category else category, name) for name in second.split("; ")]
