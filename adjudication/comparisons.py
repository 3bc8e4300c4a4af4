"""Comparing two blind answers as soon as both are in."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django.db.models import QuerySet

from adjudication.disputes import open_disputes, withdraw_dispute
from adjudication.gold import (
    InvalidGoldError,
    is_overtaken,
    record_gold,
    with_relabels,
    withdraw_gold,
)
from adjudication.models import Comparison, Dispute, Gold
from adjudication.rechecks import reopen_rechecks, withdraw_rechecks
from annotation.db import compiled, insert
from annotation.models import Answer, Item, Project, Seat, Subject
from annotation.queue.seats import LockedSubject, lock_item
from annotation.stages.annotate import BLIND_ANSWERS
from twinread import kinds


class _Given(NamedTuple):
    author_id: int
    answer: Answer


class _Result(NamedTuple):
    table: LockedSubject
    gold: kinds.Answer | None


def compare_answers(project: Project, tables: Sequence[LockedSubject]) -> None:
    """Make gold of what agrees, and dispute or drop the rest."""
    results = _compare(project, tables)
    for table in tables:
        if table.subject.round != 1:
            _end_earlier_work(table)
    _settle(project, results)


def compare_again(project: Project, table: LockedSubject, answer: Answer) -> None:
    """Compare after a revision, and reopen the decision and the second looks that came after."""
    withdraw_dispute(table)
    Comparison.objects.filter(subject=table.subject).delete()
    [result] = _compare(project, [table])
    if not is_overtaken(table.subject):
        reopen_rechecks(table.subject)
        gold = result.gold and with_relabels(result.gold, answer.assignment)
        _settle(project, [result._replace(gold=gold)])


def follow_note(answer: Answer) -> None:
    """Point the comparison to an answer that differs from the compared one only in its note."""
    comparison = Comparison.objects.filter(subject=answer.assignment.subject_id)
    comparison.filter(annotator_a=answer.assignment.holder_id).update(answer_a=answer)
    comparison.filter(annotator_b=answer.assignment.holder_id).update(answer_b=answer)


def forget_comparisons(item: Item, whole: bool, **_: object) -> None:
    if whole:
        item.comparisons.all().delete()


def _compare(project: Project, tables: Sequence[LockedSubject]) -> list[_Result]:
    """Store each subject's comparison, and its dispute if the answers differ."""
    items = {item.pk: item for item in _items([table.subject.item_id for table in tables])}
    _load_answers([seat for table in tables for seat in table.seats[:BLIND_ANSWERS]])
    drops, rules = _drops(project), project.rules
    comparisons, disputes, results = [], [], []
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
        agreed = result.common if result.agreed else None
        results.append(_Result(table, project.kind.salvage(result) if drops else agreed))
    insert(comparisons)
    insert(disputes)
    return results


def _settle(project: Project, results: Sequence[_Result]) -> None:
    """Record the gold of those that have any, and dispute or drop the others."""
    by_agreement = Gold.DecidedBy.AGREEMENT
    golds = [
        Gold(item=table.subject.item, subject=table.subject, body=body, decided_by=by_agreement)
        for table, body in results
        if body is not None
    ]
    unsettled = [table for table, body in results if body is None]
    try:
        record_gold(project, golds)
    except InvalidGoldError as error:
        # An answer that an earlier version accepted can be invalid now. That is no fault of the
        # second annotator's, whose reply must not depend on the first answer.
        invalid = [gold for gold in golds if gold.item_id in error.item_ids]
        record_gold(project, [gold for gold in golds if gold.item_id not in error.item_ids])
        unsettled += [table for table, _ in results if table.subject.item_id in error.item_ids]
        Dispute.objects.bulk_create(
            [
                Dispute(pk=g.subject_id, common=g.body, differences=[], dropped=_drops(project))
                for g in invalid
            ],
            ignore_conflicts=True,
        )
    if _drops(project):
        withdraw_gold(project, [table.subject.item_id for table in unsettled], Item.State.DROPPED)
    else:
        open_disputes(project, unsettled)


def _drops(project: Project) -> bool:
    return project.on_disagreement == Project.OnDisagreement.DROP


def _end_earlier_work(latest: LockedSubject) -> None:
    """Whatever is still open about an earlier round's result must not overwrite this one's."""
    others = [
        table for table in lock_item(latest.subject.item_id) if table.subject != latest.subject
    ]
    withdraw_rechecks(others)
    for table in others:
        if table.subject.round:
            table.outdate()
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
        units=result.units,
        counts=result.counts,
        compared_at=max(a.answer.created_at, b.answer.created_at),
    )


@compiled
def _items(items: list[int]) -> QuerySet[Item]:
    return Item.objects.filter(pk__in=items).select_related("batch", "image")


@compiled
def _answers(answers: list[int]) -> QuerySet[Answer]:
    return Answer.objects.filter(pk__in=answers)
