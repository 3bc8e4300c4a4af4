"""Other tools have no kinds, only shapes with named fields. This makes answers of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from twinread.boxes import Box
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers._given import Given, Log, some_of
from twinread.formats.answers._shapes import NO_AREA, Shape
from twinread.kinds import KINDS, Kind
from twinread.kinds.base import Part
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_TRANSCRIPTION = ("transcription", "transcript", "text", "utf8_string")
_CORRECT = ("correct", "correction")
TEXT_FIELDS = frozenset({*_TRANSCRIPTION, "wrong", *_CORRECT})
"""Names that hold typed text even where a file does not say so."""
_ANY_TEXT = "text"
"""The one label of a tool that demands a label on every box."""

UNREADABLE = Message("Regions marked to be ignored (### or iscrowd), left out: %(count)s.")
_EMPTY = Message("Images with nothing marked, taken as “nothing here”: %(count)s (%(names)s).")
_TEXT_FROM = Message("The text is taken from the field %(names)s.")
_NO_TEXT = Message("Regions without a transcription, whose text is left empty: %(count)s.")
_UNUSED_TEXT = Message("Text fields that are left out: %(names)s.")
_UNUSED_LABELS = Message("Labels that the project’s taxonomy lacks, left out: %(names)s.")
_UNUSED_BOXES = Message("Boxes that answers of this kind have no place for, left out: %(count)s.")
_UNUSED_TAGS = Message("Labels and text for a whole image, left out: %(names)s.")

field_name = lru_cache(maxsize=256)(fold)


class Field(NamedTuple):
    name: str
    """As `field_name` spells it."""
    value: str
    is_text: bool = False
    """Typed, rather than chosen from a list."""


class Mark(NamedTuple):
    shape: Shape | None
    """None for what is said of the whole image."""
    fields: list[Field]


def attribute(name: str, value: object) -> list[Field]:
    """An attribute of unstated type. A ticked box is a label, and a number is nothing."""
    folded = field_name(name)
    if folded in TEXT_FIELDS and type(value) in (str, int):
        return [Field(folded, str(value), True)]
    if value is True or value == "true":
        return [Field(folded, name)]
    is_choice = isinstance(value, str) and value not in ("false", "__undefined__")
    return [Field(folded, str(value))] if is_choice else []


def kind_of_marks(marked: Sequence[Given]) -> Kind:
    marks = [mark for given in marked for mark in given.answer]
    if any(f.is_text and f.value and f.name in _CORRECT for mark in marks for f in mark.fields):
        return KINDS["corrections"]
    return KINDS["regions" if any(mark.shape for mark in marks) else "labels"]


class Converter:
    """What a field means is decided once, from all the files, so that it is one thing for all."""

    def __init__(
        self, kind: Kind, taxonomy: Taxonomy | None, log: Log, text_field: str, *, any_label: bool
    ) -> None:
        self._kind, self._taxonomy, self._log = kind, taxonomy, log
        self._text_field, self._any_label = fold(text_field) or None, any_label
        builders: dict[str, Callable[[Mark, str], list[Part]]] = {
            "regions": self._regions,
            "pairs": self._pairs,
            "labels": self._image_labels,
        }
        self._build = builders[kind.field]
        self._choices: dict[str, set[str]] = defaultdict(set)
        self._left_out = 0

    def convert(self, marked: list[Given]) -> Iterator[Given]:
        """Empties `marked` on the way, so that marks and answers are not all held at once."""
        texts = self._survey(marked)
        marks = sum(len(given.answer) for given in marked)
        marked.reverse()
        while marked:
            given = marked.pop()
            if not given.answer:
                self._log.note(_EMPTY, given.image)
            with self._log.collecting(given.where):
                parts = [
                    part
                    for mark in given.answer
                    for part in self._build(mark, _first_filled(mark, texts[given.origin]))
                ]
                yield given._replace(answer={self._kind.field: parts})
        if marks and marks == self._left_out:
            cause = Message(
                "Nothing that is marked makes an answer of the kind “%(kind)s”.",
                kind=self._kind.name,
            )
            raise InputError(Problem(some_of(texts), cause))

    def _survey(self, marked: Sequence[Given]) -> dict[str, list[str]]:
        """Gather the choices, and return the fields that hold each origin's transcriptions."""
        texts: dict[str, set[str]] = defaultdict(set)
        for given in marked:
            names = texts[given.origin]
            for mark in given.answer:
                for name, value, is_text in mark.fields:
                    if not is_text and name != self._text_field:
                        self._choices[name].add(value)
                    elif mark.shape and value.strip():
                        names.add(name)
        if self._text_field and not any(self._text_field in names for names in texts.values()):
            raise InputError(
                Message("No box has text in a field named “%(name)s”.", name=self._text_field)
            )
        return {origin: self._transcription(origin, names) for origin, names in texts.items()}

    def _transcription(self, origin: str, names: set[str]) -> list[str]:
        if known := [n for n in (self._text_field, *_TRANSCRIPTION, "wrong") if n and n in names]:
            return known
        others = sorted(names.difference(_CORRECT)) if self._kind.field != "labels" else []
        if len(others) > 1:
            cause = Message(
                "Several fields hold text: %(names)s. Say which is the transcription with "
                "--text-field.",
                names=some_of(others),
            )
            raise InputError(Problem(origin, cause))
        if others:
            self._log.note(_TEXT_FROM, others[0])
        return others

    def _regions(self, mark: Mark, text_field: str) -> list[Part]:
        if mark.shape is None:
            return self._leave_out(mark)
        text = " ".join(self._texts(mark, [text_field])[0])
        if text == "###":
            self._log.note(UNREADABLE)
            return []
        box = self._box(mark.shape)
        if not text and min(box[2] - box[0], box[3] - box[1]) < 0.01:  # A stray click.
            self._log.note(NO_AREA)
            return []
        if not text:
            self._log.note(_NO_TEXT)
        return [{"box": box, "text": text, "labels": self._labels(mark)}]

    def _pairs(self, mark: Mark, text_field: str) -> list[Part]:
        is_named = any(field.name == "wrong" for field in mark.fields)
        wrong, *corrections = self._texts(mark, ["wrong" if is_named else text_field, *_CORRECT])
        correct = [text for texts in corrections for text in texts]
        if not correct and not (is_named and wrong):
            return self._leave_out(mark)
        if len(wrong) != len(correct):
            raise InputError(Message("A pair needs both the wrong text and its correction."))
        # With no taxonomy to tell them apart, a tool's label is as likely "typo" as a type.
        types = self._labels(mark) if not self._any_label else []
        if len(types) > 1:
            raise InputError(Message("A pair has exactly one type."))
        return [
            {"wrong": before, "correct": after}
            | ({"type": types[0]} if types else {})
            | ({"box": self._box(mark.shape)} if mark.shape else {})
            for before, after in zip(wrong, correct, strict=True)
        ]

    def _image_labels(self, mark: Mark, text_field: str) -> list[Part]:
        if mark.shape or all(field.is_text for field in mark.fields):
            return self._leave_out(mark)
        self._texts(mark, [])
        return self._labels(mark)

    def _box(self, shape: Shape) -> Box:
        if shape.conversion:
            self._log.note(shape.conversion)
        return list(shape.box)

    def _leave_out(self, mark: Mark) -> list[Part]:
        self._left_out += 1
        if mark.shape:
            self._log.note(_UNUSED_BOXES)
        else:
            for field in mark.fields:
                self._log.note(_UNUSED_TAGS, field.name)
        return []

    def _texts(self, mark: Mark, names: Sequence[str]) -> list[list[str]]:
        """What was typed under each of these names. Any other text is noted as left out."""
        found: list[list[str]] = [[] for _ in names]
        for name, value, is_text in mark.fields:
            if (is_text or name == self._text_field) and (text := value.strip()):
                if name in names:
                    found[names.index(name)].append(text)
                elif not any(field.value == value and field.name in names for field in mark.fields):
                    self._log.note(_UNUSED_TEXT, name)
        return found

    def _labels(self, mark: Mark) -> list[str]:
        labels = []
        for name, value, is_text in mark.fields:
            if is_text or name == self._text_field:
                continue
            if label := self._meanings.get((name, value)):
                labels.append(label)
            elif label is None:
                self._log.note(_UNUSED_LABELS, value)
        return labels

    @cached_property
    def _meanings(self) -> dict[tuple[str, str], str]:
        """The label that each choice means, or "" where it says nothing.

        A field counts if the taxonomy has any of its choices, and the others are then errors. A
        field of which it has none is about something else.
        """
        fields_with: dict[str, int] = defaultdict(int)
        for values in self._choices.values():
            for value in values:
                fields_with[value] += 1
        meanings = {}
        for name, values in self._choices.items():
            known = {value for value in values if self._is_label(value)}
            for value in values:
                if value not in known and fold(value) in ("", _ANY_TEXT):
                    meanings[name, value] = ""
                elif known:
                    meanings[name, value] = value
                elif self._any_label:  # "Yes" to one question is not "yes" to another.
                    meanings[name, value] = f"{name}: {value}" if fields_with[value] > 1 else value
        if self._kind.needs_taxonomy and not any(meanings.values()):
            # Every answer would be empty, so each row is to say what the taxonomy lacks.
            return {(name, v): v for name, values in self._choices.items() for v in values}
        return meanings

    def _is_label(self, value: str) -> bool:
        with suppress(InputError):
            return bool(self._taxonomy and self._taxonomy.resolve(value))
        return False


def _first_filled(mark: Mark, names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    filled = {field.name for field in mark.fields if field.value.strip()}
    return next((name for name in names if name in filled), "")
