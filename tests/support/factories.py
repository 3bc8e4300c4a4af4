"""Projects, people and answers, made through the same functions that the product calls."""

from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import count
from threading import Barrier

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from PIL import Image

from accounts.tokens import issue_token
from accounts.users import ensure_user
from annotation.access import get_project_access
from annotation.images.items import add_items, store_image
from annotation.models import Item
from annotation.projects.configuration import create_project
from annotation.projects.members import add_member
from annotation.queue.answering import submit
from annotation.queue.taking import take_next
from annotation.stages.base import STAGES
from twinread.images import prepare
from twinread.taxonomy import preset

_serial = count(1)


def make_project(kind="corrections", images=0, *, slug="signs", taxonomy=None, **settings):
    """Create a project. `taxonomy` is a preset's name or a `Taxonomy`."""
    taxonomy = preset(taxonomy) if isinstance(taxonomy, str) else taxonomy
    project = create_project(slug, kind, taxonomy=taxonomy, **settings)
    add_images(project, images)
    return project


def picture(size=(400, 300)):
    """Return a PNG that differs from every other."""
    number = next(_serial)
    file = BytesIO()
    Image.new("RGB", size, (200, number // 256 % 256, number % 256)).save(file, "PNG")
    return file.getvalue()


def add_images(project, how_many, language="en", size=(400, 300)):
    """Items named 1.png, 2.png and so on, after those that the project has."""
    first = project.items.count() + 1
    prepared = [prepare(picture(size)) for _ in range(how_many)]
    items = [
        Item(image=store_image(p), name=f"{n}.png", original_sha256=p.sha256, language=language)
        for n, p in enumerate(prepared, start=first)
    ]
    add_items(project, items)
    return items


def member(project, name, *roles, languages=()):
    """Add a member, an annotator by default, and return their `Access`."""
    user = ensure_user(name)
    add_member(project, user, roles or ["annotator"], languages)
    return get_project_access(user, project.slug)


def take(access, stage="annotate"):
    """Return the assignment that a member holds or now takes, or None."""
    return next(iter(take_next(access, STAGES[stage])), None)


def answer(access, body, stage="annotate", **options):
    """Take the next seat and answer it. Returns the assignment."""
    assignment = take(access, stage)
    submit(assignment, body, **options)
    return assignment


def answer_twice(project, first, second=None, names=("a1", "a2")):
    """Have two annotators answer the next image, alike by default, and return its item."""
    answer(member(project, names[0]), first)
    return Item.objects.get(pk=answer(member(project, names[1]), second or first).item.pk)


def pairs(*both_sides):
    """Return a corrections answer, as in `pairs(("teh", "the"))`."""
    return {"pairs": [{"wrong": wrong, "correct": correct} for wrong, correct in both_sides]}


def region(text="OPEN", box=(40, 12, 220, 64), labels=()):
    return {"box": list(box), "text": text, "labels": list(labels)}


def signed_in(user):
    """Return a test client that is signed in as a browser is."""
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


class Api:
    """The HTTP API as a script with a token sees it. Paths are under /api/v1/."""

    def __init__(self, user):
        self._client = Client(headers={"Authorization": f"Token {issue_token(user)}"})

    def get(self, path, **query):
        return self._client.get(f"/api/v1/{path}", query)

    def post(self, path, **body):
        return self._client.post(f"/api/v1/{path}", body, "application/json")

    def patch(self, path, **body):
        return self._client.patch(f"/api/v1/{path}", body, "application/json")

    def delete(self, path):
        return self._client.delete(f"/api/v1/{path}")

    def upload(self, route, files=(), key="", **fields):
        """Post a form. `files` maps names to contents, and `key` is an idempotency key."""
        form = {"file": [SimpleUploadedFile(*file) for file in dict(files).items()], **fields}
        return self._client.post(f"/api/v1/{route}", form, headers={"Idempotency-Key": key})

    def post_once(self, key, path, **body):
        headers = {"Idempotency-Key": key}
        return self._client.post(f"/api/v1/{path}", body, "application/json", headers=headers)

    def put(self, path, **body):
        return self._client.put(f"/api/v1/{path}", body, "application/json")


def together(*tasks):
    """Start functions at the same moment, each on its own connection, and return their results."""
    start = Barrier(len(tasks))

    def run(task):
        try:
            start.wait()
            return task()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))
