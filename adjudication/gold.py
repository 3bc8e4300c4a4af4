"""Recording gold. Callers hold the locks of the subjects concerned."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from django.db import transaction
from django.db.models import DateTimeField
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts import audit
from accounts.models import User
from adjudication.gold_search import search_text_of
from adjudication.models import Comparison, Gold
from adjudication.signals import gold_changed, gold_replaced
from annotation.db import Change, compiled_change, insert
from annotation.models import Assignment, Item, Project, Seat, Subject
from annotation.queue.seats import lock_all, lock_item
from annotation.stages.base import STAGES
from twinread import kinds
from twinread.errors import InputError, Message


class InvalidGoldError(InputError):
    """Bodies that are not valid answers for their project and image."""

    def __init__(self, errors: dict[int, InputError]) -> None:
        super().__init__(*(problem for error in errors.values() for problem in error.problems))
        self.item_ids = set(errors)


def record_gold(project: Project, golds: Sequence[Gold]) -> None:
    """Make these the current gold of their items. All gold is written here.

    Each body is checked and normalised like an answer. If any is invalid, this raises
    `InvalidGoldError` and writes nothing. Load each `gold.item.image` first, to save a query.
    """
    errors = {}
    for gold in golds:
        try:
            gold.body = project.kind.clean(gold.body, project.taxonomy, gold.item.image.size)
            gold.search_text = search_text_of(gold.body)
        except InputError as error:
            errors[gold.item_id] = error
    if errors:
        raise InvalidGoldError(errors)
    item_ids = [gold.item_id for gold in golds]
    had_gold = _supersede(item_ids, Item.State.GOLD)
    if insert(golds):
        only_labels = all(gold.relabelled_by_id for gold in golds)
        bodies = {gold.item_id: gold.body for gold in golds}
        _send_signals(project, item_ids, bodies, replaced=had_gold, only_labels=only_labels)


def withdraw_gold(project: Project, item_ids: Sequence[int], state: Item.State) -> None:
    """Take away whatever gold these items have, and put them in `state`."""
    if _supersede(item_ids, state):
        _send_signals(project, item_ids, {}, replaced=True, only_labels=False)


def is_overtaken(subject: Subject) -> bool:
    """Return whether a later round of the same image has been compared, and so decides its gold."""
    return Comparison.objects.filter(item=subject.item_id, round__gt=subject.round).exists()


def with_relabels(body: kinds.Answer, assignment: Assignment) -> kinds.Answer:
    """Return new gold with the label corrections that a lead has made since `assignment` began.

    A correction applies to each part that is still exactly what the lead corrected.
    """
    field = assignment.project.kind.field
    parts = body[field]
    for before, after in pairwise(Gold.objects.filter(item=assignment.item).order_by("pk")):
        if after.relabelled_by_id and after.created_at > assignment.taken_at:
            old = [part for part in before.body[field] if part not in after.body[field]]
            new = [part for part in after.body[field] if part not in before.body[field]]
            if len(old) == len(new) == 1:
                parts = [new[0] if part == old[0] else part for part in parts]
    return body | {field: parts}


@transaction.atomic
def relabel(item: Item, gold_id: int, position: int, label: str, lead: User) -> None:
    """Correct the label of one part of the gold, unless the gold has changed since `gold_id`."""
    lock_item(item.pk)
    gold = Gold.objects.current().filter(item=item, pk=gold_id).first()
    project, kind = item.project, item.project.kind
    if gold is None or not 0 <= position < len(gold.body[kind.field]):
        raise InputError(Message("The gold has changed meanwhile. Look at it again."))
    parts = list(gold.body[kind.field])
    parts[position] = kind.relabel(parts[position], [label])
    body = kind.as_gold(gold.body | {kind.field: parts}, project.rules)
    record_gold(
        project,
        [
            Gold(
                item=item,
                subject_id=gold.subject_id,
                body=body,
                decided_by=gold.decided_by,
                relabelled_by=lead,
            )
        ],
    )
    audit.record(audit.Event.RELABELLED, lead, project.slug, images=[item.key])


@transaction.atomic
def correct(item: Item, gold_id: int, body: kinds.Answer, reason: str, lead: User) -> None:
    """Replace the gold with a lead's correction, unless it has changed since `gold_id`.

    The image's answers can no longer be revised, since a revision would undo the correction.
    """
    lock_item(item.pk)
    gold = Gold.objects.current().filter(item=item, pk=gold_id).first()
    if gold is None:
        raise InputError(Message("The gold has changed meanwhile. Look at it again."))
    project, now = item.project, timezone.now()
    cleaned = project.kind.clean(body, project.taxonomy, item.image.size)
    if cleaned == gold.body or (body := project.kind.as_gold(cleaned, project.rules)) == gold.body:
        raise InputError(Message("That is the gold as it is now. Nothing was changed."))
    if "text" in cleaned:
        body = body | {"text": cleaned["text"]}
    corrected = Gold(
        item=item,
        subject_id=gold.subject_id,
        body=body,
        decided_by=Gold.DecidedBy.ADJUDICATION,
        corrected_by=lead,
        reason=reason,
    )
    record_gold(project, [corrected])
    Assignment.objects.filter(subject__item=item, revisable_until__gt=now).update(
        revisable_until=now
    )
    audit.record(audit.Event.CORRECTED, lead, project.slug, images=[item.key])


def _send_signals(
    project: Project,
    item_ids: Sequence[int],
    bodies: dict[int, kinds.Answer],
    *,
    replaced: bool,
    only_labels: bool,
) -> None:
    if replaced:
        if not only_labels:
            _outdate_holders(item_ids)
        gold_replaced.send(Gold, project=project, item_ids=item_ids, only_labels=only_labels)
    gold_changed.send(Gold, project=project, item_ids=item_ids, bodies=bodies)


def _outdate_holders(item_ids: Sequence[int]) -> None:
    """End the open assignments that show the earlier gold."""
    showing = [stage.name for stage in STAGES.values() if stage.shows_gold]
    seats = Seat.objects.filter(subject__item__in=item_ids, stage__in=showing)
    # Not in SQL, where SQLite would walk every open seat.
    open_ids = [subject for subject, answer in seats.values_list("subject", "answer") if not answer]
    for locked in lock_all(Subject.objects.filter(pk__in=open_ids)):
        locked.outdate(keep_drafts=any(STAGES[seat.stage].keeps_drafts for seat in locked.seats))


def _supersede(item_ids: Sequence[int], state: Item.State) -> bool:
    """End these items' current gold, and return whether any of them has ever had gold."""
    _set_state(list(item_ids), state=state)
    return bool(_end_gold(list(item_ids), timezone.now()))


@compiled_change
def _set_state(items: list[int], *, state: Item.State) -> Change:
    return Change(Item.objects.filter(pk__in=items), {"state": state})


@compiled_change
def _end_gold(items: list[int], now: datetime) -> Change:
    # Earlier rows are matched but not changed, so that the row count saves a query.
    ended = Coalesce("superseded_at", now, output_field=DateTimeField())
    return Change(Gold.objects.filter(item__in=items), {"superseded_at": ended})
