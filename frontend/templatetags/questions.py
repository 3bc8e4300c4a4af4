"""Template tags for questions and models."""

import json
from typing import Any

from django import template
from django.utils.translation import gettext as _

from annotation.messages import restored, translated
from annotation.models import Project
from frontend.common.layers import svg_points
from questions import funnel, registry
from questions.models import Question
from questions.reviews import Verdict
from questions.stored_funnel import get_funnel
from twinread.intervals import wilson
from twinread.polygons import outline

register = template.Library()

register.filter("trial_is_awaited", registry.trial_is_awaited)


@register.filter
def stored_message(data: object) -> str:
    return translated(restored(data))


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@register.filter
def verdict_title(verdict: Verdict) -> str:
    return {
        Verdict.ACCEPT: _("Accepted"),
        Verdict.EDIT: _("Edited"),
        Verdict.REJECT: _("Rejected"),
        Verdict.WRONG_GOLD: _("Gold reported wrong"),
    }[verdict]


@register.filter
def outline_points(question: Question) -> str:
    return svg_points(outline(question.region))


@register.inclusion_tag("frontend/questions/funnel.html")
def question_funnel(project: Project) -> dict[str, Any]:
    """Render the question counts, or nothing if no question has been drafted or written."""
    if not project.kind.has_questions or not funnel.has_begun(project):
        return {}
    if (counted := get_funnel(project)) is None:
        return {"is_counting": True}
    counts = counted.counts
    regions = counts.total() - counts[Question.State.STALE]
    imported = counts[Question.State.IMPORTED]
    worded = regions - counts[Question.State.UNDRAFTED] - imported
    steps = [
        (_("Gold regions with text"), regions),
        *([(_("Imported"), imported)] if imported else []),
        (_("Drafted or written"), worded),
        (_("Reviewed"), worded - counts[Question.State.IN_REVIEW]),
        (_("Accepted twice"), counts[Question.State.ACCEPTED]),
    ]
    sources = [
        (source, source.decided and wilson(source.edited, source.decided))
        for source in counted.sources
    ]
    return {
        "project": project,
        "steps": steps,
        "regions": regions,
        "counts": counts,
        "sources": sources,
        "as_of": counted.as_of,
    }
