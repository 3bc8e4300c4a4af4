import resource
from datetime import timedelta

import pytest
from celery import current_app
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError
from django.utils import timezone

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.models import Job
from annotation.storage.local import StoreUnavailableError
from tests.support.factories import make_project, together
from twinread.errors import InputError, Message, Problem


@pytest.fixture
def job_that(monkeypatch):
    def make(work):
        kind = jobs.JobType("trial", "Trial", Arguments, lambda job, _, report: work(job, report))
        monkeypatch.setitem(jobs.JOB_TYPES, "trial", kind)
        return jobs.new_job(make_project(), kind, Arguments(), "", None)

    return make


def stop_heartbeats(**fields):
    Job.objects.update(heartbeat_at=timezone.now() - jobs.SILENCE - timedelta(seconds=1), **fields)


def woken():
    """Return the ids of the jobs for which the broker holds a message."""
    with current_app.connection_for_read() as broker:
        messages = iter(lambda: broker.default_channel.basic_get("celery", no_ack=True), None)
        return [message.payload[0][0] for message in messages]


@pytest.mark.django_db(transaction=True)
def test_a_job_sent_to_four_workers_runs_once(job_that):
    runs = []
    job = job_that(lambda job, progress: runs.append(job.claim) or jobs.Report("Done."))

    together(*[lambda: jobs.run(job.pk)] * 4)

    assert len(runs) == 1
    assert jobs.run(job.pk).state == "done"


def test_a_cancelled_job_stops_at_its_next_report(job_that):
    def work(job, progress):
        progress.report(1, 3)
        jobs.cancel(job)
        progress.report(2, 3)

    job = jobs.run(job_that(work).pk)

    assert (job.state, job.done) == ("cancelled", 1)


def test_problems_keep_their_templates_for_translation(job_that):
    def work(job, progress):
        raise InputError(Problem("a\0.jpg", Message("No %(what)s.", what="pixels")))

    job = jobs.run(job_that(work).pk)

    [(where, cause)] = jobs.report_of(job).problems
    assert (job.state, where, cause.template) == ("failed", "a\\0.jpg", "No %(what)s.")


def test_a_crash_fails_the_job_with_its_cause(job_that):
    job = jobs.run(job_that(lambda job, progress: 1 / 0).pk)

    assert job.state == "failed"
    assert "ZeroDivisionError" in jobs.report_of(job).summary


def test_only_jobs_without_a_heartbeat_are_resent(job_that):
    job = job_that(lambda job, progress: jobs.Report("Done."))
    Job.objects.update(state="running")
    woken()

    jobs.resend_dropped()
    assert (woken(), jobs.run(job.pk).state) == ([], "running")

    stop_heartbeats()
    jobs.resend_dropped()
    assert (woken(), jobs.run(job.pk).state) == ([job.pk], "done")


def test_an_attempt_that_was_presumed_dead_can_no_longer_write(job_that):
    def work(job, progress):
        if job.attempts == 1:
            stop_heartbeats()
            jobs.run(job.pk)
        return jobs.Report(f"Attempt {job.attempts}.")

    assert jobs.report_of(jobs.run(job_that(work).pk)).summary == "Attempt 2."


def test_a_job_that_keeps_killing_workers_fails(job_that):
    job = job_that(lambda job, progress: jobs.Report("Done."))
    stop_heartbeats(state="running", attempts=jobs.MAX_ATTEMPTS)

    assert jobs.run(job.pk).state == "failed"


def test_a_full_disk_does_not_use_up_a_jobs_attempts(job_that):
    usual = room = resource.getrlimit(resource.RLIMIT_FSIZE)

    def work(job, progress):
        resource.setrlimit(resource.RLIMIT_FSIZE, room)
        try:
            default_storage.save("trial/file", ContentFile(bytes(2**21)))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        return jobs.Report("Done.")

    job, room = job_that(work), (2**20, usual[1])
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        with pytest.raises(StoreUnavailableError):
            jobs.run(job.pk)
    job.refresh_from_db()
    assert (job.state, default_storage.listdir("trial")) == ("waiting", ([], []))
    assert "is full" in jobs.report_of(job).summary

    room = usual
    assert jobs.run(job.pk).state == "done"


def test_a_database_error_is_retried_up_to_the_limit(job_that):
    def work(job, progress):
        raise OperationalError("deadlock detected")

    job = job_that(work)
    for _ in range(jobs.MAX_ATTEMPTS - 1):
        with pytest.raises(OperationalError):
            jobs.run(job.pk)

    job = jobs.run(job.pk)
    assert job.state == "failed"
    assert "deadlock" in jobs.report_of(job).summary
