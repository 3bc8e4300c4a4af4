"""Batches of images, which a lead puts first or pauses. A seat that is held stays held."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F

from annotation.db.chunks import chunks_of
from annotation.models import Batch, Item, Project, Seat, Subject
from annotation.queue.seats import BATCHED, PRIORITY_OFFSET, offer_free_seats
from twinread.errors import InputError, Message

MAX_NAME = 100


def plain_name(typed: str) -> str:
    name = " ".join(typed.split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(
            Message("A name is plain text of at most %(most)s characters.", most=MAX_NAME)
        )
    return name


def batch_named(project: Project, name: str) -> Batch | None:
    """Get or create the batch with this name. An empty name gives None."""
    return project.batches.get_or_create(name=name)[0] if (name := plain_name(name)) else None


@transaction.atomic
def put_in_batch(project: Project, item_ids: Sequence[int], name: str) -> None:
    project.lock()
    batch = batch_named(project, name)
    for chunk in chunks_of(item_ids):
        _reorder(chunk, batch.turn if batch else Batch.Turn.USUAL)
        Item.objects.filter(pk__in=chunk).update(batch=batch)


@transaction.atomic
def save_turn(batch: Batch, turn: Batch.Turn) -> None:
    """Save a batch's turn. Its images keep their positions until `follow_turn` is called."""
    batch.project.lock()
    batch.turn = turn
    batch.save(update_fields=["turn"])


@transaction.atomic
def follow_turn(batch: Batch, item_ids: Sequence[int]) -> int:
    """Order those of these images that are in the batch by its current turn, and count them."""
    batch.project.lock()
    batch.refresh_from_db(fields=["turn"])
    members = list(batch.items.filter(pk__in=item_ids).values_list("pk", flat=True))
    _reorder(members, batch.turn)
    return len(members)


def _reorder(item_ids: Sequence[int], turn: str) -> None:
    subjects = Subject.objects.filter(item__in=item_ids)
    list(subjects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    seats = Seat.objects.filter(subject__in=subjects, stage__in=BATCHED, answer=None)
    seats.update(
        on_offer=False,
        deferred=turn == Batch.Turn.PAUSED,
        rank=F("subject") - PRIORITY_OFFSET * (turn == Batch.Turn.FIRST),
    )
    offer_free_seats(seats)
