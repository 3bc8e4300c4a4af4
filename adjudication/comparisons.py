"""Comparing two blind answers as soon as both are in."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django.db.models import QuerySet

from adjudication.disputes import open_disputes, withdraw_disputes
from adjudication.gold import record_gold, withdraw_gold
from adjudication.models import Comparison, Dispute, Gold
from adjudication.rechecks import withdraw_rechecks
from annotation.annotate import BLIND_ANSWERS
from annotation.models import Answer, Item, Project, Seat, Subject
from annotation.queue.seats import Table, lock_item
from twinread import kinds
from twinread_db import compiled, insert


class _Given(NamedTuple):
    author_id: int
    answer: Answer


def compare_answers(project: Project, tables: Sequence[Table], **_: object) -> None:
    """Make gold of what agrees, and dispute or drop the rest. A revision does it over."""
    items = {item.pk: item for item in _items([table.subject.item_id for table in tables])}
    _load_answers([seat for table in tables for seat in table.seats[:BLIND_ANSWERS]])
    drops = project.on_disagreement == Project.OnDisagreement.DROP
    rules = project.rules
    comparisons, disputes, golds, disputed, dropped = [], [], [], [], []
    for table in tables:
        item = table.subject.item = items[table.subject.item_id]
        a, b = sorted(map(_given, table.seats[:BLIND_ANSWERS]), key=partial(_faceless_order, item))
        result = project.kind.compare(a.answer.body, b.answer.body, rules)
        comparisons.append(comparison := _comparison(table.subject, a, b, result))
        if not result.agreed:
            differences = [difference._asdict() for difference in result.differences]
            disputes.append(
                Dispute(
                    comparison=comparison,
                    common=result.common,
                    differences=differences,
                    dropped=drops,
                )
            )
        if not (result.agreed or drops):
            disputed.append(table)
        elif (body := project.kind.salvage(result) if drops else result.common) is None:
            dropped.append(item.pk)
        else:
            decided_by = Gold.DecidedBy.AGREEMENT
            golds.append(Gold(item=item, subject=table.subject, body=body, decided_by=decided_by))

    if revised := [table for table in tables if table.subject.item.state in Item.COMPARED]:
        withdraw_disputes(revised)
        Comparison.objects.filter(subject__in=[table.subject for table in revised]).delete()
    for table in tables:
        if table.subject.round != 1:
            _end_earlier_work(table)
    insert(comparisons)
    insert(disputes)
    record_gold(project, golds)
    withdraw_gold(project, dropped, Item.State.DROPPED)
    open_disputes(project, disputed)


def forget_comparisons(item: Item, whole: bool, **_: object) -> None:
    if whole:
        item.comparisons.all().delete()


def _end_earlier_work(latest: Table) -> None:
    """Whatever is still open about an earlier round's result must not overwrite this one's."""
    others = [
        table for table in lock_item(latest.subject.item_id) if table.subject != latest.subject
    ]
    withdraw_rechecks(others)
    for table in others:
        if table.subject.round:
            table.close()


def _load_answers(seats: Sequence[Seat]) -> None:
    """Those that have just been given are on their seats already."""
    lacking = {s.answer_id: s for s in seats if s.answer_id and not Seat.answer.is_cached(s)}
    for answer in _answers(list(lacking)):
        lacking[answer.pk].answer = answer


def _given(seat: Seat) -> _Given:
    assert seat.holder_id
    assert seat.answer
    return _Given(seat.holder_id, seat.answer)


def _faceless_order(item: Item, given: _Given) -> bytes:
    content = [item.key, given.answer.body]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest()


def _comparison(subject: Subject, a: _Given, b: _Given, result: kinds.Comparison) -> Comparison:
    item = subject.item
    return Comparison(
        subject_id=subject.pk,
        project_id=item.project_id,
        item_id=item.pk,
        language=item.language,
        round=subject.round or 1,
        guideline_version=min(a.answer.guideline_version, b.answer.guideline_version),
        answer_a_id=a.answer.pk,
        answer_b_id=b.answer.pk,
        annotator_a_id=a.author_id,
        annotator_b_id=b.author_id,
        agreed=result.agreed,
        marked=result.marked,
        ratings=result.ratings,
        counts=result.counts,
        compared_at=max(a.answer.created_at, b.answer.created_at),
    )


@compiled
def _items(items: list[int]) -> QuerySet[Item]:
    return Item.objects.filter(pk__in=items).select_related("batch")


@compiled
def _answers(answers: list[int]) -> QuerySet[Answer]:
    return Answer.objects.filter(pk__in=answers)
