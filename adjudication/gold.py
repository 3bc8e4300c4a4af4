"""Recording gold. Callers hold the locks of the subjects concerned."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from adjudication.models import Gold
from adjudication.signals import gold_changed
from annotation.models import Item, Project
from annotation.queue.seats import lock_item
from twinread.errors import InputError, Message
from twinread_db import Change, compiled_change, insert


def record_gold(project: Project, golds: Sequence[Gold]) -> None:
    item_ids = [gold.item_id for gold in golds]
    _supersede(item_ids, Item.State.GOLD)
    if insert(golds):
        gold_changed.send(Gold, project=project, item_ids=item_ids)


def withdraw_gold(project: Project, item_ids: Sequence[int], state: Item.State) -> None:
    """Take away whatever gold these items have, and put them in `state`."""
    if _supersede(item_ids, state):
        gold_changed.send(Gold, project=project, item_ids=item_ids)


@transaction.atomic
def relabel(item: Item, gold_id: int, position: int, label: str, lead: User) -> None:
    """Correct the label of one part of the gold that a lead has before them."""
    lock_item(item.pk)
    gold = Gold.objects.current().filter(item=item, pk=gold_id).first()
    project, kind = item.project, item.project.kind
    if gold is None or not 0 <= position < len(gold.body[kind.field]):
        raise InputError(Message("The gold has changed meanwhile. Look at it again."))
    parts = list(gold.body[kind.field])
    parts[position] = kind.relabel(parts[position], [label])
    body = kind.clean(gold.body | {kind.field: parts}, project.taxonomy, item.image.size)
    item.subjects.filter(pk=gold.subject_id).update(pinned=True)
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


def _supersede(item_ids: Sequence[int], state: Item.State) -> int:
    _set_state(list(item_ids), state=state)
    return _end_gold(list(item_ids), timezone.now())


@compiled_change
def _set_state(items: list[int], *, state: Item.State) -> Change:
    return Change(Item.objects.filter(pk__in=items), {"state": state})


@compiled_change
def _end_gold(items: list[int], now: datetime) -> Change:
    return Change(Gold.objects.current().filter(item__in=items), {"superseded_at": now})
