"""What the tests do to a team's database. It runs in a process that has the team's settings."""

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from accounts.tokens import issue_token
from annotation import jobs
from annotation.models import Answer, Job
from annotation.projects.configuration import project_named
from annotation.storage.local import StoreUnavailableError
from evaluation import runs
from exports.releases import start_release
from imports.images import import_upload
from questions import drafting
from questions.models import Drafter, VisionModel
from questions.registry import model_named, save_model
from tests.questions.support import gold
from tests.support.factories import add_images, make_project, member, picture
from twinread.backends import ModelSettings
from twinread.images import prepare


def new_project(slug, images=0, golds=(), endpoint=None, automatic=False):
    """Returns the tokens of four annotators. A model at `endpoint` gets the project's name."""
    project = make_project("regions", slug=slug)
    for texts in golds:
        gold(project, *texts)
    add_images(project, images)
    if endpoint:
        settings = ModelSettings(model="vlm", url=endpoint, concurrency=1)
        model = save_model(VisionModel(name=slug), settings)
        Drafter.objects.create(project=project, model=model, automatic=automatic)
    return [issue_token(member(project, f"{slug}-{number}").user) for number in range(4)]


def pictures(count):
    """Each file, and the hash under which it would be stored."""
    return [(file, prepare(file).sha256) for file in (picture() for _ in range(count))]


def start_import(slug, files):
    project = project_named(slug)
    named = [(f"{number:03}.png", ContentFile(file)) for number, file in enumerate(files)]
    return _sent(import_upload(project, named, "en", member(project, "lead", "lead").user))


def start_drafting(slug):
    return _sent(drafting.start_drafting(project_named(slug), model_named(slug)))


def start_freezing(slug, version, send=True):
    job = start_release(project_named(slug), version).job
    return _sent(job) if send else job.pk


def start_run(slug):
    project = project_named(slug)
    jobs.run(start_release(project, "1").job.pk)
    return _sent(runs.start_run(project.releases.get(), model_named(slug)).job)


def store_is_full():
    try:
        default_storage.save("images/probe", ContentFile(b"probe"))
    except StoreUnavailableError:
        return True
    return False


def send(job_id):
    _sent(Job.objects.get(pk=job_id))


def job(job_id):
    found = Job.objects.get(pk=job_id)
    facts = {name: getattr(found, name) for name in ("state", "done", "attempts", "worker")}
    return facts | {"summary": str(jobs.report_of(found).summary)}


def job_states(slug):
    return set(project_named(slug).jobs.values_list("state", flat=True))


def answers(slug):
    """For each answer, its assignment, its body, and whether it is the one on its seat."""
    given = Answer.objects.filter(assignment__holder__username__startswith=f"{slug}-")
    rows = given.order_by("assignment").values_list("assignment", "body", "seat")
    return [(assignment, body, seat is not None) for assignment, body, seat in rows]


def _sent(job):
    jobs.send(job)
    return job.pk
