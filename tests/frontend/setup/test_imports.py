import json

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from typer.testing import CliRunner

from accounts.models import User
from adjudication.models import Comparison
from annotation import jobs
from annotation.models import Answer, Assignment, Job, Project
from annotation.storage import uploads
from imports.previews import import_paths
from tests.support.factories import make_project, member, picture, region, signed_in
from tests.support.forms import rendered_form
from tests.support.tools import box, cvat, percent, results, task, write, zipped
from twinread.errors import InputError
from twinread_site.cli import app

PAGE = "/projects/signs/setup/answers"
MARKED = results(percent(), text="OPEN")
EXPORT = [
    task("/data/upload/1/0a1b2c3d-1.png", (1, MARKED), (2, MARKED)),
    task("/data/upload/1/4e5f6a7b-2.png", (1, results(percent(rotation=5), text="A"))),
]


@pytest.fixture
def project():
    return make_project("regions", images=2)


@pytest.fixture
def lead(project):
    return signed_in(member(project, "lena", "lead").user)


def run_job_and_follow(client, response):
    """Run the job that a request created, and open the page that it redirected to."""
    jobs.run(Job.objects.first().pk)
    return client.get(response.url)


def upload(client, files):
    sent = [
        SimpleUploadedFile("file", c if type(c) is bytes else c.encode()) for c in files.values()
    ]
    return run_job_and_follow(client, client.post(PAGE, {"files": sent, "paths": list(files)}))


def press(client, page, button="", **changes):
    values = {field.name: field.value() or "" for field in page.context["form"]}
    return client.post(page.request["PATH_INFO"], values | changes | {button: ""})


def files_exist(page):
    return any(map(default_storage.exists, page.context["job"].arguments["uploads"].values()))


def test_a_dry_run_says_what_would_happen_and_changes_nothing(project, tmp_path):
    member(project, "ana")
    path, options = write(tmp_path / "e.json", EXPORT), {"renames": {"label-studio-1": "ana"}}

    job = jobs.run(import_paths(project, [path], options, dry_run=True).pk)

    assert jobs.report_of(job).summary.splitlines() == [
        "Nothing is imported yet. Answers to add: 3. Already here: 0.",
        "Format: Label Studio.",
        "Images matched: 2. With two answers in these files: 1.",
        "Annotators, with their answers: ana (2), label-studio-2 (1).",
        "New accounts, which cannot sign in: label-studio-2.",
    ]
    assert not any(model.objects.exists() for model in (Answer, Assignment, Comparison))
    assert (User.objects.count(), project.items.filter(state="new").count()) == (1, 2)


def test_one_bad_file_of_several_blocks_the_import_and_each_problem_is_listed(project, tmp_path):
    paths = [
        write(tmp_path / "e.json", EXPORT),
        write(tmp_path / "cy.xml", cvat({"1.png": [], "9.png": [], "2.png": [box((0, 0, "", 1))]})),
    ]

    for dry_run in True, False:
        job = jobs.run(import_paths(project, paths, {"keep_empty": True}, dry_run=dry_run).pk)
        assert [problem.where for problem in jobs.report_of(job).problems] == [
            "cy.xml, image 2.png, box 1, xbr",
            "cy.xml, image 9.png",
            "cy.xml, image 1.png",
        ]
        assert Answer.objects.count() == User.objects.count() == 0


def test_what_was_previewed_is_imported_once_under_the_chosen_names(project, lead):
    first = upload(lead, {"export.json": json.dumps(EXPORT)})
    assert press(lead, first, "confirm").context["form"].errors.keys() == {"who_0", "who_1"}
    lena = User.objects.get().pk
    second = run_job_and_follow(lead, press(lead, first, "confirm", who_0=lena, who_1="other"))
    assert "preview again" in second.text
    assert "lena (2), label-studio-2 (1)" in second.text
    assert not Answer.objects.exists()

    done = run_job_and_follow(lead, press(lead, second, "confirm"))

    assert "Answers added: 3." in done.text
    assert Answer.objects.filter(assignment__holder__username="lena").count() == 2
    assert Answer.objects.first().body == {"regions": [region(box=(40, 30, 240, 90))]}
    assert "discarded already" in lead.get(press(lead, second, "confirm").url).text
    assert (Job.objects.count(), files_exist(first)) == (3, False)


def test_a_preview_with_problems_cannot_be_confirmed_until_they_are_fixed(lead):
    xml = cvat({"1.png": [box(says="<b>", remark="x")]}, says="text", remark="text")
    page = upload(lead, {"team/<i>/annotations.xml": xml})
    assert 'name="confirm"' not in page.text
    assert "<i>" not in page.text
    refused = press(lead, page, "confirm", who_0="other")
    assert "until the problems" in refused.context["form"].errors["__all__"][0]

    page = run_job_and_follow(lead, press(lead, page, text_field="says", who_0="other"))
    run_job_and_follow(lead, press(lead, page, "confirm"))

    assert Answer.objects.get().body["regions"][0]["text"] == "<b>"


def test_the_preview_asks_about_labels_and_unmarked_images(project, lead):
    page = upload(lead, {"lena.xml": cvat({"1.png": [box(label="Sign")], "2.png": []})})
    assert 'name="confirm"' not in page.text
    assert "left out" not in page.text
    assert press(lead, page, "confirm").context["form"].errors.keys() == {"labels", "unmarked"}

    page = run_job_and_follow(lead, press(lead, page, labels="add_labels", unmarked="skip_empty"))
    assert Project.objects.get().taxonomy is None
    run_job_and_follow(lead, press(lead, page, "confirm"))

    assert list(Project.objects.get().taxonomy.labels) == ["Sign"]
    answer = Answer.objects.get()
    assert (answer.assignment.holder.username, answer.body["regions"][0]["labels"]) == (
        "lena",
        ["Sign"],
    )


