"""Other tools have no kinds, only shapes with named fields. This makes answers of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats.answers._given import Drawn, Given, Log, some_of
from twinread.formats.answers._labels import FoundLabels
from twinread.formats.answers._shapes import NO_AREA, Shape
from twinread.formats.icdar import IGNORED_TEXT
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

_IGNORED = Message("Regions that became ignored regions (### or iscrowd): %(count)s.")
_BOXED = Message("Polygons that became their bounding boxes, since a pair has a box: %(count)s.")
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
    entry: str = ""
    """Where it is in the file, for messages."""
    is_crowd: bool = False
    """COCO's `iscrowd`. CVAT sets it on every mask, so it means ignored only without text."""


class _Meaning(NamedTuple):
    label: str
    """Empty for a choice that says nothing."""
    is_kept: bool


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
        self,
        kind: Kind,
        taxonomy: Taxonomy | None,
        log: Log,
        text_field: str,
        labels: FoundLabels,
        *,
        any_label: bool,
        ignore_labels: bool,
    ) -> None:
        self._kind, self._taxonomy, self._log, self._found = kind, taxonomy, log, labels
        self._text_field, self._any_label = fold(text_field) or None, any_label
        self._ignore_labels = ignore_labels
        self._drawn: list[Drawn] = []
        self._ignored: list[Part] = []
        """Both of the answer that is being converted."""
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
            self._drawn, self._ignored = [], []
            with self._log.collecting(given.where):
                parts = [
                    part
                    for mark in given.answer
                    for part in self._build(mark, _first_filled(mark, texts[given.origin]))
                ]
                ignored = {"ignored": self._ignored} if self._ignored else {}
                yield given._replace(answer={self._kind.field: parts} | ignored, drawn=self._drawn)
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
        is_ignored = text == IGNORED_TEXT or (mark.is_crowd and not text)
        if (is_ignored or not text) and not mark.shape.has_area():  # A stray click.
            self._log.note(NO_AREA)
            return []
        box, polygon, conversion, has_given_points = mark.shape
        region: Part = {"box": box, "polygon": polygon} if polygon else {"box": box}
        self._drawn.append(Drawn(mark.entry, region, has_given_points))
        if conversion:
            self._log.note(conversion)
        if is_ignored:
            self._log.note(_IGNORED)
            self._ignored.append(region)
            return []
        if not text:
            self._log.note(_NO_TEXT)
        region.update(text=text, labels=self._labels(mark))
        return [region]

    def _pairs(self, mark: Mark, text_field: str) -> list[Part]:
        is_named = any(field.name == "wrong" for field in mark.fields)
        wrong, *corrections = self._texts(mark, ["wrong" if is_named else text_field, *_CORRECT])
        correct = [text for texts in corrections for text in texts]
        if not correct and not (is_named and wrong):
            return self._leave_out(mark)
        if len(wrong) != len(correct):
            raise InputError(Message("A pair needs both the wrong text and its correction."))
        # With no taxonomy to tell them apart, a tool's label is as likely "typo" as a type.
        labels = self._labels(mark)
        types = [] if self._any_label else labels
        if len(types) > 1:
            raise InputError(Message("A pair has exactly one type."))
        pairs: list[Part] = [
            {"wrong": before, "correct": after}
            | ({"type": types[0]} if types else {})
            | ({"box": mark.shape.box} if mark.shape else {})
            for before, after in zip(wrong, correct, strict=True)
        ]
        if mark.shape:
            self._drawn += [Drawn(mark.entry, pair, False) for pair in pairs]
            if mark.shape.polygon:
                self._log.note(_BOXED)
        return pairs

    def _image_labels(self, mark: Mark, text_field: str) -> list[Part]:
        if mark.shape or all(field.is_text for field in mark.fields):
            return self._leave_out(mark)
        self._texts(mark, [])
        return self._labels(mark)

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
        found, labels = {}, []
        for name, value, is_text in mark.fields:
            if is_text or name == self._text_field:
                continue
            if (meaning := self._meanings[name, value]).label:
                found[meaning.label] = name
                if meaning.is_kept:
                    labels.append(meaning.label)
                else:
                    self._log.note(_UNUSED_LABELS, value)
        self._found.add(found)
        return labels

    @cached_property
    def _meanings(self) -> dict[tuple[str, str], _Meaning]:
        """Return the label that each choice of each field means.

        A field counts if the taxonomy has any of its choices, and the others are then errors. A
        field of which it has none is about something else.
        """
        fields_with = Counter(value for values in self._choices.values() for value in values)
        meanings = {}
        for name, values in self._choices.items():
            labels = {v: self._label_for(name, v, is_shared=fields_with[v] > 1) for v in values}
            known = set(filter(self._is_label, labels.values()))
            if self._kind.field == "pairs" and len(values) == 1 and not known:
                labels = dict.fromkeys(values, "")  # Such as "typo" on every box: it is no type.
            keeps_all = self._any_label or bool(known and not self._ignore_labels)
            for value, label in labels.items():
                meanings[name, value] = _Meaning(label, keeps_all or label in known)
        if self._kind.needs_taxonomy and not any(m.label and m.is_kept for m in meanings.values()):
            # Every answer would be empty, so each row is to say what the taxonomy lacks.
            return {key: _Meaning(m.label or key[1], True) for key, m in meanings.items()}
        return meanings

    def _label_for(self, field: str, value: str, *, is_shared: bool) -> str:
        """Name the field too if several share a choice: "yes" to one is not "yes" to another."""
        qualified = f"{field}: {value}" if is_shared else value
        if known := next(filter(self._is_label, (qualified, value)), None):
            return known
        return "" if fold(value) in ("", _ANY_TEXT) else qualified

    def _is_label(self, value: str) -> bool:
        return bool(self._taxonomy and self._taxonomy.has(value))


def _first_filled(mark: Mark, names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    filled = {field.name for field in mark.fields if field.value.strip()}
    return next((name for name in names if name in filled), "")
