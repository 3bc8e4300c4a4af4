"""Jobs that a page starts by itself, to compute what it shows."""

from datetime import timedelta
from typing import TypeVar

from django.utils import timezone

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.models import Job, Project

RETRY_AFTER = timedelta(minutes=1)

_Arguments = TypeVar("_Arguments", bound=Arguments)


def ensure_job(project: Project, job_type: jobs.JobType[_Arguments], arguments: _Arguments) -> Job:
    """Return the unfinished job with these arguments, or else start one.

    A job that has just failed or been cancelled is returned instead, so that a polling page does
    not start it again and again. Older ones are deleted, so that they do not fill the list of jobs.
    """
    alike = project.jobs.filter(type=job_type.name, arguments=arguments.to_stored())
    if latest := alike.first():
        if latest.finished_at is None:
            return latest
        if latest.state != Job.State.DONE and timezone.now() - latest.finished_at < RETRY_AFTER:
            return latest
        alike.filter(pk__lt=latest.pk, finished_at__isnull=False).delete()
    job = jobs.new_job(project, job_type, arguments, "", None)
    jobs.send(job)
    return job
