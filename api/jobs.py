"""The API's routes for background jobs."""

from typing import Any

from django.http import Http404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from annotation import jobs
from annotation.access import Access, get_project_access
from annotation.messages import restored, translated
from annotation.models import Job, Role
from annotation.storage.upload_parts import PART
from api.base import Serializer, View
from api.paging import PAGE_PARAMETERS, page_of, paged
from evaluation.preparation import PREPARE
from evaluation.public.submissions import SCORE_SUBMISSION
from evaluation.uploads import UPLOAD
from imports.images import IMPORT_UPLOAD

_OPEN_TO_THEIR_AUTHOR = (IMPORT_UPLOAD.name, UPLOAD.name)


class ProblemSerializer(Serializer):
    where = serializers.CharField(help_text="A file, a row or a field. It may be empty.")
    cause = serializers.CharField()


class JobSerializer(Serializer):
    id = serializers.IntegerField()
    project = serializers.CharField()
    type = serializers.CharField()
    title = serializers.CharField()
    subject = serializers.CharField(help_text="What it works on, such as a file name.")
    state = serializers.ChoiceField(Job.State.values)
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    summary = serializers.CharField()
    problems = ProblemSerializer(many=True, help_text="A job that is done may have some too.")
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class JobReply(Serializer):
    job = JobSerializer()


def present_job(job: Job) -> dict[str, Any]:
    summary, problems = jobs.report_of(job)
    return {
        "id": job.pk,
        "project": job.project.slug,
        "type": job.type,
        "title": str(jobs.JOB_TYPES[job.type].title),
        "subject": translated(restored(job.subject_line)),
        "state": job.state,
        "done": job.done,
        "total": job.total,
        "summary": translated(summary),
        "problems": [{"where": translated(w), "cause": translated(c)} for w, c in problems],
        "created_at": job.created_at,
        "finished_at": job.finished_at,
    }


def accepted(job: Job) -> Response:
    return Response({"job": present_job(job)}, status.HTTP_202_ACCEPTED)


def send_and_accept(job: Job) -> Response:
    jobs.send(job)
    return accepted(job)


def may_control_job(access: Access, job: Job) -> bool:
    """Return whether a member may follow and cancel a job."""
    return access.is_lead or (job.type in _OPEN_TO_THEIR_AUTHOR and job.author_id == access.user.pk)


class Jobs(View):
    @extend_schema(parameters=PAGE_PARAMETERS, responses=page_of(JobSerializer, "JobPage"))
    def get(self, request: Request, slug: str) -> Response:
        """List the project's jobs, newest first."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        listed = project.jobs.exclude(type=PART.name).defer("arguments")
        return paged(request, listed, lambda page: list(map(present_job, page)), "-id")


class OneJob(View):
    @extend_schema(responses=JobSerializer)
    def get(self, request: Request, job_id: int) -> Response:
        """Get a job's progress and, once it has ended, its summary and problems."""
        job = _find_job(job_id)
        if not _may_follow(self.user, job):
            raise Http404
        return Response(present_job(job))


class CancelJob(View):
    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, job_id: int) -> Response:
        """Cancel a job, unless it has ended or has begun to save."""
        job = _find_job(job_id)
        if not may_control_job(get_project_access(self.user, job.project.slug), job):
            raise Http404
        jobs.cancel(job)
        job.refresh_from_db()
        return Response(present_job(job))


def _find_job(job_id: int) -> Job:
    if job := Job.objects.select_related("project").defer("arguments").filter(pk=job_id).first():
        return job
    raise Http404


def _may_follow(user: User, job: Job) -> bool:
    if job.type == SCORE_SUBMISSION.name and job.author_id == user.pk:
        return True  # Its author need not be a member.
    access = get_project_access(user, job.project.slug)
    return may_control_job(access, job) or (job.type == PREPARE.name and access.may_read_releases)


urlpatterns = [
    path("projects/<slug:slug>/jobs", Jobs.as_view()),
    path("jobs/<int:job_id>", OneJob.as_view()),
    path("jobs/<int:job_id>/cancel", CancelJob.as_view()),
]
