"""Keeping a question for each gold region that has text."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from adjudication.models import Gold
from annotation.models import Project
from annotation.queue.seats import lock_item
from questions.drafting import draft_new_regions
from questions.models import Question
from questions.wordings import retire
from twinread.text import bare
from twinread_db import compiled, insert


def follow_gold(project: Project, item_ids: Sequence[int], **_: object) -> None:
    """A region that has changed in any way is a new one, and its old question is stale."""
    if not project.kind.has_questions:
        return
    regions = {
        _identity(item_id, region): (item_id, region)
        for item_id, body in _golds(list(item_ids))
        for region in body[project.kind.field]
    }
    numbers, asked, stale = Counter[int](), set(), []
    for question in _questions(list(item_ids)):
        numbers[question.item_id] = max(numbers[question.item_id], question.number)
        if question.state != Question.State.STALE:
            asked.add(identity := _identity(question.item_id, question.region))
            stale += [] if identity in regions else [question]
    if stale:
        _make_stale(stale)

    new = []
    for identity, (item_id, region) in regions.items():
        if identity in asked or not bare(region["text"]):  # No reply could be scored against that.
            continue
        numbers[item_id] += 1
        new.append(
            Question(project_id=project.pk, item_id=item_id, number=numbers[item_id], region=region)
        )
    if insert(new):
        transaction.on_commit(lambda: draft_new_regions(project), robust=True)


@compiled
def _golds(items: list[int]) -> QuerySet[Gold, tuple[int, Any]]:
    golds = Gold.objects.current().filter(item__in=items)
    return golds.order_by("item").values_list("item", "body")


@compiled
def _questions(items: list[int]) -> QuerySet[Question]:
    return Question.objects.filter(item__in=items)


def _identity(item_id: int, region: object) -> str:
    return json.dumps([item_id, region], sort_keys=True)


def _make_stale(questions: Sequence[Question]) -> None:
    for item_id in sorted({question.item_id for question in questions if question.wording_id}):
        retire(questions, lock_item(item_id))
    Question.objects.filter(pk__in=[question.pk for question in questions]).update(
        state=Question.State.STALE
    )
