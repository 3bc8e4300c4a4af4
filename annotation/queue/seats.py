"""Locking a subject, and changing its seats under that lock."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass

from django.db.models import F, Q, QuerySet

from annotation.db import compiled, save
from annotation.models import Assignment, Batch, Ineligibility, Item, Seat, Subject
from annotation.models.queue import MAX_SEATS, OPEN_ENDED
from annotation.queue.conflicts import SeatLostError
from annotation.queue.eligibility import pack_holders
from twinread.languages import base_language

BATCHED = ("screen", "annotate", "adjudicate")
"""The stages at which a batch can be put first or paused."""
PRIORITY_OFFSET = 2**48
"""Subtracted from a seat's rank when its batch comes first."""


@dataclass
class LockedSubject:
    """A locked subject with its seats. Valid until the end of the transaction that locked it."""

    subject: Subject
    seats: list[Seat]

    def seat_of(self, user_id: int) -> Seat | None:
        return next((seat for seat in self.seats if seat.holder_id == user_id), None)

    def free_seat_for(self, user_id: int, stage: str) -> Seat | None:
        """Return a seat of this stage that the person may take now, if there is one."""
        free = next((seat for seat in self.seats if seat.on_offer and seat.stage == stage), None)
        if free is None or self.seat_of(user_id) or self.is_ineligible(user_id, stage):
            return None
        return free

    @property
    def is_waiting(self) -> bool:
        """Return whether it is out of the queue for now, such as flagged or paused."""
        deferred = any(seat.deferred and not seat.holder_id for seat in self.seats)
        return deferred or not self.subject.is_in_queue

    def is_ineligible(self, user_id: int, stage: str) -> bool:
        return bool(_ineligibilities(self.subject.pk, user_id, stage))

    def set_holder(self, seat: Seat, user_id: int | None) -> None:
        """Give a seat to a person, or free it if `user_id` is None."""
        seat.holder_id = user_id
        self.save_offers(seat)
        if seat.stage in OPEN_ENDED and all(other.holder_id for other in self.seats):
            self.add_seat(seat.stage)

    def add_seat(self, stage: str) -> None:
        """Add a free seat after the last one."""
        position = self.seats[-1].position + 1 if self.seats else 0
        if position < MAX_SEATS:
            self.seats.append(seat := new_seat(self.subject, self.subject.item, stage, position))
            self.update_offer(seat)
            seat.save()

    def close(self) -> None:
        """Delete the unanswered seats. Unlike a pause, returning a flag does not undo this."""
        self.free_seats(Assignment.objects.all(), Assignment.State.LAPSED)
        self.subject.seats.filter(holder=None).delete()
        self.seats = [seat for seat in self.seats if seat.holder_id]

    def outdate(
        self, stage: str | None = None, *, answered: bool = False, keep_drafts: bool = False
    ) -> None:
        """End the open assignments, at one stage or all, because what they show has changed.

        With `answered`, answers that were given stop counting too. The seats are freed and nobody
        becomes ineligible. Whoever takes a seat again gets a new assignment, so that a page which
        shows the old one cannot answer for it. With `keep_drafts`, the new one has the old draft.
        """
        state = Assignment.State
        rows = self.subject.assignments.filter(Q(stage=stage) if stage else Q())
        ending = rows.filter(state__in=[state.HELD, state.LAPSED, *[state.ANSWERED] * answered])
        # A renewal takes no lock on the subject, so the rows are locked before drafts are read.
        ended = list(ending.select_for_update(no_key=True))
        ending.update(state=state.OUTDATED, outdated_id=F("pk"), expires_at=None)
        for old in ended:
            if (seat := self.seat_of(old.holder_id)) and seat.stage == old.stage:
                seat.answer = None
                save(seat, "answer")
                self.set_holder(seat, None)
        if keep_drafts:
            Assignment.objects.bulk_create(
                Assignment(
                    project_id=old.project_id,
                    subject=self.subject,
                    stage=old.stage,
                    holder_id=old.holder_id,
                    state=state.LAPSED,
                    draft=old.draft,
                )
                for old in ended
                if old.draft
            )
        else:
            rows.filter(state=state.LEFT).update(draft=None)

    def free_seats(self, assignments: QuerySet[Assignment], state: Assignment.State) -> None:
        """End those of `assignments` that are held on this subject, and free their seats."""
        for assignment in assignments.filter(subject=self.subject, state=Assignment.State.HELD):
            # A renewal does not lock the subject, so the update applies the filter again.
            ended = assignments.filter(pk=assignment.pk).update(state=state, expires_at=None)
            if ended and (seat := self.seat_of(assignment.holder_id)):
                self.set_holder(seat, None)

    def pause(self, paused: bool) -> None:
        self.subject.paused = paused
        self.subject.save(update_fields=["paused"])
        if paused:
            self.free_seats(Assignment.objects.all(), Assignment.State.LAPSED)
        self.save_offers()

    def defer(self, deferred: bool) -> None:
        """Take its free seats off offer, or put them back."""
        for seat in self.seats:
            if seat.deferred != deferred:
                seat.deferred = deferred
                save(seat, "deferred")
        self.save_offers()

    def save_offers(self, changed: Seat | None = None) -> None:
        for seat in self.seats:
            if self.update_offer(seat) or seat is changed:
                save(seat, "holder", "on_offer", "other_holders", "offers_suggestion")

    def update_offer(self, seat: Seat) -> bool:
        """Recompute a seat's `on_offer` and `other_holders`, and return whether they changed."""
        before = seat.on_offer, seat.other_holders
        seat.on_offer = seat.holder_id is None and self.subject.is_in_queue and not seat.deferred
        holders = [other.holder_id for other in self.seats if other.holder_id]
        # An open-ended subject can have any number of holders, so its stages look them up instead.
        is_open_ended = self.seats[-1].stage in OPEN_ENDED
        seat.other_holders = 0 if seat.holder_id or is_open_ended else pack_holders(holders)
        return (seat.on_offer, seat.other_holders) != before


