"""Starting a drafting job: when a lead asks for one, or automatically as regions become gold."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation import jobs
from annotation.db import compiled
from annotation.models import Job, Project
from inference.models import VisionModel
from questions.choosing import wanted_filter
from questions.drafts import DraftArguments, draft_all, undrafted
from questions.models import Drafter
from twinread.errors import InputError, Message


@transaction.atomic
def start_drafting(
    project: Project,
    model: VisionModel,
    author: User | None = None,
    *,
    model_checks: bool = False,
    retry: bool = True,
) -> Job:
    """Return a drafting job to send or run. With `retry` it includes regions that failed before.

    A project has one drafting job at a time. An unfinished one is reused if it has the same
    arguments, and is otherwise cancelled.
    """
    if not project.kind.has_questions:
        raise InputError(Message("Questions are about regions, and this project has none."))
    if model.settings.is_ocr:
        raise InputError(
            Message("RapidOCR only finds and reads text. Choose a model that takes a prompt.")
        )
    project.lock()
    arguments = DraftArguments(model=model.pk, model_checks=model_checks, retry=retry)
    for job in drafting_jobs(project).filter(state__in=Job.UNFINISHED):
        if DraftArguments.from_job(job) == arguments:
            return job
        jobs.cancel(job)
    return jobs.new_job(project, DRAFT, arguments, model.name, author, queue=model.queue)


def configure(
    project: Project,
    model: VisionModel | None,
    *,
    automatic: bool,
    model_checks: bool,
    **rule: object,
) -> None:
    """Save the drafting settings. `rule` has any of `labels`, `min_length` and `only_chosen`."""
    choices = {"model": model, "automatic": automatic, "model_checks": model_checks, **rule}
    Drafter.objects.update_or_create(project=project, defaults=choices)
    draft_new_regions(project)


def draft_new_regions(project: Project) -> None:
    """Start drafting the regions that no job has tried, if drafting is automatic.

    An unfinished job calls this again when it ends. After a job has failed or was cancelled,
    automatic drafting is paused until a lead starts another.
    """
    drafter = next(iter(_automatic_drafter(project.pk)), None)
    if drafter is None or drafter.model is None or drafter.model.settings.is_ocr:
        return
    with transaction.atomic():
        project.lock()
        latest = drafting_jobs(project).first()
        if latest and latest.state != Job.State.DONE:
            return
        regions = undrafted(project, drafter.model.audience).filter(wanted_filter(drafter))
        if regions.filter(drafts=None).exists():
            checks = drafter.model_checks
            jobs.send(start_drafting(project, drafter.model, model_checks=checks, retry=False))


def drafting_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(type=DRAFT.name)


@compiled
def _automatic_drafter(project: int) -> QuerySet[Drafter]:
    return Drafter.objects.select_related("model").filter(project=project, automatic=True)


DRAFT = jobs.JobType(
    "draft",
    _("Draft questions"),
    DraftArguments,
    draft_all,
    lambda job: draft_new_regions(job.project),
)
