"""The job that turns a project's suggestions off."""

from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.db.pacing import short_transaction
from annotation.jobs.arguments import Arguments
from annotation.models import Job, Project, Subject, Suggestion
from annotation.queue.seats import lock_all
from annotation.queue.suggestions import withdraw
from suggestions.from_files import IMPORT_SUGGESTIONS
from suggestions.from_model import SUGGEST
from suggestions.saving import BATCH
from twinread.errors import Message


def start_withdrawing(project: Project, author: User | None = None) -> Job:
    """Stop the jobs that make suggestions, and return a job that withdraws all of them."""
    making = project.jobs.filter(type__in=[SUGGEST.name, IMPORT_SUGGESTIONS.name])
    for job in making.filter(state__in=Job.UNFINISHED):
        jobs.cancel(job)
    return jobs.new_job(project, WITHDRAW, Arguments(), "", author)


def _withdraw_all(job: Job, arguments: Arguments, progress: jobs.Progress) -> jobs.Report:
    suggested = job.project.items.filter(suggestion__body__isnull=False)
    ids = list(suggested.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        progress.report(start, len(ids))
        with short_transaction():
            lock_all(Subject.objects.filter(item__in=(batch := ids[start : start + BATCH])))
            withdraw(Suggestion.objects.filter(item__in=batch))
    return jobs.Report(Message("Suggestions withdrawn: %(count)s.", count=len(ids)))


WITHDRAW = jobs.JobType(
    "withdraw_suggestions", gettext_lazy("Withdraw suggestions"), Arguments, _withdraw_all
)
