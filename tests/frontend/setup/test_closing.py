from contextlib import suppress
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.test import Client

from accounts.models import AuditEntry
from adjudication.models import Comparison, Gold
from annotation import jobs
from annotation.images.erasure import discard_unused, erase
from annotation.images.items import add_items
from annotation.models import (
    Answer,
    Assignment,
    GuidelinePicture,
    Image,
    Item,
    Job,
    Project,
    Seat,
    Subject,
)
from annotation.queue.answering import submit
from annotation.queue.unassignable import unassignable_seats
from evaluation import project_deletion
from exports.models import Release
from imports import images
from imports.images import import_path
from questions.models import Question
from tests.support.factories import make_project, member, pairs, picture, signed_in, take
from tests.support.populated import Site


def stored_files():
    root = Path(default_storage.location)
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def test_an_archived_project_gives_no_work_until_it_is_reopened():
    project = make_project(images=2)
    client, held = signed_in(member(project, "lead", "lead").user), take(member(project, "a1"))

    client.post("/projects/signs/setup/archive")

    submit(held, pairs())
    assert take(member(project, "a1")) is None
    assert not unassignable_seats(Project.objects.get()).exists()
    home = client.get("/").context
    assert (len(home["projects"]), len(home["archived"])) == (0, 1)
    client.post("/projects/signs/setup/archive", {"reopen": ""})
    assert take(member(project, "a1"))


def test_deleting_removes_all_but_the_audit_log_and_what_others_use(
    django_capture_on_commit_callbacks,
):
    before = stored_files()
    site = Site()
    shared, shown = site.gold[:2]
    Item.objects.create(project=site.elsewhere, key=shared.key, image=shared.image)
    GuidelinePicture.objects.create(project=site.elsewhere, image=shown.image)
    with django_capture_on_commit_callbacks(execute=True):  # `Site` has erased one.
        discard_unused(list(Image.objects.values_list("pk", flat=True)))
    client, path, public = signed_in(site.lead), "/projects/signs/setup/delete", "/benchmarks/signs"
    logged = AuditEntry.objects.count()

    assert client.post(path, {"name": "signs"}).context["form"].errors
    assert Client().get(f"{public}/1.0").status_code == 200
    client.post(path, {"name": site.project.name})

    assert Client().get(f"{public}/1.0").status_code == 404
    for user in (site.lead, site.people["admin"]):
        assert signed_in(user).get("/projects/signs/images").status_code == 404
    with django_capture_on_commit_callbacks(execute=True):
        jobs.run(Job.objects.get(type="delete_project").pk)
    assert not Project.objects.filter(slug="signs").exists()
    assert Image.objects.count() == 3
    assert not apps.get_model("evaluation", "Run").objects.exists()
    kept = {path for i in Image.objects.all() for path in (i.path, i.thumbnail_path)}
    folder = Release.objects.get().folder
    assert {n for n in stored_files() - before if not n.startswith(folder)} == kept
    assert [entry.event for entry in AuditEntry.objects.all()[:2]] == ["deleted", "unpublished"]
    assert AuditEntry.objects.count() == logged + 2

    successor = signed_in(member(make_project(), "next", "lead").user)
    log = successor.get("/projects/signs/setup/audit").context["page"]
    assert [entry.target for entry in log] == ["next"]


def test_a_failed_deletion_can_be_repeated(monkeypatch):
    project = make_project(images=1)
    with monkeypatch.context() as patch:
        patch.setattr(project_deletion, "discard_unused", None)
        jobs.run(project_deletion.start_deletion(project).pk)
    assert Project.objects.get().is_archived
    jobs.run(project_deletion.start_deletion(project).pk)
    assert not Project.objects.exists()


def import_while(monkeypatch, project, folder, meanwhile):
    """Import images, and call `meanwhile` between storing their files and adding their rows."""

    def add_later(*arguments):
        meanwhile()
        add_items(*arguments)

    monkeypatch.setattr(images, "add_items", add_later)
    with suppress(Job.DoesNotExist):
        jobs.run(import_path(project, folder).pk)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("whole_project", [True, False])
def test_an_import_keeps_a_picture_that_another_project_deletes_meanwhile(
    monkeypatch, tmp_path, whole_project
):
    old, new = make_project(), make_project(slug="again")
    (tmp_path / "shared.png").write_bytes(picture())
    jobs.run(import_path(old, tmp_path).pk)

    def delete():
        if whole_project:
            jobs.run(project_deletion.start_deletion(old).pk)
        else:
            erase(old.items.get(), member(old, "lead", "lead").user)
        assert not Image.objects.exists()

    import_while(monkeypatch, new, tmp_path, delete)

    image = new.items.get().image
    assert {image.path, image.thumbnail_path} <= stored_files()


@pytest.mark.django_db(transaction=True)
def test_a_project_that_is_deleted_during_an_import_leaves_no_picture(monkeypatch, tmp_path):
    project, before = make_project(), stored_files()
    (tmp_path / "late.png").write_bytes(picture())

    import_while(
        monkeypatch,
        project,
        tmp_path,
        lambda: jobs.run(project_deletion.start_deletion(project).pk),
    )

    assert (Project.objects.count(), Image.objects.count(), stored_files()) == (0, 0, before)


def test_no_large_table_is_scanned_for_each_row_that_is_deleted():
    """A database checks each deleted row against every key that may point to it."""
    large = {Item, Subject, Seat, Assignment, Answer, Comparison, Gold, Question, Image}
    scanned = []
    for model in apps.get_models(include_auto_created=True):
        whole = [i for i in (*model._meta.indexes, *model._meta.constraints) if not i.condition]
        leading = {index.fields[0] for index in whole}
        scanned += [
            str(key)
            for key in model._meta.fields
            if key.related_model in large and key.db_constraint
            if not (key.db_index or key.unique or key.name in leading)
        ]
    assert scanned == []