def lock_subject(subject_id: int) -> LockedSubject:
    return _pick(load_seats(_lock(subject_id)), subject_id)


def lock_with_item(subject: Subject) -> LockedSubject:
    """Lock all of the image's subjects, as a change of gold requires, and return this one."""
    return _pick(lock_item(subject.item_id), subject.pk)


def lock_item(item_id: int) -> list[LockedSubject]:
    """Lock every subject of an item, including any that was added while waiting for a lock."""
    subjects = Subject.objects.filter(item=item_id)
    while len(locked := lock_all(subjects)) != subjects.count():
        pass
    return locked


def lock_all(subjects: QuerySet[Subject]) -> list[LockedSubject]:
    return load_seats(list(_locking(subjects)))


def load_seats(subjects: Sequence[Subject]) -> list[LockedSubject]:
    """Load the seats of subjects that the caller has locked."""
    seats = defaultdict(list)
    for seat in _seats_on([subject.pk for subject in subjects]):
        seats[seat.subject_id].append(seat)
    return [LockedSubject(subject, seats[subject.pk]) for subject in subjects]


def offer_free_seats(seats: QuerySet[Seat]) -> None:
    """Put seats on offer by the rule of `update_offer`. The caller has locked their subjects."""
    free = seats.filter(holder=None, deferred=False, on_offer=False)
    free.filter(subject__paused=False, subject__reserved=False).update(on_offer=True)


def new_seat(subject: Subject, item: Item, stage: str, position: int) -> Seat:
    turn = item.batch.turn if stage in BATCHED and item.batch else Batch.Turn.USUAL
    return Seat(
        subject=subject,
        position=position,
        stage=stage,
        project_id=item.project_id,
        language=base_language(item.language),
        on_offer=subject.is_in_queue and turn != Batch.Turn.PAUSED,
        deferred=turn == Batch.Turn.PAUSED,
        rank=subject.pk - PRIORITY_OFFSET * (turn == Batch.Turn.FIRST),
    )


def open_subjects(items: Sequence[Item], stage: str, paused: Container[int] = ()) -> list[Subject]:
    """Create a subject with one seat for each item. They are offered in the given order."""
    subjects = Subject.objects.bulk_create(
        Subject(item=item, round=None, paused=item.pk in paused) for item in items
    )
    Seat.objects.bulk_create(new_seat(subject, subject.item, stage, 0) for subject in subjects)
    return subjects


def _pick(locked_subjects: Sequence[LockedSubject], subject_id: int) -> LockedSubject:
    for locked in locked_subjects:
        if locked.subject.pk == subject_id:
            return locked
    raise SeatLostError  # Its image has just been erased.


def _locking(subjects: QuerySet[Subject]) -> QuerySet[Subject]:
    return subjects.select_for_update(of=["self"], no_key=True).order_by("pk")


@compiled
def _lock(subject: int) -> QuerySet[Subject]:
    return _locking(Subject.objects.filter(pk=subject))


@compiled
def _seats_on(subjects: list[int]) -> QuerySet[Seat]:
    return Seat.objects.filter(subject__in=subjects).order_by("position")


@compiled
def _ineligibilities(subject: int, user: int, stage: str) -> QuerySet[Ineligibility, int]:
    return (
        Ineligibility.objects.at(stage)
        .filter(subject=subject, user=user)
        .values_list("pk", flat=True)
    )
