"""Reading COCO-Text, versions 1 and 2, and TextOCR, which has the same layout."""

from collections.abc import Iterator
from typing import Any, NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from twinread.errors import InputError, Message
from twinread.formats.answers._coco import Id, ImageTable, outline_or_box
from twinread.formats.answers._marks import Field, Mark
from twinread.formats.answers._raw_answer import Given, validate
from twinread.formats.answers._shapes import Number
from twinread.formats.answers._sources import Source
from twinread.text import fold

_TEXT_OCR_ILLEGIBLE = "."


class _Annotation(TypedDict):
    image_id: Id
    bbox: NotRequired[list[Number] | None]
    polygon: NotRequired[list[Any] | None]
    mask: NotRequired[list[Any] | None]
    points: NotRequired[list[Any] | None]
    utf8_string: NotRequired[str | int | None]
    legibility: NotRequired[str | None]


_ANNOTATION = TypeAdapter(_Annotation)


def matches(source: Source) -> bool:
    return source.has_keys("imgs", "anns")


def read(source: Source) -> Iterator[Given]:
    images = ImageTable(source, "imgs", may_be_unopened=False)
    for entry, raw in source.document.entries("anns") if images.is_valid else ():
        with source.reading.log.collecting(f"{source.file.name}, {entry}"):
            annotation = validate(_ANNOTATION, raw)
            images.add_mark(annotation["image_id"], _mark(annotation, entry))
    yield from images.answers()


def _mark(annotation: _Annotation, entry: str) -> Mark:
    outline = annotation.get("polygon") or annotation.get("mask") or annotation.get("points")
    if (shape := outline_or_box([outline], annotation.get("bbox"))) is None:
        raise InputError(Message("The annotation has neither a polygon nor a “bbox”."))
    text = "" if (typed := annotation.get("utf8_string")) is None else str(typed).strip()
    if legibility := fold(annotation.get("legibility") or ""):
        if legibility not in ("legible", "illegible"):
            raise InputError(Message("“legibility” is legible or illegible."))
        # COCO-Text transcribes only English. Other legible text must not count against a model.
        is_ignored = legibility == "illegible" or not text
    else:
        is_ignored = text == _TEXT_OCR_ILLEGIBLE
    return Mark(shape, [Field("utf8_string", text, is_text=True)], entry, is_ignored=is_ignored)
