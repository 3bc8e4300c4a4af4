"""Saving imported gold. `annotation.queue.reservations` explains the steps."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from operator import attrgetter

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from adjudication.gold import record_gold
from adjudication.models import Gold, Origin
from annotation import jobs
from annotation.db import insert_values
from annotation.db.chunks import id_list
from annotation.db.pacing import in_short_transactions, write_batches
from annotation.images.items import insert_images
from annotation.models import Item, Project, Seat, Subject
from annotation.queue import reservations
from annotation.queue.leases import held, lapse
from annotation.queue.seats import LockedSubject, lock_all
from annotation.stages.screening import Screen
from imports.gold_entries import NUMBERED_ID, Entry, find_clashing_ids, find_new_entries
from questions.models import Question, Wording
from twinread.errors import InputError, Problem
from twinread.formats.finished import Asked
from twinread.languages import UNDETERMINED

USUAL_PARTS = 5
_DETAILS = ["language", "source", "url", "licence", "redistributable", "split", "metadata"]


def require_new(
    project: Project, entries: Sequence[Entry], problems: list[Problem], progress: jobs.Progress
) -> list[Entry]:
    """Return the entries that the project lacks, and add any conflicts to `problems`.

    Raises `InputError` if there are problems, unless an earlier attempt has begun to save.
    """
    new_entries = find_new_entries(project, entries, problems)
    problems += find_clashing_ids(project, new_entries)
    if problems and not reservations.is_committed(progress):
        raise InputError(*problems)
    return new_entries


def save_entries(
    project: Project,
    entries: Sequence[Entry],
    change_project: Callable[[], None],
    problems: list[Problem],
    progress: jobs.Progress,
) -> None:
    """Save all entries or none. Store their files first. `change_project` runs with the commit."""

    def reserve(batch: list[Entry]) -> None:
        reservations.reserve(_blind_subjects(batch), progress)
        # A screener's verdict could otherwise reject an image after the commit.
        lapse(held().filter(subject__in=_blind_subjects(batch).filter(round=None)))

    def save(batch: list[Entry]) -> int:
        project.lock()
        locked_subjects = lock_all(_blind_subjects(batch))
        _save_batch(project, find_new_entries(project, batch, problems), locked_subjects)
        reservations.unreserve([locked.subject.pk for locked in locked_subjects])
        return len(batch)

    with reservations.exclusive(project, progress):
        in_short_transactions((entry for entry in entries if entry.item.pk), reserve)
        # Work may have changed meanwhile.
        entries = require_new(project, entries, problems, progress)
        with transaction.atomic():
            reservations.commit(progress)
            change_project()
        done = 0
        for saved in write_batches(entries, save, weight=lambda e: e.part_count / USUAL_PARTS):
            progress.report(done := done + saved, len(entries))
    if problems:
        raise InputError(*problems)


def _blind_subjects(entries: Sequence[Entry]) -> QuerySet[Subject]:
    """Return the images' screening and annotation subjects. Pilots do not affect gold."""
    screening = Seat.objects.filter(subject=OuterRef("pk"), stage=Screen.name)
    subjects = Subject.objects.filter(item__in=id_list(e.item.pk for e in entries if e.item.pk))
    return subjects.filter(Q(round__isnull=False) | Exists(screening))


def _save_batch(
    project: Project, entries: Sequence[Entry], locked_subjects: list[LockedSubject]
) -> None:
    subjects = _close_blind_work(entries, locked_subjects)
    _save_items(entries)
    missing = [Subject(item=entry.item) for entry in entries if entry.item.pk not in subjects]
    subjects |= {subject.item_id: subject for subject in Subject.objects.bulk_create(missing)}
    insert_values(Origin, [{"item_id": e.item.pk, "facts": e.first.origin} for e in entries], {})
    _save_questions(project, entries)
    decided_by = Gold.DecidedBy.IMPORTED
    golds = [
        Gold(item=e.item, subject=subjects[e.item.pk], body=e.body, decided_by=decided_by)
        for e in entries
    ]
    record_gold(project, golds)


def _close_blind_work(
    entries: Sequence[Entry], locked_subjects: list[LockedSubject]
) -> dict[int, Subject]:
    """Delete the images' open seats, and return their annotation subjects by item id."""
    item_ids = {entry.item.pk for entry in entries}
    closing = [locked for locked in locked_subjects if locked.subject.item_id in item_ids]
    for locked in closing:
        if any(seat.holder_id for seat in locked.seats):
            locked.close()
    Seat.objects.filter(subject__in=[locked.subject for locked in closing], holder=None).delete()
    return {locked.subject.item_id: locked.subject for locked in closing if locked.subject.round}


def _save_items(entries: Sequence[Entry]) -> None:
    """Create the new items, and fill in the blank details of the others."""
    old = {entry.item.pk: entry.item for entry in entries if entry.item.pk}
    current = Item.objects.filter(pk__in=old).select_for_update(no_key=True).order_by("pk")
    for row in current.values("pk", *_DETAILS):  # A lead may have edited them since they were read.
        vars(old[row.pop("pk")]).update(row)
    details = attrgetter(*_DETAILS)
    changed = [e.item for e in entries if details(e.item) != details(_fill_in_item(e))]
    Item.objects.bulk_update([item for item in changed if item.pk], _DETAILS)
    new = [entry.item for entry in entries if not entry.item.pk]
    insert_images(item.image for item in new)
    Item.objects.bulk_create(new)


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
    matches = (NUMBERED_ID.fullmatch(asked.id) for asked, _ in entry.questions)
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
