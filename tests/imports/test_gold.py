import json
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from PIL import ExifTags, Image

from adjudication.stats.agreement import agreement_of
from annotation import jobs
from annotation.images.erasure import erase
from annotation.images.rights import set_rights
from annotation.projects.taxonomies import set_taxonomy
from evaluation.suspects import send_suspects, suspects_of
from evaluation.uploads import upload
from exports.delivery import write_release
from imports.gold import import_path
from imports.save_imported_gold import save_entries
from questions import wordings
from study.checks import draw_spot_checks, spot_check_of
from tests.evaluation.support import freeze, register, run_to_its_end
from tests.support.endpoint import ScriptedEndpoint
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    picture,
    region,
    signed_in,
    take,
)
from tests.support.theirs import sample, write_json, write_tsv
from twinread.errors import InputError
from twinread.images import prepare

OPEN, EXIT = region(), region("EXIT", (10, 100, 90.25, 140), ["post-processing", "tiny"])


def imported(project, path, **options):
    job = jobs.run(import_path(project, path, **options).pk)
    assert job.state == "done", jobs.report_of(job)
    project.refresh_from_db()
    return jobs.report_of(job).summary


def refused(project, path):
    job = jobs.run(import_path(project, path).pk)
    assert job.state == "failed"
    return [str(problem).partition(", ")[2] for problem in jobs.report_of(job).problems]


def released(project, target):
    """Write a new release to `target`, and return its benchmark.json."""
    write_release(release := freeze(project, "1.0.0"), target)
    with default_storage.open(f"{release.folder}/benchmark.json") as file:
        return json.load(file)


def without_provenance(benchmark):
    def kept(fields):
        return {
            k: v for k, v in fields.items() if k not in ("decided_by", "imported", "provenance")
        }

    return [kept(i) | {"questions": list(map(kept, i["questions"]))} for i in benchmark["items"]]


def stored_files():
    return {path for path in Path(default_storage.path("")).rglob("*") if path.is_file()}


@pytest.fixture
def source():
    """Add two gold images. Of the first one's two regions, only the second has a question."""
    project = make_project("regions", 2, slug="source", taxonomy="advspot")
    first = answer_twice(project, {"regions": [OPEN, EXIT]})
    answer_twice(project, {"regions": []})
    set_rights([first.pk], source="Our shop", url="https://example.org/1", licence="CC0")
    author = member(project, "lead", "lead").user
    wordings.write(first.questions.get(number=2), "What is on the left?", author)
    answer(member(project, "reviewer", "reviewer"), {"verdict": "accept"}, "review")
    return project


@pytest.fixture
def empty():
    return make_project("regions")


@pytest.fixture
def tsv(tmp_path):
    rows = [
        (10, picture(), "What is written?", "['OPEN', '营业']", "Signs"),
        (11, 10, "And once more?", "OPEN", "Signs"),
        (12, picture(), "Which sign is it?", "+", "Maths"),
    ]
    return write_tsv(tmp_path / "theirs.tsv", rows)


@pytest.mark.parametrize("form", ["first", "first.zip", "first/benchmark.json"])
def test_a_release_imported_and_released_again_has_lost_nothing(source, empty, tmp_path, form):
    before = released(source, tmp_path / form.partition("/")[0])

    assert "agreement figures and any blind answers stay behind" in imported(empty, tmp_path / form)
    after = released(empty, tmp_path / "second")

    assert without_provenance(after) == without_provenance(before)
    assert after["taxonomy"] == before["taxonomy"]
    item = after["items"][0]
    assert (item["decided_by"], item["imported"]) == (
        "imported",
        {"from": "source 1.0.0", "format": "twinread", "decided_by": "agreement"},
    )
    provenance = item["questions"][0]["provenance"]
    assert (provenance["drafted_by"], provenance["original"]["drafted_by"]) == (
        "imported",
        "person",
    )
    assert [i.image_id for i in empty.items.order_by("pk")] == [
        i.image_id for i in source.items.order_by("pk")
    ]
    assert sorted(empty.questions.values_list("number", "state")) == [
        (2, "imported"),
        (3, "undrafted"),
    ]
    assert "Already here: 2." in imported(empty, tmp_path / form)


@pytest.mark.parametrize(("format", "name"), [("advspot", "advspot.json"), ("vlmevalkit", "*.tsv")])
def test_questions_survive_in_other_tools_formats(source, empty, tmp_path, format, name):
    imported(source, write_tsv(tmp_path / "a.tsv", [(1, picture(), "Which?", "['A', '甲']", "")]))
    write_release(freeze(source), tmp_path / "out", format)

    imported(empty, next((tmp_path / "out").glob(name)))

    def asked(project):
        questions = project.questions.exclude(wording=None).order_by("pk")
        return [
            (
                q.key,
                q.item.key,
                q.item.language,
                q.wording.text,
                q.also_accepted,
                q.boxless,
                q.answer,
                q.region["labels"],
                [round(edge) for edge in q.region["box"]],
            )
            for q in questions
        ]

    assert len(asked(source)) == 2
    assert asked(empty) == asked(source)


