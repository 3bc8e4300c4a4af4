"""Other tools' marks, which are shapes with named fields, and a survey of the fields in use."""

from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from twinread.formats.answers._raw_answer import Given
from twinread.formats.answers._shapes import Shape
from twinread.formats.icdar import IGNORED_TEXT
from twinread.kinds import KINDS, Kind
from twinread.text import fold

TRANSCRIPTION = ("transcription", "transcript", "text", "utf8_string")
CORRECT = ("correct", "correction")
TEXT_FIELDS = frozenset({*TRANSCRIPTION, "wrong", *CORRECT})
"""The fields that hold typed text even if a file does not say so."""

field_name = lru_cache(maxsize=256)(fold)


class Field(NamedTuple):
    name: str
    """Normalised by `field_name`."""
    value: str
    is_text: bool = False
    """Whether the value was typed, rather than chosen from a list."""


class Mark(NamedTuple):
    shape: Shape | None
    """None if the fields describe the whole image."""
    fields: list[Field]
    entry: str = ""
    """Its location in the file, for messages."""
    is_crowd: bool = False
    """COCO's `iscrowd`. CVAT sets it on every mask, so it means ignored only without text."""
    is_ignored: bool = False
    caption: str = ""
    """LabelMe's `label`, which some people use for the transcription and others for a class."""


def attribute_fields(name: str, value: object) -> list[Field]:
    """Convert an attribute of unknown type. A ticked box is a label, and a number is dropped."""
    folded = field_name(name)
    if folded in TEXT_FIELDS and type(value) in (str, int):
        return [Field(folded, str(value), True)]
    if value is True or value == "true":
        return [Field(folded, name)]
    is_choice = isinstance(value, str) and value not in ("false", "__undefined__")
    return [Field(folded, str(value))] if is_choice else []


class FieldSurvey:
    """Collects which fields the files use, since a field's meaning depends on all its values."""

    def __init__(self, text_field: str) -> None:
        self.text_field = fold(text_field) or None
        self.marks = 0
        self.choices: dict[str, set[str]] = defaultdict(set)
        """The values of each field that is not text."""
        self.texts: dict[str, set[str]] = defaultdict(set)
        """For each origin, the fields in which a shape has text."""
        self.captions: dict[str, Counter[str]] = defaultdict(Counter)
        """For each origin, how often each caption occurs."""
        self.captions_beside_text = Counter[str]()
        self._has_shape = self._has_correction = False

    def add(self, raw: Given) -> None:
        names = self.texts[raw.origin]
        for mark in raw.answer:
            self.marks += 1
            self._has_shape |= mark.shape is not None
            has_text = False
            for name, value, is_text in mark.fields:
                self._has_correction |= bool(is_text and value and name in CORRECT)
                if not is_text and name != self.text_field:
                    self.choices[name].add(value)
                elif mark.shape and value.strip():
                    names.add(name)
                    has_text = True
            if mark.caption not in ("", IGNORED_TEXT) and not mark.is_ignored:
                self.captions[raw.origin][mark.caption] += 1
                self.captions_beside_text[raw.origin] += has_text

    def infer_kind(self) -> Kind:
        if self._has_correction:
            return KINDS["corrections"]
        return KINDS["regions" if self._has_shape else "labels"]
