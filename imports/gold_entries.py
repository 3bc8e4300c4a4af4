"""Each image's imported gold: building it, and checking it against the project."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from adjudication.models import Gold
from annotation.db.chunks import chunks_of
from annotation.models import Item, Project, Seat
from questions.models import Question
from twinread import kinds
from twinread.boxes import SCALE
from twinread.errors import InputError, Message, Problem
from twinread.formats.finished import Asked, Record
from twinread.formats.spool import Spool
from twinread.kinds.base import MAX_PARTS, Part
from twinread.taxonomy import Taxonomy

MAX_ID_LENGTH = 100
"""The longest case id that a run can store."""

NUMBERED_ID = re.compile(r"(?P<key>.*)-(?P<number>[1-9][0-9]{0,5})")


@dataclass
class Entry:
    """One image's gold. Its language, rights and origin come from `first`, its first record."""

    item: Item
    first: Record
    bodies: Spool[kinds.Answer]
    body_key: int = 0
    part_count: int = 0
    questions: list[tuple[Asked, Part]] = field(default_factory=list)

    @property
    def body(self) -> kinds.Answer:
        """Return a copy of the gold, which is on disk since a data set's may not fit in memory."""
        return self.bodies.get(self.body_key)


class Entries:
    """Groups a file's records into one `Entry` for each image."""

    def __init__(self, project: Project, taxonomy: Taxonomy | None, *, of_rows: bool) -> None:
        self._project, self._taxonomy, self._of_rows = project, taxonomy, of_rows
        self.by_key: dict[str, Entry] = {}
        self._bodies = Spool[kinds.Answer]()

    def add(self, record: Record, item: Item) -> None:
        kind, size = self._project.kind, item.image.size
        raw = _in_pixels(record.answer, item) if self._of_rows else record.answer
        body = kind.clean(record.fit(size) if record.fit else raw, self._taxonomy, size)
        entry = self.by_key.setdefault(item.key, Entry(item, record, self._bodies))
        whole = body
        if entry.first is not record:
            self._require_same_image(entry.first, record, item)
            parts = (whole := entry.body)[kind.field]
            parts += [part for part in body[kind.field] if part not in parts]
        entry.body_key, entry.part_count = self._bodies.put(whole), len(whole[kind.field])
        entry.questions += [(asked, body[kind.field][asked.place]) for asked in record.questions]
        if len(entry.questions) > MAX_PARTS:
            raise InputError(Message("An image has at most %(most)s questions.", most=MAX_PARTS))

    def finish(self) -> list[Entry]:
        """Return the entries, with regions trimmed and in reading order like any other gold."""
        for entry in self.by_key.values():
            entry.body_key = self._bodies.put(_as_gold(self._project, entry.body))
            entry.questions = [
                (asked, _as_gold(self._project, {"regions": [region]})["regions"][0])
                for asked, region in entry.questions
            ]
        return list(self.by_key.values())

    def _require_same_image(self, first: Record, other: Record, item: Item) -> None:
        """Refuse a second record for an image, unless both rows surely mean the same picture.

        Two file names that only end alike may be different pictures.
        """
        a, b = first.picture, other.picture
        if not self._of_rows or not (a is b or (a.read and b.read)):
            raise InputError(
                Message(
                    "Both “%(one)s” and “%(other)s” fit the image %(name)s.",
                    one=a.name,
                    other=b.name,
                    name=item.name,
                )
            )


def _as_gold(project: Project, body: kinds.Answer) -> kinds.Answer:
    return project.kind.as_gold(body, project.rules) if "regions" in body else body


def _in_pixels(answer: kinds.Answer, item: Item) -> kinds.Answer:
    [region], sides = answer["regions"], item.image.size * 2
    box = [round(edge * side / SCALE, 3) for edge, side in zip(region["box"], sides, strict=True)]
    return {"regions": [region | {"box": box}]}


def find_new_entries(
    project: Project, entries: Sequence[Entry], problems: list[Problem]
) -> list[Entry]:
    """Return the entries that the project lacks, and append each conflict to `problems`."""
    new_entries = []
    for chunk in chunks_of(sorted(entries, key=lambda entry: entry.item.pk or 0)):
        existing = project.items.filter(key__in=[entry.item.key for entry in chunk])
        held = Seat.objects.filter(subject__round__isnull=False, holder__isnull=False)
        busy = set(held.filter(subject__item__in=existing).values_list("subject__item", flat=True))
        states = {key: (pk, state) for key, pk, state in existing.values_list("key", "pk", "state")}
        golds = dict(Gold.objects.current().filter(item__in=existing).values_list("item", "body"))
        asked = defaultdict(set)
        for question in Question.objects.filter(item__in=existing).select_related("item"):
            asked[question.item_id].add(question.key)
        for entry in chunk:
            pk, state = states.get(entry.item.key, (None, Item.State.NEW))
            if pk != entry.item.pk:
                cause = Message("The image has changed meanwhile. Look at it again.")
            elif pk in golds:
                is_same = _as_gold(project, golds[pk]) == entry.body
                if is_same and asked[pk] >= {q.id for q, _ in entry.questions}:
                    continue
                cause = Message("%(name)s has other gold already.", name=entry.item.name)
            elif state in (Item.State.REJECTED, Item.State.PRACTICE):
                cause = Message(
                    "“%(name)s” is not kept for annotation, or not yet.", name=entry.item.name
                )
            elif pk in busy:
                cause = Message("Annotators have begun on %(name)s.", name=entry.item.name)
            else:
                new_entries.append(entry)
                continue
            problems.append(Problem(entry.first.where, cause))
    return new_entries


def find_clashing_ids(project: Project, entries: Sequence[Entry]) -> Iterator[Problem]:
    """Yield a problem for each question id that an item or another question has or may get."""
    keys = {*project.items.values_list("key", flat=True), *(entry.item.key for entry in entries)}
    imported_ids = set(project.questions.exclude(given_key="").values_list("given_key", flat=True))
    for entry in entries:
        for asked, _ in entry.questions:
            owner = (numbered := NUMBERED_ID.fullmatch(asked.id)) and numbered["key"]
            if len(asked.id) > MAX_ID_LENGTH:
                cause = Message("An id is a short text or a whole number.")
            elif (
                asked.id in imported_ids
                or asked.id in keys
                or (owner in keys and owner != entry.item.key)
            ):
                cause = Message("The id “%(id)s” is taken in this project.", id=asked.id)
            else:
                continue
            yield Problem(entry.first.where, cause)
