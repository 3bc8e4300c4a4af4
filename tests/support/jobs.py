from annotation import jobs
from annotation.models import Job


def run_waiting_jobs():
    """Do what a worker would, and return the finished jobs."""
    waiting = Job.objects.filter(state=Job.State.WAITING).order_by("pk")
    return [jobs.run(job.pk) for job in waiting]
