"""The counts behind the funnel of questions. A job computes them for a large project."""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from adjudication.stored_results import ResultGroup
from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.jobs.on_demand import ensure_job
from annotation.models import Job, Project
from questions.funnel import Source, count_states, sources
from twinread.errors import Message

MAX_QUESTIONS_IN_REQUEST = 5000
MAX_AGE = timedelta(seconds=10)


class Funnel(NamedTuple):
    counts: Counter[str]
    sources: list[Source]
    as_of: datetime | None = None
    """When a job counted them, or None if they were counted just now."""


def get_funnel(project: Project) -> Funnel | None:
    """Return the latest counts, if there are any yet. Start a job if they are not recent."""
    if not project.questions.all()[MAX_QUESTIONS_IN_REQUEST:].exists():
        return Funnel(count_states(project), sources(project))
    stored = _group(project).get()
    if not (stored and stored.as_of and timezone.now() - stored.as_of < MAX_AGE):
        ensure_job(project, COUNT, Arguments())
    return stored


def _group(project: Project) -> ResultGroup[Funnel]:
    return ResultGroup(project, "question funnel")


def _work(job: Job, arguments: Arguments, progress: jobs.Progress) -> jobs.Report:
    project, now = job.project, timezone.now()
    _group(project).save({"": Funnel(count_states(project), sources(project), now)})
    return jobs.Report(Message("The figures are up to date."))


COUNT = jobs.JobType("count_questions", _("Count the questions"), Arguments, _work)