def test_a_repeated_upload_or_confirmation_acts_once(lead):
    form = rendered_form(lead, PAGE)
    for _ in range(2):
        file = SimpleUploadedFile("lena.xml", cvat({"1.png": [box()]}).encode())
        response = lead.post(PAGE, form | {"files": file})
    page = run_job_and_follow(lead, response)
    form = rendered_form(lead, response.url, "confirm") | {"who_0": User.objects.get().pk}
    for _ in range(2):
        lead.post(response.url, form)

    assert [job.type for job in Job.objects.all()] == ["import_previewed", "preview_upload"]
    assert "discarded already" in lead.get(press(lead, page, "confirm").url).text


def test_finished_gold_is_imported_through_the_same_preview(project, lead, tmp_path):
    item = {"id": "7f", "image": "images/7f.png", "width": 400, "height": 300}
    items = [item | {"answer": {"regions": [region()]}}]
    facts = json.dumps({"format": "twinread/1", "kind": "regions", "items": items})
    path = zipped(tmp_path / "r.zip", {"benchmark.json": facts, "images/7f.png": picture()})

    page = upload(lead, {"r.zip": path.read_bytes()})
    assert project.items.count() == 2
    assert "How the files are read" not in page.text
    run_job_and_follow(lead, press(lead, page, "confirm"))

    assert project.items.filter(state="gold").count() == 1
    assert import_paths(project, [path], {}, dry_run=False).type == "import_gold"
    with pytest.raises(InputError, match="by itself"):
        import_paths(project, [path], {"annotators": ["ana"]}, dry_run=False)


def test_an_uploaded_folder_is_shown_by_its_name(lead):
    xml = cvat({"1.png": []})

    assert "Preview of team<" in upload(lead, {"team/ana.xml": xml, "team/ben.xml": xml}).text
    assert "Preview of ana.xml +1<" in upload(lead, {"ana.xml": xml, "ben.xml": xml}).text


def test_files_are_deleted_when_they_are_discarded_or_abandoned(lead):
    discarded, old, recent = (upload(lead, {"e.json": json.dumps(EXPORT)}) for _ in range(3))
    Job.objects.filter(pk=old.context["job"].pk).update(
        finished_at=timezone.now() - uploads.HELD_FOR
    )

    press(lead, discarded, "discard")
    uploads.discard_abandoned()

    assert list(map(files_exist, (discarded, old, recent))) == [False, False, True]
    assert lead.get(PAGE).text.count("A preview waits") == 1


def test_only_the_projects_lead_may_upload_or_decide(project, lead):
    preview = upload(lead, {"e.json": json.dumps(EXPORT)}).request["PATH_INFO"]
    annotator = signed_in(member(project, "ana").user)
    other = signed_in(member(make_project(slug="other"), "olga", "lead").user)

    assert [annotator.post(path).status_code for path in (PAGE, preview)] == [403, 403]
    assert other.get(preview.replace("signs", "other")).status_code == 404
    assert lead.put(PAGE).status_code == 405
    assert "Choose some files" in lead.post(PAGE).text


def test_the_commands_take_several_files_and_the_same_options(project, tmp_path, monkeypatch):
    monkeypatch.setattr("twinread_site.cli.imports.open_project", lambda slug: project)
    xml = cvat({"1.png": [box(text="OPEN")], "2.png": []})
    files = [str(write(tmp_path / name, xml)) for name in ("a.xml", "b.xml")]
    options = ["--annotator=x", "--annotator=ben", "--rename=x=ana", "--skip-empty"]

    measured = CliRunner().invoke(app, ["agreement", "--file", *files, *options, "--json"])
    tried = CliRunner().invoke(app, ["import", "answers", "signs", *files, *options, "--dry-run"])

    (pair,) = json.loads(measured.stdout)["by_pair"]
    assert (pair["annotators"], pair["items"]) == (["ana", "ben"], 1)
    assert "ana (1), ben (1)" in tried.stdout
    assert not Answer.objects.exists()


def test_a_preview_can_be_changed_to_gold_and_back(project, lead):
    page = upload(lead, {"ana/gt_1.txt": "10,10,110,10,110,40,10,40,OPEN"})

    as_gold = run_job_and_follow(lead, press(lead, page, as_gold="on"))
    assert "Images given imported gold: 1" in as_gold.text
    as_answers = run_job_and_follow(lead, press(lead, as_gold, "confirm", as_gold=""))
    assert "Answers to add: 1" in as_answers.text
    as_gold = run_job_and_follow(lead, press(lead, as_answers, as_gold="on"))
    run_job_and_follow(lead, press(lead, as_gold, "confirm"))

    assert project.items.get(name="1.png").state == "gold"
    assert not Answer.objects.exists()


def test_the_preview_takes_a_tables_encoding_and_columns():
    lead = signed_in(member(make_project("labels", images=1), "lena", "lead").user)
    table = "图片,甲_1,甲_2,乙_1,乙_2\n1.png,tiny,tiny,tiny,mirrored".encode("gbk")

    page = upload(lead, {"t.csv": table})
    assert "not UTF-8" in page.text
    page = run_job_and_follow(lead, press(lead, page, encoding="gbk"))
    assert "several questions" in page.text
    page = run_job_and_follow(lead, press(lead, page, label_columns="甲_2\r\n乙_2"))
    assert "Read as a column for each annotator: “甲_2”, “乙_2”." in page.text
    run_job_and_follow(lead, press(lead, page, "confirm", who_0="other", who_1="other"))

    assert Comparison.objects.get().agreed is False
