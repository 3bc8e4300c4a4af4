import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.users import ensure_user
from annotation import jobs
from annotation.models import Project
from tests.support.factories import answer_twice, make_project, member, pairs, picture, signed_in

SET_UP = ["setup", "setup/members", "setup/taxonomy", "setup/guidelines", "setup/settings"]


@pytest.fixture
def project():
    return make_project(images=1)


@pytest.fixture
def lead(project):
    return signed_in(member(project, "lead", "lead").user)


def link_on(response):
    return re.search(r"/invitations/\w+", response.text)[0]


def fields_of(response):
    """Return what a browser would send from the taxonomy's form, unchanged."""
    form = response.context["form"]
    fields = [*form, *form.rows.management_form, *(f for row in form.rows for f in row)]
    return {f.html_name: f.value() for f in fields if f.value() not in (None, False)} | {"edit": ""}


@pytest.mark.parametrize("page", [*SET_UP, "releases"])
def test_only_a_lead_may_open_the_page(project, lead, page):
    path = f"/projects/signs/{page}"
    annotator = signed_in(member(project, "a1").user)

    assert lead.get(path).status_code == 200
    assert lead.put(path).status_code == 405
    assert annotator.get(path).status_code == annotator.post(path).status_code == 403
    assert signed_in(ensure_user("outsider")).get(path).status_code == 404
    assert Client().get(path).url == f"/sign-in?next={path}"


def test_admins_and_leads_start_projects_and_annotators_do_not(project, lead):
    form = {"name": "菜单", "slug": "menus", "kind": "labels", "on_disagreement": "drop"}

    assert signed_in(member(project, "a1").user).post("/new-project", form).status_code == 403
    assert lead.post("/new-project", form).url == "/projects/menus/setup"
    assert "already" in lead.post("/new-project", form).text

    assert Project.objects.get(slug="menus").memberships.get().roles == ["lead"]


def test_only_an_admin_manages_accounts(lead):
    admin = signed_in(ensure_user("boss", admin=True))

    assert lead.post("/people", {"username": "boss"}).status_code == 403
    assert Client().get(link_on(admin.post("/people", {"username": "new"}))).status_code == 200


def test_an_invitation_gives_its_roles_once(project, lead):
    form = {"roles": ["annotator", "adjudicator"], "languages": "EN，zh"}
    link = link_on(lead.post("/projects/signs/setup/members", form))

    Client().post(link, {"username": "new", "password": "quiet-lantern-42"})

    joined = project.memberships.get(user__username="new")
    assert (joined.roles, joined.languages) == (["annotator", "adjudicator"], ["en", "zh"])
    assert Client().get(link).status_code == 410


def test_an_invitation_cannot_take_over_an_account(project, lead):
    link = link_on(lead.post("/projects/signs/setup/members", {"roles": ["annotator"]}))

    refused = Client().post(link, {"username": "LEAD", "password": "quiet-lantern-42"})

    assert "is taken" in refused.text
    assert signed_in(ensure_user("known")).post(link).status_code == 302
    assert project.memberships.filter(user__username="known").exists()


def test_a_lead_cannot_lock_themselves_out(project, lead):
    path = f"/projects/signs/setup/members/{project.memberships.get().pk}"

    lead.post(path, {"remove": ""})
    lead.post(path, {"save": "", "roles": ["annotator"]})

    assert project.memberships.get().roles == ["lead"]


def test_uploaded_images_are_imported_by_a_job_that_names_bad_files(project, lead):
    files = [SimpleUploadedFile("a.png", picture()), SimpleUploadedFile("<b>.jpg", b"no")]
    lead.post("/projects/signs/setup", {"images": "", "files": files, "language": "zh"})
    job = project.jobs.get()
    assert "Cancel" in lead.get(f"/projects/signs/jobs/{job.pk}").text

    jobs.run(job.pk)

    page = lead.get("/projects/signs/setup").text
    assert "Added: 1." in page
    assert "&lt;b&gt;.jpg" in page
    assert project.items.get(name="a.png").language == "zh"


def test_saving_the_taxonomy_unchanged_changes_nothing_and_a_rename_keeps_the_id(project, lead):
    path, before = "/projects/signs/setup/taxonomy", project.taxonomy
    form = fields_of(lead.get(path))

    assert lead.post(path, form).status_code == 302
    assert Project.objects.get().taxonomy == before

    lead.post(path, form | {"form-0-name": "Renamed"})
    assert Project.objects.get().taxonomy.labels[form["form-0-id"]].name == "Renamed"


def test_a_lead_freezes_a_release_and_a_researcher_only_reads(project, lead):
    answer_twice(project, pairs())
    researcher = signed_in(member(project, "researcher", "researcher").user)
    assert researcher.post("/projects/signs/releases", {"version": "1"}).status_code == 403

    lead.post("/projects/signs/releases", {"version": "1.0.0"})
    jobs.run(project.jobs.get().pk)

    assert "releases/1.0.0/download" in researcher.get("/projects/signs/releases").text


def test_the_home_page_counts_each_persons_work(project):
    page = signed_in(member(project, "a1", "annotator", "adjudicator").user).get("/")

    [(_, work, *_)] = page.context["projects"]
    assert [(row.stage.name, row.waiting) for row in work] == [("annotate", 1), ("adjudicate", 0)]
