from pathlib import Path

from django.apps import apps
from django.core.files.storage import default_storage
from django.test import Client

from accounts.models import AuditEntry
from annotation import jobs
from annotation.models import GuidelinePicture, Image, Item, Job, Project
from annotation.queue.answering import submit
from evaluation import project_deletion
from exports.models import Release
from tests.support.factories import make_project, member, pairs, signed_in, take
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
    erased = {name for name in stored_files() - before if name.startswith(("images", "thumb"))}
    erased -= {path for i in Image.objects.all() for path in (i.path, i.thumbnail_path)}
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
    assert {n for n in stored_files() - before - erased if not n.startswith(folder)} == kept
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
