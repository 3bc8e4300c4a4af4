"""The questions that go into a release, in the release's format."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.models import Project
from questions.funnel import sources
from questions.models import Question, Wording


def release_questions(item_ids: Sequence[int]) -> dict[int, list[dict[str, Any]]]:
    """Return each item's twice-accepted and imported questions."""
    questions = Question.objects.filter(item__in=item_ids, state__in=Question.RELEASABLE)
    by_item = defaultdict(list)
    for question in questions.select_related("item", "wording__draft__prompt").order_by("number"):
        by_item[question.item_id].append(_as_released(question))
    return by_item


def drafting_facts(project: Project) -> dict[str, Any]:
    """Return each model and prompt that drafted, with the outcomes of the drafts' reviews."""
    used = [source for source in sources(project) if source.drafted]
    shown = ("model", "prompt", "drafted", "accepted", "edited", "rejected")
    prompts = {str(prompt): prompt.text for prompt in project.prompts.all()}
    return {
        "sources": [{name: getattr(source, name) for name in shown} for source in used],
        "prompts": {source.prompt: prompts[source.prompt] for source in used},
    }


def _as_released(question: Question) -> dict[str, Any]:
    wording = question.wording
    assert wording is not None
    return {
        "id": question.key,
        "question": wording.text,
        "answer": question.answer,
        "box": question.region["box"],
        "labels": question.region["labels"],
        **({"also_accepted": question.also_accepted} if question.also_accepted else {}),
        **({"boxless": True} if question.boxless else {}),
        "provenance": _source(wording)
        | {"edited": wording.edit_of_id is not None, "warnings": wording.warnings},
    }


def _source(wording: Wording) -> dict[str, Any]:
    if wording.author_id is None and wording.draft_id is None:
        original = {"original": wording.provenance} if wording.provenance else {}
        return {"drafted_by": "imported", **original}
    if draft := wording.draft:
        return {"drafted_by": "model", "model": draft.model_id, "prompt": str(draft.prompt)}
    return {"drafted_by": "person"}
