"""What an import of answers asks: about labels, unmarked images and who each name is."""

import pytest
from typer.testing import CliRunner

from accounts.models import User
from adjudication.models import Comparison
from annotation import jobs
from annotation.models import Answer, Job, Project
from imports.annotator_names import unidentified_names
from tests.support.factories import answer, make_project, member, region, signed_in, take
from tests.support.tools import box, coco, cvat, element, percent, results, task, write
from twinread_site.cli import app

PRINTED = results(percent(), text="OPEN", style=["Printed"], legible=["Yes"])
DISPUTE = [(n, results(percent(), text=text)) for n, text in enumerate(["OPEN", "OPEM"], 1)]


@pytest.fixture
def project(monkeypatch):
    monkeypatch.setattr("twinread_site.cli.imports.open_project", lambda _: Project.objects.get())
    return make_project("regions", images=2)


@pytest.fixture
def run(project, tmp_path, monkeypatch):
    """Import a file, and return the output or the error. With `typed`, there is a terminal."""

    def run(name, content, *flags, typed=None):
        monkeypatch.setattr("twinread_site.cli.import_questions.can_ask", lambda: bool(typed))
        path = str(write(tmp_path / name, content))
        result = CliRunner().invoke(app, ["import", "answers", "signs", path, *flags], typed)
        return result.output + str(result.exception or "")

    return run


def identify(*names):
    return CliRunner().invoke(app, ["import", "identify", "signs", *names])


def bodies():
    return [answer.body for answer in Answer.objects.order_by("pk")]


def test_labels_that_the_taxonomy_lacks_are_refused_then_added(run):
    export = [task("1.png", (1, PRINTED))]

    assert "lacks: 2 (Printed, Yes). Use --add-labels" in run("a.json", export)
    assert "New labels" in run("a.json", export, "--add-labels", "--dry-run")
    assert (bodies(), Project.objects.get().taxonomy) == ([], None)
    run("a.json", export, "--add-labels")

    taxonomy = Project.objects.get().taxonomy
    assert ([c.id for c in taxonomy.categories], taxonomy.multiple) == (["style", "legible"], True)
    assert bodies()[0]["regions"][0]["labels"] == ["Printed", "Yes"]


def test_labels_are_left_out_only_on_request(run):
    assert "left out: “Printed”" in run("a.json", [task("1.png", (1, PRINTED))], "--ignore-labels")
    assert bodies()[0]["regions"][0]["labels"] == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "image,annotator,label\n1.png,a,TINY\n1.png,a,Huge\n"),
        ("a.xml", cvat({"1.png": [element("tag", label=label) for label in ("TINY", "Huge")]})),
    ],
    ids=["table", "cvat"],
)
def test_labels_are_added_to_the_taxonomy_that_a_project_has(run, name, content):
    Project.objects.update(
        kind_name="labels",
        taxonomy_json='{"categories": [{"id": "s", "labels": [{"id": "tiny"}]}]}',
    )

    run(name, content, "--add-labels")

    assert list(Project.objects.get().taxonomy.labels) == ["tiny", "Huge"]
    assert bodies() == [{"labels": ["Huge", "tiny"]}]


def test_a_refused_import_adds_no_label(run):
    assert "no image named" in run("a.json", [task("9.png", (1, PRINTED))], "--add-labels")
    assert Project.objects.get().taxonomy is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", cvat({"1.png": [box()], "2.png": []})),
        ("a.json", coco({"1.png": [{"bbox": [1, 1, 5, 5]}], "2.png": []})),
    ],
    ids=["cvat", "coco"],
)
def test_unmarked_images_need_a_decision(run, name, content):
    assert "nothing marked: 1 (2.png)" in run(name, content)
    assert "not both" in run(name, content, "--keep-empty", "--skip-empty")
    assert bodies() == []

    assert "Answers added: 1." in run(name, content, "--skip-empty")
    assert "Answers added: 1." in run(name, content, "--keep-empty")
    assert bodies()[1] == {"regions": []}


def test_a_submitted_empty_annotation_needs_no_decision(run):
    run("a.json", [task("1.png", (1, []))])

    assert bodies() == [{"regions": []}]


def test_a_terminal_is_asked_who_each_name_is(project, run):
    ana = member(project, "ana", "adjudicator")

    output = run("a.json", [task("1.png", *DISPUTE)], typed="anna\nn\nANA\nben\ny\n")

    assert "“anna” is not a member" in output
    assert [str(user) for user in User.objects.all()] == ["ana", "ben"]
    assert take(ana, "adjudicate") is None


def test_a_terminal_is_asked_about_labels_and_unmarked_images(project, run):
    member(project, "ana")

    run("ana.xml", cvat({"1.png": [box(label="Sign")], "2.png": []}), typed="y\nn\n")

    assert [body["regions"][0]["labels"] for body in bodies()] == [["Sign"]]


def test_a_member_identified_later_cannot_judge_their_imported_answers(project, run):
    ana = member(project, "ana", "annotator", "adjudicator")
    export = [task("1.png", *DISPUTE), task("2.png", DISPUTE[0], number=2)]
    assert "belong to no member: label-studio-1, label-studio-2" in run("a.json", export)
    assert None not in (take(ana, "adjudicate"), take(ana))
    lead, page = signed_in(member(project, "lena", "lead").user), "/projects/signs/setup/answers"

    lead.post(page, {"identify": "", "name": "label-studio-1", "member": ana.user.pk})
    jobs.run(Job.objects.first().pk)

    assert "Answers given to the member: 2." in lead.get(page).text
    assert (take(ana, "adjudicate"), take(ana)) == (None, None)
    assert take(member(project, "judge", "adjudicator"), "adjudicate")
    assert ana.user.pk in Comparison.objects.values_list("annotator_a", "annotator_b").get()
    assert [str(user) for user in unidentified_names(project)] == ["label-studio-2"]


def test_an_answer_that_its_author_has_already_judged_is_named(project, run):
    run("a.json", [task("1.png", *DISPUTE)])
    answer(member(project, "ana", "adjudicator"), {"regions": [region()]}, "adjudicate")

    assert "1.png: The member has also annotated" in identify("label-studio-1", "ana").output
    assert "No imported answers" in str(identify("ana", "ana").exception)
