"""The formats of answers. A file has the first one that matches it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from twinread.errors import Message
from twinread.formats.answers import (
    _coco,
    _coco_text,
    _cvat,
    _icdar,
    _label_studio,
    _label_studio_flat,
    _labelme,
    _native,
    _paddleocr,
    _ratings,
    _release,
    _total_text,
)
from twinread.formats.answers._files import UnknownFormatError
from twinread.formats.answers._raw_answer import Given
from twinread.formats.answers._sources import Source
from twinread.formats.tables import is_table

UNKNOWN_FORMAT = Message(
    "It holds no answers from Label Studio, CVAT, COCO, COCO-Text, ICDAR, Total-Text, PPOCRLabel "
    "or LabelMe, and no CSV, TSV, xlsx or JSON Lines."
)


class Format(NamedTuple):
    name: str
    """It can use {suffix}."""
    matches: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Given]]
    is_named_after_folder: bool = False
    """Whether one annotator's work is a folder, with a file for each image."""


FORMATS = (
    Format("CVAT for images", _cvat.matches, _cvat.read),
    Format("Label Studio {suffix}", _label_studio_flat.is_table, _label_studio_flat.read_table),
    Format("{suffix}", _native.is_table, _native.read_table),
    Format("{suffix}", lambda source: is_table(source.file.path), _ratings.read),
    Format("Total-Text", _total_text.matches, _total_text.read, is_named_after_folder=True),
    Format("PPOCRLabel", _paddleocr.matches, _paddleocr.read),
    Format("ICDAR", _icdar.matches, _icdar.read, is_named_after_folder=True),
    Format("JSON Lines", _native.is_lines, _native.read_lines),
    Format("Label Studio JSON-MIN", _label_studio_flat.is_json, _label_studio_flat.read_json),
    Format("JSON", _native.is_list, _native.read_list),
    Format("Label Studio", _label_studio.matches, _label_studio.read),
    Format("COCO", _coco.matches, _coco.read),
    Format("COCO-Text", _coco_text.matches, _coco_text.read),
    Format("LabelMe", _labelme.matches, _labelme.read, is_named_after_folder=True),
    Format("Twinread", _release.matches, _release.read),
)


def format_of(source: Source) -> Format:
    for format_ in FORMATS:
        if format_.matches(source):
            return format_._replace(name=format_.name.format(suffix=source.suffix[1:].upper()))
    raise UnknownFormatError
