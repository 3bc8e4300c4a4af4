"""Checks on what the first release (commit 9cd9493) stored, once today's code has opened it.

first-release.tar.xz was written by that commit's own code, from drawn pictures and simulated
answers. Never make it again. It holds a data folder with its caches, a backup of the same data,
and expected.json, which lists what that version read back. There is a project of each kind, with
work open and finished in every stage, a release, runs, and waiting jobs.
"""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

from django.test import Client

from accounts.invitations import find_invitation
from accounts.users import user_named
from adjudication.models import Gold
from annotation import jobs
from annotation.access import get_project_access
from annotation.models import Answer, Item, Job, Project
from annotation.queue.answering import submit
from evaluation.runs import start_run
from questions.registry import model_named, save_model
from tests.evaluation.baselines.support import released
from tests.support.endpoint import ScriptedEndpoint, question
from tests.support.factories import signed_in, take


def check_everything(expected_file):
    expected = json.loads(Path(expected_file).read_text())
    _check_accounts(expected)
    script = Client(headers={"Authorization": f"Token {expected['token']}"})
    projects = {Project.objects.get(slug=slug): own for slug, own in expected["projects"].items()}
    for project, own in projects.items():
        _check_rows(project, own)
        _check_release_and_run(project, own, script)
        _check_pages(project, own)
    _finish_waiting_jobs()
    for project in projects:
        _check_that_work_can_continue(project)


def _check_accounts(expected):
    assert user_named("o’brien").username == "O’Brien"
    assert find_invitation(expected["invitations"]["current"]).created_by == user_named("lead")
    assert find_invitation(expected["invitations"]["former"]) is None


def _check_rows(project, expected):
    golds = Gold.objects.current().filter(item__project=project)
    answers = Answer.objects.filter(assignment__project=project).values_list("pk", "body")
    wordings = {one.key: one.wording and one.wording.text for one in project.questions.all()}
    assert dict(project.items.values_list("key", "state")) == expected["states"]
    assert dict(golds.values_list("item__key", "body")) == expected["gold"]
    assert {str(pk): body for pk, body in answers} == expected["answers"]
    assert wordings == expected["questions"]


def _check_release_and_run(project, expected, script):
    address = f"/api/v1/projects/{project.slug}"
    for format_name, sha256 in expected["downloads"].items():
        reply = script.get(f"{address}/releases/1.0/download", {"format": format_name})
        assert hashlib.sha256(reply.getvalue()).hexdigest() == sha256, format_name
    run = start_run(project.releases.get(version="1.0"), model_named(expected["model"]))
    assert (run.pk, run.finished_at is not None) == (expected["run"], True)
    assert script.get(f"{address}/runs/{run.pk}").json()["score"]["missing"] == 0


def _check_pages(project, expected):
    """The first release had opened each of these, so the data folder has its cache of them."""
    browser, dispute = signed_in(user_named("lead")), project.items.filter(state="disputed").first()
    pages = [*expected["pages"], f"images/{project.items.earliest('pk').key}"]
    for page in [*pages, f"images/{dispute.key}"]:
        assert browser.get(f"/projects/{project.slug}/{page}").status_code == 200, page
    for preview in project.jobs.filter(arguments__has_key="held"):
        address = f"/projects/{project.slug}/setup/answers/{preview.pk}"
        assert browser.get(address).status_code == 200, address
    assert expected["model"] in browser.get(f"/projects/{project.slug}/leaderboard").text


def _finish_waiting_jobs():
    waiting = list(Job.objects.filter(state=Job.State.WAITING).order_by("pk"))
    types = {"run", "draft", "freeze", "import_previewed", "import_upload"}
    assert {job.type for job in waiting} == types
    images = Item.objects.count()
    with ScriptedEndpoint(question("What is written on the door?")) as endpoint:
        model = model_named("waiting")
        save_model(model, replace(model.settings, url=endpoint.url))
        for job in waiting:
            done = jobs.run(job.pk)
            assert done.state == Job.State.DONE, (job.type, jobs.report_of(done))
    assert (Item.objects.count(), Answer.objects.filter(imported=True).count()) == (images + 3, 3)

    blacked_out = Project.objects.get(slug="corrections")
    item = released(blacked_out.releases.get(version="2.0"))[
        blacked_out.erasures.get(whole=False).key
    ]
    assert ("555-0142" in json.dumps(item), "url" in item) == (False, False)


def _check_that_work_can_continue(project):
    """An adjudicator had a dispute open, with a draft."""
    assignment = take(get_project_access(user_named("adjudicator"), project.slug), "adjudicate")
    first = Answer.objects.filter(assignment__subject=assignment.subject_id).earliest("pk")

    submit(assignment, first.body)

    assert project.items.get(pk=assignment.subject.item_id).state == Item.State.GOLD
