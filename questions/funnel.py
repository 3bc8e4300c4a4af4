"""Counts of a project's questions, by state and by the model and prompt that drafted them."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from annotation.models import Project
from questions.models import Draft, Question, Wording

_NEVER_WORDED = Q(state=Question.State.STALE, wording=None)


class Source(NamedTuple):
    """The drafts of one model with one prompt, counted by the outcome of their first wording."""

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
    """Return the questions to show: not on excluded images, nor stale and never worded."""
    return project.questions.filter(~_NEVER_WORDED, item__excluded=False)


def has_begun(project: Project) -> bool:
    worded = set(Question.State) - {Question.State.UNDRAFTED, Question.State.STALE}
    return project.questions.filter(state__in=worded).exists()


def count_states(project: Project) -> Counter[str]:
    """Count the `listed` questions by state.

    Subtracting the few unlisted ones from an index-only count is far faster than a join.
    """

    def by_state(questions: QuerySet[Question]) -> Counter[str]:
        return Counter(dict(questions.values_list("state").annotate(count=Count("*"))))

    excluded = Question.objects.filter(item__in=project.items.filter(excluded=True))
    never_worded = project.questions.filter(_NEVER_WORDED, item__excluded=False)
    return by_state(project.questions.all()) - by_state(excluded) - by_state(never_worded)


def sources(project: Project) -> list[Source]:
    keys = ("model_name", "model_id", "prompt__language", "prompt__version")
    drafted = Wording.objects.filter(question__project=project, author=None).exclude(draft=None)
    rows = drafted.values_list(*(f"draft__{key}" for key in keys), "outcome").annotate(Count("pk"))
    outcomes = {row[:-1]: row[-1] for row in rows}
    groups = (
        Draft.objects.filter(question__project=project)
        .values_list(*keys)
        .annotate(failed=Count("failure"), sent=Sum("input_tokens"), received=Sum("output_tokens"))
        .order_by(*keys)
    )
    result = []
    for name, model, language, version, failed, sent, received in groups:
        count = {
            o: outcomes.get((name, model, language, version, o), 0) for o in Wording.Outcome.values
        }
        result.append(
            Source(
                name,
                model,
                f"{language}/{version}",
                drafted=sum(count.values()),
                accepted=count[Wording.Outcome.ACCEPTED],
                edited=count[Wording.Outcome.EDITED],
                rejected=count[Wording.Outcome.REJECTED],
                failed=failed,
                tokens=None if sent is received is None else (sent or 0) + (received or 0),
            )
        )
    return result
