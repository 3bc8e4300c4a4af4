"""Suggestions for hidden practice that is added after they were made."""

from django.db.models import Q

from annotation import jobs
from annotation.models import Job, Project
from inference.models import VisionModel
from suggestions.from_files import IMPORT_SUGGESTIONS
from suggestions.from_model import SUGGEST, SuggestArguments
from suggestions.withdrawal import WITHDRAW


def suggest_for_practice(project: Project, **_: object) -> None:
    """Ask the project's latest model about new hidden practice, so that it looks like other work.

    Suggestions from a file need no job, since those of answered images are kept.
    """
    changes = project.jobs.filter(type__in=[SUGGEST.name, IMPORT_SUGGESTIONS.name, WITHDRAW.name])
    stopped = (Job.State.FAILED, Job.State.CANCELLED)
    # A job that stopped early counts if it has made some.
    latest = changes.filter(Q(done__gt=0) | ~Q(state__in=stopped)).order_by("pk").last()
    if latest is None or latest.type != SUGGEST.name:
        return
    if model := VisionModel.objects.filter(pk=SuggestArguments.from_job(latest).model).first():
        arguments = SuggestArguments(model=model.pk, only_practice=True)
        jobs.send(
            jobs.new_job(project, SUGGEST, arguments, model.name, latest.author, queue=model.queue)
        )