def test_gold_is_imported_only_into_a_project_of_its_kind(empty, tmp_path):
    project = make_project(images=1, slug="typos")
    answer_twice(project, pairs(("teh", "the")) | {"text": "teh end"})
    before = released(project, tmp_path / "first")
    again = make_project(slug="again")

    job = jobs.run(import_path(empty, tmp_path / "first").pk)
    imported(again, tmp_path / "first")

    assert "of the kind “corrections”" in jobs.report_of(job).problems[0].cause
    assert without_provenance(released(again, tmp_path / "second")) == without_provenance(before)


def test_synthetic_images_stay_marked_from_release_to_release(empty, tmp_path):
    (tmp_path / "a.png").write_bytes(picture())
    item = {"id": "made-1", "image": "a.png", "width": 400, "height": 300}
    item |= {"answer": {"regions": [OPEN]}, "decided_by": "generator", "synthesis": {"seed": 7}}
    facts = {"format": "twinread/1", "kind": "regions", "synthetic": True, "items": [item]}
    again = make_project("regions", slug="again")

    imported(empty, write_json(tmp_path / "benchmark.json", facts))
    released(empty, tmp_path / "first")
    imported(again, tmp_path / "first")
    last = released(again, tmp_path / "second")

    [item] = last["items"]
    assert (last["synthetic"], item["id"], item["synthesis"]) == (True, "made-1", {"seed": 7})
    assert item["imported"]["decided_by"] == "generator"


def test_a_withheld_image_must_exist_already_and_stays_withheld(source, empty, tmp_path):
    first = source.items.order_by("pk").first()
    set_rights([first.pk], redistributable=False)
    before = released(source, tmp_path / "first")

    assert "import it first" in refused(empty, tmp_path / "first")[-1]
    first.pk, first.project, first.state = None, empty, "new"
    first.redistributable = True
    first.save()
    imported(empty, tmp_path / "first")

    assert without_provenance(released(empty, tmp_path / "second")) == without_provenance(before)


@pytest.mark.parametrize("screens", [False, True])
def test_gold_for_existing_images_takes_them_out_of_the_queue(tmp_path, screens):
    project = make_project("regions", 2, screens=screens)
    samples = [sample("s1", "/their/disk/1.png"), sample("s2", "/their/disk/1.png", "EXIT")]

    imported(project, write_json(tmp_path / "advspot.json", samples))

    gold = project.items.get(name="1.png").golds.get()
    assert gold.body["regions"][0] == region("EXIT", (40, 60, 222, 120), ["mirrored"])
    assert take(member(project, "a1"), "screen" if screens else "annotate").item.name == "2.png"
    assert not project.seats.filter(subject__item=gold.item).exists()
    assert agreement_of(project)["items"] == 0


def test_one_bad_row_leaves_the_project_and_the_store_as_they_were(tmp_path):
    project = make_project("regions", 2, taxonomy="advspot")
    answer_twice(project, {"regions": []})
    take(member(project, "a1"))
    for item, name in zip(add_images(project, 3), ("a/x.png", "b/x.png", "y.png"), strict=True):
        project.items.filter(pk=item.pk).update(name=name)
    (tmp_path / "new.png").write_bytes(picture())
    (tmp_path / "broken.png").write_bytes(picture()[:40])
    names = ["new.png", "broken.png", "x.png", "c/x.png", "c/y.png", "d/y.png", "1.png", "2.png"]
    samples = [sample(n, name) for n, name in enumerate(names, 1)]
    samples.append(sample(9, "new.png", labels=["Weather-Fog"]))
    files = stored_files()

    problems = refused(project, write_json(tmp_path / "advspot.json", samples))

    assert [problem[:32] for problem in problems if "import it first" not in problem] == [
        "sample 2, broken.png: The PNG fi",
        "sample 3: “x.png” fits several i",
        "sample 4: The project has no ima",
        "sample 6: Both “c/y.png” and “d/",
        "sample 9: “Fog” is not a label o",
        "sample 7: 1.png has other gold a",
        "sample 8: Annotators have begun ",
    ]
    assert (project.items.count(), project.questions.count(), stored_files()) == (5, 0, files)


def test_a_dry_run_says_what_an_import_then_does(empty, tsv):
    files = stored_files()

    foreseen = imported(empty, tsv, dry_run=True)

    assert (empty.items.count(), empty.taxonomy, stored_files()) == (0, None, files)
    assert foreseen.splitlines()[1:] == imported(empty, tsv).splitlines()
    assert "new to the project: 2." in foreseen
    assert "Questions: 3, of which without a box: 3." in foreseen


