"""Archiving a project, which stops its work and keeps everything else."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from annotation.models import Project


@transaction.atomic
def set_archived(project: Project, archived: bool, by: User | None = None) -> None:
    """Archive or reopen a project. Tasks that people hold can still be submitted."""
    states = Project.Status.ACTIVE, Project.Status.ARCHIVED
    before, after = states if archived else states[::-1]
    if Project.objects.filter(pk=project.pk, status=before).update(status=after):
        project.status = after
        audit.record(audit.Event.ARCHIVED if archived else audit.Event.REOPENED, by, project.slug)
