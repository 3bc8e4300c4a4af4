"""A subject's seats, changed under its lock."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass

from django.db.models import F, Q, QuerySet

from annotation.db import compiled, save
from annotation.models import Assignment, Batch, Ineligibility, Item, Seat, Subject
from annotation.models.queue import MAX_SEATS, OPEN_ENDED
from annotation.queue.conflicts import SeatLostError as SeatLostError
from annotation.queue.eligibility import pack_holders
from twinread.languages import base_language

BATCHED = ("screen", "annotate", "adjudicate")
"""The stages in which a batch's turn counts."""
HEAD_START = 2**48


@dataclass
class LockedSubject:
    """A locked subject with its seats. Valid until the end of the transaction that locked it."""

    subject: Subject
    seats: list[Seat]

    def seat_of(self, user_id: int) -> Seat | None:
        return next((seat for seat in self.seats if seat.holder_id == user_id), None)

    def seat_for(self, user_id: int, stage: str) -> Seat | None:
        """A seat of this stage that this person may take now."""
        free = next((seat for seat in self.seats if seat.on_offer and seat.stage == stage), None)
        if free is None or self.seat_of(user_id) or self.is_ineligible(user_id, stage):
            return None
        return free

    @property
    def is_waiting(self) -> bool:
        """Whether it is out of the queue for now: flagged, excluded, or in a paused batch."""
        return self.subject.paused or any(s.deferred and not s.holder_id for s in self.seats)

    def is_ineligible(self, user_id: int, stage: str) -> bool:
        return bool(_bars(self.subject.pk, user_id, stage))

    def hand(self, seat: Seat, user_id: int | None) -> None:
        """Give a seat to someone, or with None free it."""
        seat.holder_id = user_id
        self.save_offers(seat)
        if seat.stage in OPEN_ENDED and all(other.holder_id for other in self.seats):
            self.add(seat.stage)

    def add(self, stage: str) -> None:
        """Put another seat on offer, after the last."""
        position = self.seats[-1].position + 1 if self.seats else 0
        if position < MAX_SEATS:
            self.seats.append(seat := new_seat(self.subject, self.subject.item, stage, position))
            self.restate(seat)
            seat.save()

    def close(self) -> None:
        """Remove the seats that await an answer. Pausing would end when a lead returned a flag."""
        self.vacate(Assignment.objects.all(), Assignment.State.LAPSED)
        self.subject.seats.filter(holder=None).delete()
        self.seats = [seat for seat in self.seats if seat.holder_id]

    def outdate(
        self, stage: str | None = None, *, answered: bool = False, keep_drafts: bool = False
    ) -> None:
        """End the open assignments, at one stage or all, because what they show has changed.

        With `answered`, answers that were given stop counting too. The seats are freed and nobody
        is barred. Whoever takes a seat again gets a new assignment, so that a page which still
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
                self.hand(seat, None)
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

    def vacate(self, assignments: QuerySet[Assignment], state: Assignment.State) -> None:
        """End those of `assignments` that are held on this subject, and free their seats."""
        for assignment in assignments.filter(subject=self.subject, state=Assignment.State.HELD):
            # A renewal takes no lock on the subject, so the filter must hold as the row is written.
            ended = assignments.filter(pk=assignment.pk).update(state=state, expires_at=None)
            if ended and (seat := self.seat_of(assignment.holder_id)):
                self.hand(seat, None)

    def pause(self, paused: bool) -> None:
        self.subject.paused = paused
        self.subject.save(update_fields=["paused"])
        if paused:
            self.vacate(Assignment.objects.all(), Assignment.State.LAPSED)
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
            if self.restate(seat) or seat is changed:
                save(seat, "holder", "on_offer", "other_holders")

    def restate(self, seat: Seat) -> bool:
        """Work out, in memory, whether and to whom a seat is on offer. True if that changed."""
        before = seat.on_offer, seat.other_holders
        seat.on_offer = seat.holder_id is None and not (self.subject.paused or seat.deferred)
        holders = [other.holder_id for other in self.seats if other.holder_id]
        # An open-ended subject can have any number of holders, so its stages look them up instead.
        is_open_ended = self.seats[-1].stage in OPEN_ENDED
        seat.other_holders = 0 if seat.holder_id or is_open_ended else pack_holders(holders)
        return (seat.on_offer, seat.other_holders) != before


def lock_subject(subject_id: int) -> LockedSubject:
    return _pick(load_seats(_lock(subject_id)), subject_id)


def lock_with_item(subject: Subject) -> LockedSubject:
    """One subject's table, with the locks of all its item's, which a change of gold needs."""
    return _pick(lock_item(subject.item_id), subject.pk)


def lock_item(item_id: int) -> list[LockedSubject]:
    """Every subject of an item, also one that was added while this waited for another's lock."""
    subjects = Subject.objects.filter(item=item_id)
    while len(locked := lock_all(subjects)) != subjects.count():
        pass
    return locked


def lock_all(subjects: QuerySet[Subject]) -> list[LockedSubject]:
    return load_seats(list(_locking(subjects)))


def load_seats(locked: Sequence[Subject]) -> list[LockedSubject]:
    """The seats of subjects that the caller has locked."""
    seats = defaultdict(list)
    for seat in _seats_on([subject.pk for subject in locked]):
        seats[seat.subject_id].append(seat)
    return [LockedSubject(subject, seats[subject.pk]) for subject in locked]


def new_seat(subject: Subject, item: Item, stage: str, position: int) -> Seat:
    turn = item.batch.turn if stage in BATCHED and item.batch else Batch.Turn.USUAL
    return Seat(
        subject=subject,
        position=position,
        stage=stage,
        project_id=item.project_id,
        language=base_language(item.language),
        on_offer=not (subject.paused or turn == Batch.Turn.PAUSED),
        deferred=turn == Batch.Turn.PAUSED,
        rank=subject.pk - HEAD_START * (turn == Batch.Turn.FIRST),
    )


def open_subjects(items: Sequence[Item], stage: str, paused: Container[int] = ()) -> list[Subject]:
    """A subject with one seat for each item, outside its rounds, offered in this order."""
    subjects = Subject.objects.bulk_create(
        Subject(item=item, round=None, paused=item.pk in paused) for item in items
    )
    Seat.objects.bulk_create(new_seat(subject, subject.item, stage, 0) for subject in subjects)
    return subjects


def _pick(locked: Sequence[LockedSubject], subject_id: int) -> LockedSubject:
    for table in locked:
        if table.subject.pk == subject_id:
            return table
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
def _bars(subject: int, user: int, stage: str) -> QuerySet[Ineligibility, int]:
    return (
        Ineligibility.objects.at(stage)
        .filter(subject=subject, user=user)
        .values_list("pk", flat=True)
    )
