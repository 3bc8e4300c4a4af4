"""Marker words in the hidden answers are in nothing that a visitor or a participant can fetch."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.users import ensure_user
from annotation import jobs
from evaluation import uploads
from exports.delivery import opened
from questions.drafting import start_drafting
from questions.models import VisionModel
from questions.registry import save_model
from tests.support.endpoint import ScriptedEndpoint, question
from tests.support.factories import answer, member, signed_in
from tests.support.jobs import run_waiting_jobs
from tests.support.published import SECRET, SECRET_BOX, freeze, predictions, publish, split_project
from tests.support.routes import RULES
from twinread.backends import ModelSettings
from twinread.converters import FORMATS
from twinread.formats.public_items import hidden_item
from twinread.kinds import KINDS

API = "/api/v1/benchmarks/signs/2.0"


def add_questions(project):
    with ScriptedEndpoint() as endpoint:
        settings = ModelSettings(model="drafter", url=endpoint.url, retries=0)
        endpoint.script(question("What does the door say?"))
        jobs.run(start_drafting(project, save_model(VisionModel(name="vlm"), settings)).pk)
    for name in ("r1", "r2"):
        for _ in range(4):
            answer(member(project, name, "reviewer"), {"verdict": "accept"}, "review")


def fetch_everything(project, release, client):
    """Return the body of each reply, and each file in each download, by name."""
    values = {"slug": "signs", "version": "2.0", "scorer": release.runs.get().score["scorer"]}
    fetched = {
        (path := route.format(**values, key=item.key, extension=extension)): client.get(path)
        for route in RULES
        if "/benchmarks" in route
        for item in (project.items.all() if "{key}" in route else project.items.all()[:1])
        for extension in (["csv", "md", "tex"] if "{extension}" in route else [""])
    }
    bodies = {path: reply.getvalue() for path, reply in fetched.items()}
    for name, format_ in FORMATS.items():
        reply = client.get(f"{API}/download", {"format": name})
        assert reply.status_code == (400 if format_.refusal(release.facts) else 200)
        bodies[name] = content = reply.getvalue()
        if content.startswith(b"PK"):
            archive = ZipFile(BytesIO(bodies.pop(name)))
            bodies |= {f"{name}/{file}": archive.read(file) for file in archive.namelist()}
    return bodies


@pytest.mark.django_db
@pytest.mark.parametrize("kind", ["regions", "corrections", "labels"])
def test_no_public_byte_has_the_hidden_gold(kind):
    project = split_project(kind)
    freeze(project, "1.0")
    if kind == "regions":
        add_questions(project)
    release = freeze(project, "2.0", blind_answers=True)
    uploads.upload(release, predictions(project), None, title="The gold itself")
    publish(release)
    participant = signed_in(ensure_user("ada"))
    hidden = project.items.filter(split="test").first().key
    bodies = {}
    for n, wrong in enumerate([{project.kind.field: []}, 7, {project.kind.field: [{"box": 1}]}]):
        file = SimpleUploadedFile("p.jsonl", json.dumps({"id": hidden, "answer": wrong}).encode())
        bodies[f"reply {n}"] = participant.post(
            f"{API}/submissions", {"file": file, "title": "t"}
        ).content
    assert [job.state for job in run_waiting_jobs()][:1] == ["done"]

    bodies |= fetch_everything(project, release, participant)

    private = b"".join(opened(release).read("benchmark.json")).decode()
    markers = [SECRET, str(list(SECRET_BOX))[:-5]][: 1 + (kind == "regions")]
    assert all(marker in private for marker in markers)
    markers += [earlier.checksum for earlier in project.releases.all()]
    assert [(n, m) for n, body in bodies.items() for m in markers if m.encode() in body] == []
    assert b"open0" in bodies["gold-json"]
    public = json.loads(bodies["gold-json"])
    assert len(public["items"][-1]["questions"]) == (kind == "regions")
    del public["taxonomy"]  # It lists every label, whether or not any image has it.
    assert "mirrored" not in json.dumps(public)
    assert b"irrored" not in bodies["/benchmarks/signs/2.0"] + bodies["twinread/README.md"]
    assert bodies[f"/benchmarks/signs/2.0/examples/{hidden}"].startswith(b"<!doctype html>")


@pytest.mark.parametrize(
    ("wording", "is_kept"),
    [
        ("What is on the door?", True),
        ("What is above “No Entry”?", False),
        ("What is beside N-O  E-N-T-R-Y?", False),
        ("Which letter follows B?", False),
        ("What is the best bit?", True),
        ("“营业”下面写着什么？", False),
    ],
)
def test_a_question_that_quotes_any_of_its_images_gold_is_left_out(wording, is_kept):
    regions = [{"text": text} for text in ("NO ENTRY", "b", "营业", "?")]
    asked = {"id": "k-1", "question": wording, "answer": "b", "box": [1, 2, 3, 4]}
    item = {
        "id": "k",
        "image": "images/k.png",
        "answer": {"regions": regions},
        "questions": [asked],
    }

    shown = hidden_item(item | {"added_later": "secret"}, KINDS["regions"])

    questions = [{"id": "k-1", "question": wording}] * is_kept
    assert shown == {"id": "k", "image": "images/k.png", "name": "k.png", "hidden": True} | {
        "questions": questions
    }
