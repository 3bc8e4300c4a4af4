"""Reading the parts of a release that runs and scoring need."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from twinread.boxes import Box
from twinread.errors import InputError, Message, Problem
from twinread.formats._zip_reading import ZipReader
from twinread.formats.lines import MAX_PROBLEMS, parse_json
from twinread.formats.predictions import Id
from twinread.formats.release import BENCHMARK, FORMAT
from twinread.item_details import split_name
from twinread.kinds import Kind, kind_named
from twinread.kinds.base import Text
from twinread.kinds.parsing import get_field
from twinread.kinds.scorers import Item, Question
from twinread.languages import language_tag
from twinread.taxonomy import Taxonomy

MAX_BYTES = 1_000_000_000

_Side = Annotated[int, Field(gt=0, le=10**9)]


class _Question(BaseModel):
    id: Id
    question: Text | None = None
    answer: Text
    box: Box
    labels: list[Text] | None = None
    also_accepted: list[Text] | None = None
    boxless: bool = False


class _Item(BaseModel):
    id: Id
    answer: dict[str, object]
    language: Annotated[str, AfterValidator(language_tag)] | None = None
    width: _Side | None = None
    height: _Side | None = None
    questions: list[_Question] | None = None
    split: Annotated[Text, AfterValidator(split_name)] | None = None


class _Identified(BaseModel):
    id: Id


class _HiddenItem(_Identified):
    questions: list[_Identified] = []


class _Protocol(BaseModel):
    on_disagreement: str | None = None
    unit: Literal["word", "line", "any"] = "any"


class _Counts(BaseModel):
    partly_annotated: int | None = None


class _Release(BaseModel):
    kind: str
    taxonomy: Taxonomy | None = None
    protocol: _Protocol | None = None
    counts: _Counts | None = None
    items: list[object]


@dataclass(frozen=True)
class Benchmark:
    kind: Kind
    items: Sequence[Item]
    taxonomy: Taxonomy | None = None
    drops_disputes: bool = False
    """Whether disputed parts were dropped from the gold without becoming ignored regions."""
    partial: bool = False
    """Whether some gold was imported from a source that does not mark all of an image's text."""
    unit: str = "any"
    """What one region is: a word, a line, or any."""
    has_ignored_regions: bool = False
    """Whether any image of the whole release has one."""
    unscored_ids: frozenset[str] = frozenset()
    """The ids of items and questions that are hidden or left out. Their predictions are skipped."""

    @classmethod
    def read(cls, data: object) -> Self:
        """Build a benchmark from the parsed contents of benchmark.json."""
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError(
                Message("A benchmark is an object whose “format” is “%(format)s”.", format=FORMAT)
            )
        try:
            release = _Release.model_validate(data)
        except ValidationError as error:
            raise InputError.from_validation(error) from None
        kind = kind_named(release.kind)
        protocol = release.protocol or _Protocol()
        partly = release.counts.partly_annotated if release.counts else None
        drops = protocol.on_disagreement == "drop" if partly is None else partly > 0
        partial = any(get_field(get_field(item, "imported"), "partial") for item in release.items)
        items, hidden_ids = _items(release.items, kind)
        ignores = any("ignored" in item.answer for item in items)
        return cls(
            kind, items, release.taxonomy, drops, partial, protocol.unit, ignores, hidden_ids
        )

    def limited_to(self, split: str) -> Self:
        """Return the benchmark of one split, which skips the predictions for the others."""
        split = split_name(split)
        if not (items := [item for item in self.items if item.split == split]):
            raise InputError(
                Message("No item with an answer is in the split “%(split)s”.", split=split)
            )
        others = (item for item in self.items if item.split != split)
        ids = {id_ for item in others for id_ in (item.id, *(q.id for q in item.questions))}
        return replace(self, items=items, unscored_ids=self.unscored_ids | ids)


def read_benchmark(path: Path) -> Benchmark:
    """Read a release's folder, its zip, or its benchmark.json alone."""
    contents = read_contents(path)
    try:
        return Benchmark.read(contents)
    except InputError as error:
        raise error.at(display_name(path)) from None


def display_name(path: Path) -> str:
    return f"{path.resolve().name}/{BENCHMARK}" if path.is_dir() else path.name


def read_contents(path: Path) -> Any:
    name = display_name(path)
    try:
        source = path / BENCHMARK if path.is_dir() else path
        with source.open("rb") as file:
            is_zipped = file.peek(2).startswith(b"PK")
            text = (
                _read_from_zip(source)
                if is_zipped
                else _read_text(iter(lambda: file.read(2**20), b""))
            )
        return parse_json(text)
    except OSError as error:
        cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
        raise InputError(Problem(name, cause)) from None
    except InputError as error:
        raise error.at(name) from None


def _read_from_zip(path: Path) -> str:
    with ZipReader(path) as archive:
        # Zipping a release's folder again puts the folder itself in the zip.
        members = archive.find(BENCHMARK)
        if len(members) != 1:
            raise InputError(Message("The zip must hold exactly one benchmark.json."))
        _require_small(members[0].size)
        return _read_text(members[0].chunks())


def _read_text(chunks: Iterable[bytes]) -> str:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        _require_small(len(content))
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(Message("This is not UTF-8 text. Save the file as UTF-8.")) from None


def _require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(Message("benchmark.json is larger than 1 GB."))


def _items(rows: Sequence[object], kind: Kind) -> tuple[list[Item], frozenset[str]]:
    """Return the items that have gold, and the ids of the hidden items and their questions."""
    if not rows:
        raise InputError(Message("The benchmark has no items."))
    items, problems, hidden_ids = [], [], set()
    for index, row in enumerate(rows):
        try:
            if get_field(row, "hidden") is True:
                hidden_ids.update(_hidden_ids(row))
            else:
                items.append(_item(row, kind))
        except InputError as error:
            problems += error.at(f"items[{index}]").problems
            if len(problems) >= MAX_PROBLEMS:
                break
    ids = Counter(item.id for item in items)
    ids.update(question.id for item in items for question in item.questions)
    problems += [
        Problem("", Message("The id “%(id)s” is there more than once.", id=id_))
        for id_, count in ids.items()
        if count > 1
    ]
    if problems:
        raise InputError(*problems)
    if not items:
        raise InputError(
            Message("All of this benchmark’s answers are hidden. Submit predictions on its page.")
        )
    return items, frozenset(hidden_ids)


def _hidden_ids(row: object) -> list[str]:
    try:
        item = _HiddenItem.model_validate(row)
    except ValidationError as error:
        raise InputError.from_validation(error) from None
    return [item.id, *(question.id for question in item.questions)]


def _item(row: object, kind: Kind) -> Item:
    if not isinstance(row, dict):
        raise InputError(Message("An item is an object with “id” and “answer”."))
    try:
        fields = _Item.model_validate(row)
    except ValidationError as error:
        raise InputError.from_validation(error) from None
    item = Item(
        fields.id,
        kind.read(fields.answer),
        fields.language or language_tag(""),
        split=fields.split or "",
    )
    if not kind.has_questions:
        return item
    if fields.width is None or fields.height is None:
        raise InputError(Message("Scoring boxes needs the image’s “width” and “height”."))
    questions = [
        Question(
            q.id,
            q.answer,
            q.box,
            q.labels or (),
            q.question or "",
            q.also_accepted or (),
            q.boxless,
        )
        for q in fields.questions or ()
    ]
    return item._replace(size=(fields.width, fields.height), questions=questions)
