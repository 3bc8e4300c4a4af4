"""Which gold regions a model drafts questions for."""

import json
from collections.abc import Sequence

from django.db.models import Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Length
from django.db.models.lookups import Contains, GreaterThanOrEqual

from annotation.models import Project
from questions.models import Drafter, Question


def wanted_filter(drafter: Drafter | None) -> Q:
    """Return a condition on questions: a lead chose it, or made no choice and the rule takes it."""
    if drafter and drafter.only_chosen:
        return Q(chosen=True)
    by_rule = Q(chosen=None)
    if drafter and drafter.min_length > 1:
        by_rule &= Q(GreaterThanOrEqual(Length(KT("region__text")), drafter.min_length))
    if drafter and drafter.labels:
        # SQLite cannot search a JSON list, so this searches its text, in which SQLite escapes
        # what is not ASCII and PostgreSQL does not.
        labels = Cast(KT("region__labels"), TextField())
        quoted = {
            json.dumps(x, ensure_ascii=ascii) for x in drafter.labels for ascii in (True, False)
        }
        by_rule &= Q(*(Contains(labels, each) for each in sorted(quoted)), _connector=Q.OR)
    return Q(chosen=True) | by_rule


def wanted(project: Project) -> QuerySet[Question]:
    """Return the regions that have no question yet, and are to get one."""
    drafter = Drafter.objects.filter(project=project).first()
    return project.questions.filter(wanted_filter(drafter), state=Question.State.UNDRAFTED)


def choose(project: Project, question_ids: Sequence[int], chosen: bool | None) -> int:
    """Have regions drafted, left out, or (with None) follow the rule. Return how many."""
    undrafted = project.questions.filter(pk__in=question_ids, state=Question.State.UNDRAFTED)
    return undrafted.update(chosen=chosen)
