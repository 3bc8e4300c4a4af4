"""Converting other tools' marks (shapes with named fields) to answers of a Twinread kind."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats.answers._labels import FoundLabels
from twinread.formats.answers._marks import CORRECT, TRANSCRIPTION, Field, FieldSurvey, Mark
from twinread.formats.answers._raw_answer import DrawnPart, Given, ImportLog, format_names
from twinread.formats.answers._shapes import NO_AREA
from twinread.formats.icdar import IGNORED_TEXT
from twinread.kinds import Kind
from twinread.kinds.base import Part
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_CAPTION = "label"
_ANY_TEXT = "text"
"""The placeholder label in tools that require a label on every box."""

_IGNORED = Message(
    "Regions that became ignored regions (###, illegible, difficult or iscrowd): %(count)s."
)
_BOXED = Message("Polygons that became their bounding boxes, since a pair has a box: %(count)s.")
_EMPTY = Message("Images with nothing marked, taken as “nothing here”: %(count)s (%(names)s).")
_TEXT_FROM = Message("The text is taken from the field %(names)s.")
_NO_TEXT = Message("Regions without a transcription, whose text is left empty: %(count)s.")
_UNUSED_TEXT = Message("Text fields that are left out: %(names)s.")
_UNUSED_LABELS = Message("Labels that the project’s taxonomy lacks, left out: %(names)s.")
_UNUSED_BOXES = Message("Boxes left out because this kind of answer has none: %(count)s.")
_UNUSED_TAGS = Message("Labels and text for a whole image, left out: %(names)s.")


class _ChoiceLabel(NamedTuple):
    label: str
    """Empty for a choice that is only a placeholder."""
    is_kept: bool


class MarkConverter:
    """Converts marks to answers. Each field's meaning is decided once, from all the files."""

    def __init__(
        self,
        kind: Kind,
        taxonomy: Taxonomy | None,
        log: ImportLog,
        survey: FieldSurvey,
        labels: FoundLabels,
        *,
        any_label: bool,
        ignore_labels: bool,
    ) -> None:
        self._kind, self._taxonomy, self._log, self._found_labels = kind, taxonomy, log, labels
        self._text_field, self._any_label = survey.text_field, any_label
        self._ignore_labels = ignore_labels
        self._drawn: list[DrawnPart] = []
        self._ignored: list[Part] = []
        """`_drawn` and `_ignored` belong to the answer that is being converted."""
        builders: dict[str, Callable[[Mark, str], list[Part]]] = {
            "regions": self._regions,
            "pairs": self._pairs,
            "labels": self._image_labels,
        }
        self._build = builders.get(kind.field, lambda mark, _: self._leave_out(mark))
        self._survey, self._choices = survey, survey.choices
        self._left_out = 0

    def convert(self, raw_answers: Iterable[Given]) -> Iterator[Given]:
        """Yield the answers, which must be those that the survey has seen."""
        texts, marks = self._find_text_fields(), self._survey.marks
        for raw in raw_answers:
            if not raw.answer:
                self._log.note(_EMPTY, raw.image)
            self._drawn, self._ignored = [], []
            with self._log.collecting(raw.where):
                parts = [
                    part
                    for mark in (_with_caption(mark, texts[raw.origin]) for mark in raw.answer)
                    for part in self._build(mark, _first_filled(mark, texts[raw.origin]))
                ]
                ignored = {"ignored": self._ignored} if self._ignored else {}
                yield raw._replace(answer={self._kind.field: parts} | ignored, drawn=self._drawn)
        if marks and marks == self._left_out:
            cause = Message(
                "Nothing that is marked makes an answer of the kind “%(kind)s”.",
                kind=self._kind.name,
            )
            raise InputError(Problem(format_names(texts), cause))

    def _find_text_fields(self) -> dict[str, list[str]]:
        """Return the fields that hold each origin's transcriptions."""
        texts, captioned = self._survey.texts, {}
        for origin, captions in self._survey.captions.items():
            if self._are_transcriptions(captions, self._survey.captions_beside_text[origin]):
                texts[origin].add(_CAPTION)
                captioned[origin] = [_CAPTION]
                self._log.note(_TEXT_FROM, _CAPTION)
            else:
                self._choices[_CAPTION].update(captions)
        if self._text_field and not any(self._text_field in names for names in texts.values()):
            raise InputError(
                Message("No box has text in a field named “%(name)s”.", name=self._text_field)
            )
        return {
            origin: captioned.get(origin) or self._transcription_fields(origin, names)
            for origin, names in texts.items()
        }

    def _are_transcriptions(self, captions: Counter[str], beside_text: int) -> bool:
        """Return whether LabelMe's labels are the text, since most shapes have no other."""
        if self._text_field:
            return self._text_field == _CAPTION
        are_classes = all(fold(value) == _ANY_TEXT or self._is_label(value) for value in captions)
        return 2 * beside_text <= captions.total() and not are_classes

    def _transcription_fields(self, origin: str, names: set[str]) -> list[str]:
        if known := [n for n in (self._text_field, *TRANSCRIPTION, "wrong") if n and n in names]:
            return known
        others = sorted(names.difference(CORRECT)) if self._kind.field != "labels" else []
        if len(others) > 1:
            cause = Message(
                "Several fields hold text: %(names)s. Say which is the transcription with "
                "--text-field.",
                names=format_names(others),
            )
            raise InputError(Problem(origin, cause))
        if others:
            self._log.note(_TEXT_FROM, others[0])
        return others

    def _regions(self, mark: Mark, text_field: str) -> list[Part]:
        if mark.shape is None:
            return self._leave_out(mark)
        text = " ".join(self._texts(mark, [text_field])[0])
        is_ignored = mark.is_ignored or IGNORED_TEXT in (text, mark.caption)
        is_ignored |= mark.is_crowd and not text
        if (is_ignored or not text) and not mark.shape.has_area():  # A stray click.
            self._log.note(NO_AREA)
            return []
        box, polygon, conversion, has_given_points = mark.shape
        region: Part = {"box": box, "polygon": polygon} if polygon else {"box": box}
        self._drawn.append(DrawnPart(mark.entry, region, has_given_points))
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
        wrong, *corrections = self._texts(mark, ["wrong" if is_named else text_field, *CORRECT])
        correct = [text for texts in corrections for text in texts]
        if not correct and not (is_named and wrong):
            return self._leave_out(mark)
        if len(wrong) != len(correct):
            raise InputError(Message("A pair needs both the wrong text and its correction."))
        # Without a taxonomy, a tool's label may just be "typo", so it is not used as a type.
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
            self._drawn += [DrawnPart(mark.entry, pair, False) for pair in pairs]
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
        """Return the texts typed under each of these names. Note any other text as left out."""
        texts: list[list[str]] = [[] for _ in names]
        for name, value, is_text in mark.fields:
            if (is_text or name == self._text_field) and (text := value.strip()):
                if name in names:
                    texts[names.index(name)].append(text)
                elif not any(field.value == value and field.name in names for field in mark.fields):
                    self._log.note(_UNUSED_TEXT, name)
        return texts

    def _labels(self, mark: Mark) -> list[str]:
        fields_by_label, labels = {}, []
        for name, value, is_text in mark.fields:
            if is_text or name == self._text_field:
                continue
            if (choice := self._choice_labels[name, value]).label:
                fields_by_label[choice.label] = name
                if choice.is_kept:
                    labels.append(choice.label)
                else:
                    self._log.note(_UNUSED_LABELS, value)
        self._found_labels.add(fields_by_label)
        return labels

    @cached_property
    def _choice_labels(self) -> dict[tuple[str, str], _ChoiceLabel]:
        """Return the label that each choice of each field means.

        If the taxonomy has any of a field's choices, the field holds labels, and its other choices
        are errors. If it has none, the field is about something else.
        """
        fields_with = Counter(value for values in self._choices.values() for value in values)
        choices = {}
        for name, values in self._choices.items():
            labels = {v: self._label_for(name, v, is_shared=fields_with[v] > 1) for v in values}
            known = set(filter(self._is_label, labels.values()))
            if self._kind.field == "pairs" and len(values) == 1 and not known:
                labels = dict.fromkeys(values, "")  # Such as "typo" on every box: it is no type.
            keeps_all = self._any_label or bool(known and not self._ignore_labels)
            for value, label in labels.items():
                choices[name, value] = _ChoiceLabel(label, keeps_all or label in known)
        if self._kind.needs_taxonomy and not any(m.label and m.is_kept for m in choices.values()):
            # Every answer would be empty, so let each row report the label that is unknown.
            return {key: _ChoiceLabel(m.label or key[1], True) for key, m in choices.items()}
        return choices

    def _label_for(self, field: str, value: str, *, is_shared: bool) -> str:
        """Return a choice's label. It names the field too if several share a choice, like "yes"."""
        qualified = f"{field}: {value}" if is_shared else value
        if known := next(filter(self._is_label, (qualified, value)), None):
            return known
        return "" if fold(value) in ("", _ANY_TEXT) else qualified

    def _is_label(self, value: str) -> bool:
        return bool(self._taxonomy and self._taxonomy.has(value))


def _with_caption(mark: Mark, text_fields: Sequence[str]) -> Mark:
    if not mark.caption:
        return mark
    caption = Field(_CAPTION, mark.caption, is_text=_CAPTION in text_fields)
    return mark._replace(fields=[*mark.fields, caption])


def _first_filled(mark: Mark, names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    filled = {field.name for field in mark.fields if field.value.strip()}
    return next((name for name in names if name in filled), "")
