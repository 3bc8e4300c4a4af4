"""How a project's questions have fared."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from annotation.models import Project
from questions.models import Draft, Question, Wording

_UNASKED = Q(state=Question.State.STALE, wording=None)


class Source(NamedTuple):
    """The drafts of one model under one prompt, by what reviewers did with them as drafted."""

    name: str
    model: str
    prompt: str
    drafted: int
    accepted: int
    edited: int
    rejected: int
    failed: int
    tokens: int | None

    @property
    def decided(self) -> int:
        return self.accepted + self.edited + self.rejected


def listed(project: Project) -> QuerySet[Question]:
    """All but those of excluded images, and of regions that changed before anybody asked."""
    return project.questions.filter(~_UNASKED, item__excluded=False)


def has_begun(project: Project) -> bool:
    worded = set(Question.State) - {Question.State.UNDRAFTED, Question.State.STALE}
    return project.questions.filter(state__in=worded).exists()


def count_states(project: Project) -> Counter[str]:
    """Of `listed`. Taking the few others from an index's count is far quicker than its join."""

    def by_state(questions: QuerySet[Question]) -> Counter[str]:
        return Counter(dict(questions.values_list("state").annotate(count=Count("*"))))

    excluded = Question.objects.filter(item__in=project.items.filter(excluded=True))
    unasked = project.questions.filter(_UNASKED, item__excluded=False)
    return by_state(project.questions.all()) - by_state(excluded) - by_state(unasked)


def sources(project: Project) -> list[Source]:
    keys = ("model_name", "model_id", "prompt__language", "prompt__version")
    drafted = Wording.objects.filter(question__project=project, author=None).exclude(draft=None)
    rows = drafted.values_list(*(f"draft__{key}" for key in keys), "outcome").annotate(Count("pk"))
    outcomes = {row[:-1]: row[-1] for row in rows}
    groups = (
        Draft.objects.filter(question__project=project)
        .values_list(*keys)
        .annotate(failed=Count("failure"), sent=Sum("input_tokens"), got=Sum("output_tokens"))
        .order_by(*keys)
    )
    found = []
    for name, model, language, version, failed, sent, got in groups:
        count = {
            o: outcomes.get((name, model, language, version, o), 0) for o in Wording.Outcome.values
        }
        found.append(
            Source(
                name,
                model,
                f"{language}/{version}",
                drafted=sum(count.values()),
                accepted=count[Wording.Outcome.ACCEPTED],
                edited=count[Wording.Outcome.EDITED],
                rejected=count[Wording.Outcome.REJECTED],
                failed=failed,
                tokens=None if sent is got is None else (sent or 0) + (got or 0),
            )
        )
    return found
