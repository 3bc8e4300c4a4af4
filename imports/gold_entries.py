"""Each image's imported gold: building it, checking it against the project, and saving it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from adjudication.gold import record_gold
from adjudication.models import Gold, Origin
from annotation.db.chunks import CHUNK
from annotation.models import Image, Item, Project, Subject
from annotation.queue.seats import LockedSubject, lock_all
from annotation.stages.screening import Screen
from questions.models import Question, Wording
from twinread import kinds
from twinread.boxes import SCALE
from twinread.errors import InputError, Message, Problem
from twinread.formats.finished import Asked, Record
from twinread.formats.spool import Spool
from twinread.kinds.base import MAX_PARTS, Part
from twinread.languages import UNDETERMINED
from twinread.taxonomy import Taxonomy

MAX_ID_LENGTH = 100
"""The longest case id that a run can store."""

_NUMBERED = re.compile(r"(?P<key>.*)-(?P<number>[1-9][0-9]{0,5})")


@dataclass
class Entry:
    """One image's gold. Its language, rights and origin come from `first`, its first record."""

    item: Item
    first: Record
    bodies: Spool[kinds.Answer]
    body_key: int = 0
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
        entry.body_key = self._bodies.put(whole)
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
    """Return the entries that the project lacks, and append each conflict to `problems`.

    This locks the existing images, so it needs a transaction.
    """
    new_entries = []
    for chunk in _chunks(sorted(entries, key=lambda entry: entry.item.pk or 0)):
        existing = project.items.filter(key__in=[entry.item.key for entry in chunk])
        busy = {
            locked.subject.item_id
            for locked in _lock_blind_subjects(existing)
            if _has_started(locked)
        }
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
    problems += _clashing_ids(project, new_entries)
    return new_entries


def _lock_blind_subjects(items: Iterable[Item]) -> list[LockedSubject]:
    """Lock the images' screening and annotation subjects. Pilots do not affect gold."""
    subjects = lock_all(Subject.objects.filter(item__in=items))
    return [
        locked
        for locked in subjects
        if locked.subject.round or any(s.stage == Screen.name for s in locked.seats)
    ]


def _has_started(locked: LockedSubject) -> bool:
    return bool(locked.subject.round) and any(seat.holder_id for seat in locked.seats)


def _clashing_ids(project: Project, entries: Sequence[Entry]) -> Iterator[Problem]:
    """Yield a problem for each question id that an item or another question has or may get."""
    keys = {*project.items.values_list("key", flat=True), *(entry.item.key for entry in entries)}
    imported_ids = set(project.questions.exclude(given_key="").values_list("given_key", flat=True))
    for entry in entries:
        for asked, _ in entry.questions:
            owner = (numbered := _NUMBERED.fullmatch(asked.id)) and numbered["key"]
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


def save(project: Project, entries: Sequence[Entry]) -> None:
    """Save the entries, in the transaction of `find_new_entries`, after storing their files."""
    # In one order, so that imports into two projects cannot deadlock on the same pictures.
    images = {entry.item.image_id: entry.item.image for entry in entries if not entry.item.pk}
    Image.objects.bulk_create([images[key] for key in sorted(images)], CHUNK, ignore_conflicts=True)
    for chunk in _chunks(entries):
        subjects = _save_items([_fill_in_item(entry) for entry in chunk])
        Origin.objects.bulk_create(Origin(item=e.item, facts=e.first.origin) for e in chunk)
        _save_questions(project, chunk)
        decided_by = Gold.DecidedBy.IMPORTED
        golds = [
            Gold(item=e.item, subject=subjects[e.item.pk], body=e.body, decided_by=decided_by)
            for e in chunk
        ]
        record_gold(project, golds)


def _fill_in_item(entry: Entry) -> Item:
    """Return the entry's item, with its blank details filled in from the file."""
    item, record = entry.item, entry.first
    if item.language == UNDETERMINED:
        item.language = record.language
    for name, text in record.rights.items():
        setattr(item, name, getattr(item, name) or text)
    item.split, item.metadata = item.split or record.split, {**record.metadata, **item.metadata}
    item.redistributable &= record.redistributable and not record.picture.withheld_sha256
    return item


def _save_items(items: Sequence[Item]) -> dict[int, Subject]:
    """Save the items and return their round 1 subjects by item id, with no seat on offer."""
    old = [item for item in items if item.pk]
    fields = ["language", "source", "url", "licence", "redistributable", "split", "metadata"]
    Item.objects.bulk_update(old, fields)
    Item.objects.bulk_create([item for item in items if not item.pk])
    subjects = {}
    for locked in _lock_blind_subjects(old):
        locked.close()
        if locked.subject.round:
            subjects[locked.subject.item_id] = locked.subject
    missing = [Subject(item=item) for item in items if item.pk not in subjects]
    return subjects | {s.item_id: s for s in Subject.objects.bulk_create(missing)}


def _save_questions(project: Project, entries: Sequence[Entry]) -> None:
    pairs = [pair for entry in entries for pair in _build_questions(project, entry)]
    subjects = Subject.objects.bulk_create(
        Subject(item=question.item, round=None) for question, _ in pairs
    )
    # A wording has its subject's id, and the database checks the link only at the commit.
    for (question, _), subject in zip(pairs, subjects, strict=True):
        question.wording_id = subject.pk
    Question.objects.bulk_create(question for question, _ in pairs)
    Wording.objects.bulk_create(
        Wording(
            subject_id=question.wording_id,
            question=question,
            text=asked.wording,
            outcome=Wording.Outcome.IMPORTED,
            provenance=asked.provenance,
        )
        for question, asked in pairs
    )


def _build_questions(project: Project, entry: Entry) -> Iterator[tuple[Question, Asked]]:
    """Yield an entry's unsaved questions.

    An id of the usual form `KEY-NUMBER` keeps its number, so that no later question gets that id.
    """
    matches = (_NUMBERED.fullmatch(asked.id) for asked, _ in entry.questions)
    numbers = {m[0]: int(m["number"]) for m in matches if m and m["key"] == entry.item.key}
    spare = count(max(numbers.values(), default=0) + 1)
    for asked, region in entry.questions:
        question = Question(
            project=project,
            item=entry.item,
            number=numbers.get(asked.id) or next(spare),
            region=region,
            state=Question.State.IMPORTED,
            given_key=asked.id,
            also_accepted=list(asked.also_accepted),
            boxless=asked.boxless,
        )
        yield question, asked


def _chunks(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    return (entries[start : start + CHUNK] for start in range(0, len(entries), CHUNK))
