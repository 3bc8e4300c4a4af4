"""Keeping a question for each gold region that has text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from pydantic_core import to_json

from adjudication.models import Gold
from annotation.db import compiled, insert_values
from annotation.models import Project
from questions.drafting import draft_new_regions
from questions.models import Question, Wording
from questions.wordings import retire, review_again
from twinread.boxes import iou
from twinread.kinds import Answer
from twinread.text import bare

SAME_REGION_IOU = 0.5

_Identity = tuple[int, bytes]
"""An item's id, and one of its regions as JSON."""


def follow_gold(
    project: Project, item_ids: Sequence[int], bodies: Mapping[int, Answer], **_: object
) -> None:
    """Give each gold region a question, and reopen the questions that a change of gold affects.

    A region that has changed in any way is a new one, and its old question is stale. If it comes
    back, as after a dispute, so does its question.
    """
    if not project.kind.has_questions:
        return
    regions = {
        _identity(item_id, region): (item_id, region)
        for item_id, body in sorted(bodies.items())
        for region in body[project.kind.field]
    }
    questions = _questions(list(item_ids))
    numbers = Counter[int]()
    for question in questions:
        numbers[question.item_id] = max(numbers[question.item_id], question.number)
    covered = _update_questions(project, questions, regions) if questions else set()

    new = []
    for identity, (item_id, region) in regions.items():
        if identity in covered or not bare(region["text"]):  # Such text cannot be scored.
            continue
        numbers[item_id] += 1
        new.append({"item_id": item_id, "number": numbers[item_id], "region": region})
    if insert_values(Question, new, {"project_id": project.pk}):
        _keep_choices(questions, new)
        transaction.on_commit(lambda: draft_new_regions(project), robust=True)


def _keep_choices(earlier: Sequence[Question], new: Sequence[Mapping[str, Any]]) -> None:
    """Give a region that has come back the lead's earlier choice of whether to draft it."""
    latest = {_identity_of(question): question.chosen for question in earlier}
    for row in new if latest else ():
        if (chosen := latest.get(_identity(row["item_id"], row["region"]))) is not None:
            Question.objects.filter(item=row["item_id"], number=row["number"]).update(chosen=chosen)


def _update_questions(
    project: Project, questions: Sequence[Question], regions: Collection[_Identity]
) -> set[_Identity]:
    """Mark questions stale or reopen their review. Return the regions that have a question."""
    live = [question for question in questions if question.state != Question.State.STALE]
    unchanged = [question for question in live if _identity_of(question) in regions]
    if stale := [question.pk for question in live if _identity_of(question) not in regions]:
        retire(Wording.objects.filter(question__in=stale))
        Question.objects.filter(pk__in=stale).update(state=Question.State.STALE)

    if active := [question for question in unchanged if question.state in Question.ACTIVE]:
        for question in _ambiguous(project, active):
            review_again(question)

    covered = set(map(_identity_of, unchanged))
    latest = {_identity_of(question): question for question in questions}
    for identity, question in latest.items():
        if identity in regions and identity not in covered and _can_be_restored(question):
            review_again(question)
            covered.add(identity)
    return covered


def _ambiguous(project: Project, questions: Sequence[Question]) -> Iterator[Question]:
    """Yield the questions that another region may fit since their image's last change of gold.

    That is a region where there was none before, or one whose text now equals the answer.
    """
    history = defaultdict(list)
    golds = Gold.objects.filter(item__in={question.item_id for question in questions})
    for item_id, body in golds.order_by("pk").values_list("item", "body"):
        history[item_id].append(body[project.kind.field])
    for question in questions:
        before, now = (history[question.item_id] * 2)[-2:]  # First gold has not changed.
        if any(
            bare(region["text"]) == bare(question.answer)
            or all(iou(region["box"], old["box"]) < SAME_REGION_IOU for old in before)
            for region in now
            if region not in before
        ):
            yield question


def _can_be_restored(question: Question) -> bool:
    """Return whether a stale question has a wording that nobody has objected to."""
    wording = question.wording
    unopposed = (Wording.Outcome.OPEN, Wording.Outcome.ACCEPTED, Wording.Outcome.IMPORTED)
    return wording is not None and wording.outcome in unopposed and wording.withdrawal_id is None


@compiled
def _questions(items: list[int]) -> QuerySet[Question]:
    return Question.objects.filter(item__in=items).order_by("number")


def _identity(item_id: int, region: Mapping[str, Any]) -> _Identity:
    return item_id, to_json(sorted(region.items()))


def _identity_of(question: Question) -> _Identity:
    return _identity(question.item_id, question.region)
