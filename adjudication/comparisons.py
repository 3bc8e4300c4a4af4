"""Comparing two blind answers as soon as both are in."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django.db import connection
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
from annotation.db import compiled, insert_values
from annotation.db.rows import Values
from annotation.models import Answer, Item, Project, Seat, Subject
from annotation.queue.seats import LockedSubject, lock_item
from annotation.stages.annotate import BLIND_ANSWERS
from twinread import kinds

_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class _BlindAnswer(NamedTuple):
    author_id: int
    answer: Answer


class Result(NamedTuple):
    """A compared subject, and the gold that follows from its answers if there is any."""

    locked: LockedSubject
    gold: kinds.Answer | None


def prepare_to_compare(project: Project) -> None:
    """Import SciPy before a series of comparisons, which would do so under SQLite's write lock."""
    if connection.vendor == "sqlite" and project.kind.has_tolerances:
        import scipy.optimize  # noqa: F401


def compare_answers(project: Project, locked_subjects: Sequence[LockedSubject]) -> None:
    """Compare each subject's answers. Agreement becomes gold; the rest is disputed or dropped."""
    results = _compare(project, locked_subjects)
    for locked in locked_subjects:
        if locked.subject.round != 1:
            _end_earlier_work(locked)
    record_results(project, results)


def compare_again(project: Project, locked: LockedSubject, answer: Answer) -> None:
    """Compare after a revision, and reopen the decision and the second looks that came after."""
    withdraw_dispute(locked)
    Comparison.objects.filter(subject=locked.subject).delete()
    [result] = _compare(project, [locked])
    if not is_overtaken(locked.subject):
        reopen_rechecks(locked.subject)
        gold = result.gold and with_relabels(result.gold, answer.assignment)
        record_results(project, [result._replace(gold=gold)])


def follow_note(answer: Answer) -> None:
    """Point the comparison to an answer that differs from the compared one only in its note."""
    comparison = Comparison.objects.filter(subject=answer.assignment.subject_id)
    comparison.filter(annotator_a=answer.assignment.holder_id).update(answer_a=answer)
    comparison.filter(annotator_b=answer.assignment.holder_id).update(answer_b=answer)


def forget_comparisons(item: Item, whole: bool, **_: object) -> None:
    if whole:
        item.comparisons.all().delete()


def _compare(project: Project, locked_subjects: Sequence[LockedSubject]) -> list[Result]:
    """Store each subject's comparison, and its dispute if the answers differ."""
    first_id, *other_ids = (locked.subject.item_id for locked in locked_subjects)
    [first] = _items([first_id], with_project=True)
    items = {item.pk: item for item in (first, *_items(other_ids, with_project=False))}
    # These rules were read under the locks, so a change of tolerances cannot miss these subjects.
    rules, rules_version = first.project.rules, first.project.rules_version
    _load_answers([seat for locked in locked_subjects for seat in locked.seats[:BLIND_ANSWERS]])
    drops = drops_differences(project)
    comparisons, disputes, results = [], [], []
    for locked in locked_subjects:
        item = locked.subject.item = items[locked.subject.item_id]
        a, b = sorted(
            map(_blind_answer, locked.seats[:BLIND_ANSWERS]), key=partial(_content_hash, item)
        )
        result = project.kind.compare(a.answer.body, b.answer.body, rules)
        comparisons.append(_comparison_row(locked.subject, a, b, result))
        if not result.agreed:
            disputes.append(
                {
                    "comparison_id": locked.subject.pk,
                    "common": result.common,
                    "differences": [difference._asdict() for difference in result.differences],
                }
            )
        agreed = result.common if result.agreed else None
        results.append(Result(locked, project.kind.salvage(result) if drops else agreed))
    shared = {"project_id": project.pk, "rules_version": rules_version}
    insert_values(Comparison, comparisons, shared)
    insert_values(Dispute, disputes, {"dropped": drops})
    return results


def record_results(project: Project, results: Sequence[Result]) -> None:
    """Record the gold of those that have any, and dispute or drop the others."""
    by_agreement = Gold.DecidedBy.AGREEMENT
    golds = [
        Gold(item=locked.subject.item, subject=locked.subject, body=body, decided_by=by_agreement)
        for locked, body in results
        if body is not None
    ]
    without_gold = [locked for locked, body in results if body is None]
    try:
        record_gold(project, golds)
    except InvalidGoldError as error:
        # An answer that an earlier version accepted can be invalid now. That is no fault of the
        # second annotator's, whose reply must not depend on the first answer.
        invalid = [gold for gold in golds if gold.item_id in error.item_ids]
        record_gold(project, [gold for gold in golds if gold.item_id not in error.item_ids])
        without_gold += [
            locked for locked, _ in results if locked.subject.item_id in error.item_ids
        ]
        Dispute.objects.bulk_create(
            [
                Dispute(
                    pk=g.subject_id,
                    common=g.body,
                    differences=[],
                    dropped=drops_differences(project),
                )
                for g in invalid
            ],
            ignore_conflicts=True,
        )
    if drops_differences(project):
        withdraw_gold(
            project, [locked.subject.item_id for locked in without_gold], Item.State.DROPPED
        )
    else:
        open_disputes(project, without_gold)


def drops_differences(project: Project) -> bool:
    return project.on_disagreement == Project.OnDisagreement.DROP


def _end_earlier_work(latest: LockedSubject) -> None:
    """Close open work on earlier rounds, so that it cannot overwrite this round's result."""
    others = [
        locked for locked in lock_item(latest.subject.item_id) if locked.subject != latest.subject
    ]
    withdraw_rechecks(others)
    for locked in others:
        if locked.subject.round:
            locked.outdate()
            locked.close()


def _load_answers(seats: Sequence[Seat]) -> None:
    """Load the answers that are not yet cached on their seats."""
    unloaded = {s.answer_id: s for s in seats if s.answer_id and not Seat.answer.is_cached(s)}
    for answer in _answers(list(unloaded)):
        unloaded[answer.pk].answer = answer


def _blind_answer(seat: Seat) -> _BlindAnswer:
    assert seat.holder_id
    assert seat.answer
    return _BlindAnswer(seat.holder_id, seat.answer)


def _content_hash(item: Item, blind: _BlindAnswer) -> bytes:
    """Return a sort key that decides which answer is A, without revealing its author."""
    return hashlib.sha256(_sorted_json([item.key, blind.answer.body]).encode()).digest()


def _comparison_row(
    subject: Subject, a: _BlindAnswer, b: _BlindAnswer, result: kinds.Comparison
) -> Values:
    return {
        "subject_id": subject.pk,
        "item_id": subject.item_id,
        "language": subject.item.language,
        "round": subject.round or 1,
        "guideline_version": min(a.answer.guideline_version, b.answer.guideline_version),
        "answer_a_id": a.answer.pk,
        "answer_b_id": b.answer.pk,
        "annotator_a_id": a.author_id,
        "annotator_b_id": b.author_id,
        "agreed": result.agreed,
        "marked": result.marked,
        "ratings": result.ratings,
        "units": result.units,
        "counts": result.counts,
        "compared_at": max(a.answer.created_at, b.answer.created_at),
    }


@compiled
def _items(items: list[int], *, with_project: bool) -> QuerySet[Item]:
    related = ["batch", "image", "project"] if with_project else ["batch", "image"]
    return Item.objects.filter(pk__in=items).select_related(*related)


@compiled
def _answers(answers: list[int]) -> QuerySet[Answer]:
    return Answer.objects.filter(pk__in=answers)
