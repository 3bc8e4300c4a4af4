"""Only an admin makes the server call an address, and no file makes it read outside its folder."""

import json
import socket
from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.users import ensure_user
from annotation import jobs
from annotation.images.rights import allow_restricted_images
from annotation.models import Job, Role
from questions.models import VisionModel
from questions.registry import run_trial
from tests.evaluation.support import freeze, register
from tests.support.endpoint import ScriptedEndpoint
from tests.support.factories import (
    Api,
    answer_twice,
    make_project,
    member,
    picture,
    region,
    signed_in,
)
from tests.support.theirs import sample
from tests.support.tools import task
from twinread.converters import FORMATS

pytestmark = pytest.mark.django_db
LIMITS = {"concurrency": 1, "timeout": 1, "max_side": 512, "max_tokens": 9}


@pytest.fixture
def listener():
    """It answers nobody, and the kernel keeps each caller for `was_called`."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture
def address(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}/a.png"


@pytest.fixture
def project():
    return make_project("regions")


@pytest.fixture
def lead(project):
    return signed_in(member(project, "lead", "lead").user)


def was_called(listener):
    with suppress(BlockingIOError):
        listener.accept()[0].close()
        return True
    return False


def work_off_jobs():
    while job := Job.objects.filter(state=Job.State.WAITING).last():
        jobs.run(job.pk)


def upload(browser, page, files, **fields):
    contents = [c if isinstance(c, bytes) else c.encode() for c in files.values()]
    sent = list(map(SimpleUploadedFile, files, contents))
    assert browser.post(f"/projects/signs/{page}", {"files": sent, **fields}).status_code == 302
    work_off_jobs()


def test_only_an_admin_gives_a_model_an_address_or_a_folder(project, listener, address, tmp_path):
    browser = signed_in(member(project, "all", *Role).user)
    form = {"name": "vlm", "model": "vlm", "box_convention": "xy-1000", **LIMITS}
    admin = signed_in(ensure_user("boss", admin=True))

    for place in ({"url": address}, {"model": str(tmp_path)}):
        assert browser.post("/models", form | place).status_code == 403
    assert not VisionModel.objects.exists()

    admin.post("/models", form | {"url": address})
    run_trial(VisionModel.objects.get())
    assert was_called(listener)


def test_no_address_from_a_lead_a_file_or_a_reply_is_fetched(project, lead, listener, address):
    manifest = f"image,url,redistribute\n{address},,\nhere.png,{address},no\n"
    upload(lead, "setup", {"here.png": picture(), "manifest.csv": manifest}, images="")
    answer_twice(project, {"regions": [region(address)]})
    lead.post("/projects/signs/setup/guidelines", {"text": f"![a]({address}) <{address}>"})
    item = {"id": "1", "image": address, "url": address, "width": 9, "height": 9}
    release = {"format": "twinread/1", "kind": "regions", "$schema": address}
    entity = f'<!DOCTYPE a SYSTEM "{address}" [<!ENTITY b SYSTEM "{address}">]>'
    for name, content in {
        "studio.json": json.dumps([task(address, (1, []))]),
        "coco.json": json.dumps({"images": [item | {"coco_url": address}], "annotations": []}),
        "cvat.xml": f"{entity}<annotations>&b;</annotations>",
        "advspot.json": json.dumps([sample(image=address)]),
        "kit.tsv": f"index\tquestion\tanswer\timage_path\n1\tWhat?\tOPEN\t{address}\n",
        "benchmark.json": json.dumps(release | {"items": [item | {"answer": {"regions": []}}]}),
    }.items():
        upload(lead, "setup/answers", {name: content})

    allow_restricted_images(project, True, by=None)  # The only image may not be redistributed.
    script, elsewhere = Api(ensure_user("lead")), {"url": address, "endpoint": address}
    with ScriptedEndpoint(json.dumps({"question": f"![a]({address})"})) as endpoint:
        model = register(endpoint)
        lead.post("/projects/signs/questions", {"start": "", "model": model.pk, **elsewhere})
        runs = f"projects/signs/releases/{freeze(project).version}/runs"
        assert script.post(runs, model=address).status_code == 400
        assert script.post(runs, model="vlm", **elsewhere).status_code == 202
        work_off_jobs()
        assert len(endpoint.requests) >= 2
    for name in FORMATS:
        script.get("projects/signs/releases/1.0/download", format=name).getvalue()

    assert project.items.get().url == address
    assert not was_called(listener)


def test_no_uploaded_file_reaches_a_picture_outside_its_folder(project, lead, tmp_path):
    (private := tmp_path / "private.png").write_bytes(picture())
    paths = [str(private), f"{'../' * 12}{private}", private.as_uri()]

    manifest = "\n".join(["image", *paths, "here.png"])
    upload(lead, "setup", {"here.png": picture(), "manifest.csv": manifest}, images="")
    for path in paths:
        upload(lead, "setup/answers", {"gold.json": json.dumps([sample(image=path)])})

    assert [item.name for item in project.items.all()] == ["here.png"]
    images, *previews = (jobs.report_of(job).problems for job in project.jobs.order_by("pk"))
    assert len(images) == len(previews) == len(paths)
    assert all(any("no image" in problem.cause for problem in found) for found in previews)