def test_a_tsv_is_released_and_its_tools_predictions_are_scored(empty, tsv, tmp_path):
    imported(empty, tsv)
    benchmark = released(empty, tmp_path / "release")
    theirs = ContentFile(
        b"index\tanswer\tprediction\n10\tOPEN\t\xe8\x90\xa5\xe4\xb8\x9a\n", "m.tsv"
    )

    run = upload(empty.releases.get(), theirs, member(empty, "lead", "lead").user, title="m")

    asked = benchmark["items"][0]["questions"]
    assert [(q["id"], q["box"], q["boxless"]) for q in asked] == [
        (id_, [0, 0, 400, 300], True) for id_ in ("10", "11")
    ]
    run.refresh_from_db()
    assert (run.score["accuracy"], run.score["missing"]) == (pytest.approx(1 / 3), 2)


def test_imported_gold_that_models_contradict_is_rechecked(empty, tsv):
    imported(empty, tsv)
    release = freeze(empty)

    with ScriptedEndpoint('{"text": "OPEN", "bbox": [0, 0, 9, 9]}') as endpoint:
        runs = [run_to_its_end(release, register(endpoint, name)) for name in ("one", "other")]

    assert [run.score["accuracy"] for run in runs] == pytest.approx([2 / 3] * 2)
    assert [suspect.case_id for suspect in suspects_of(release)] == ["12"]
    assert send_suspects(release) == (1, 1)


def test_a_spot_check_that_changes_imported_gold_retires_only_that_question(empty, tmp_path):
    (tmp_path / "a.png").write_bytes(picture())
    samples = [sample(), sample("s2"), sample("s3", answer="EXTI", bbox=[0, 0, 100, 100])]
    imported(empty, write_json(tmp_path / "advspot.json", samples))
    wrong, kept = empty.items.get().golds.get().body["regions"]

    draw_spot_checks(empty, 5)
    answer(
        member(empty, "j", "adjudicator"), {"regions": [kept, wrong | {"text": "EXIT"}]}, "check"
    )

    [item] = released(empty, tmp_path / "release")["items"]
    assert (item["decided_by"], item["imported"]["from"]) == ("adjudication", "advspot.json")
    assert [question["id"] for question in item["questions"]] == ["s1", "s2"]
    assert spot_check_of(empty)["changed"] == 1


def test_taken_ids_and_erased_pictures_are_refused(empty, tmp_path):
    gone = picture()
    rows = [(1, gone, "Which?", "A"), (2, picture(), "Which?", "B")]
    imported(empty, write_tsv(tmp_path / "a.tsv", rows))
    erase(empty.items.get(image=prepare(gone).sha256), member(empty, "lead", "lead").user)
    rows = [(1, gone, "Which?", "A"), (2, picture(), "Which?", "C")]

    assert [problem[:28] for problem in refused(empty, write_tsv(tmp_path / "b.tsv", rows))] == [
        "row 2: A lead has erased thi",
        "row 3: The id “2” is taken i",
    ]


def test_boxes_on_a_rotated_photo_get_a_warning(empty, tmp_path):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)

    summary = imported(empty, write_json(tmp_path / "a.json", [sample(image="a.jpg")]))

    assert "turned upright: 1, such as a.jpg." in summary
    assert empty.questions.get().region["box"] == [2, 8, 11.1, 16]


def test_the_labels_of_imported_gold_cannot_be_removed(empty, tsv):
    imported(empty, tsv)

    with pytest.raises(InputError, match="can change but not go"):
        set_taxonomy(empty, None)


def test_more_rows_take_no_more_queries(tmp_path):
    def queries(count):
        project = make_project("regions", slug=f"of-{count}")
        rows = [(n, picture((8, 8)), "Which?", "OPEN") for n in range(count)]
        with CaptureQueriesContext(connection) as captured:
            imported(project, write_tsv(tmp_path / "a.tsv", rows))
        return len(captured)

    assert queries(1) == queries(20)


def test_pages_say_that_it_was_imported(empty, tsv):
    imported(empty, tsv)
    client, question = signed_in(member(empty, "lead", "lead").user), empty.questions.first()

    def page(name, *arguments):
        return client.get(reverse(name, args=[empty.slug, *arguments])).content.decode()

    image = page("image", question.item.key)
    assert "Gold, imported" in image
    assert "imported from theirs.tsv" in image
    assert "No answers yet" not in image
    assert "Imported with its gold" in page("question", question.pk)
    assert "Imported · 3" in page("questions")
    assert "Images with imported gold: 2." in page("dashboard")


def test_a_picture_that_another_project_erases_meanwhile_is_stored_again(tmp_path, monkeypatch):
    source = make_project(images=1)
    image = answer_twice(source, pairs()).image
    released(source, tmp_path / "release")

    def save_later(*arguments):
        default_storage.delete(image.path)
        save_entries(*arguments)

    monkeypatch.setattr("imports.gold.save_entries", save_later)
    imported(make_project(slug="copy"), tmp_path / "release")

    assert default_storage.exists(image.path)
