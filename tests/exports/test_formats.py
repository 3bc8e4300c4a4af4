"""Frozen releases in each format, against the schema, with their changes and blind answers."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from jsonschema import Draft202012Validator

from adjudication.gold import record_gold
from adjudication.models import Gold
from adjudication.stats.agreement import agreement_of
from annotation import jobs
from annotation.images.flags import exclude
from annotation.images.rights import set_rights
from annotation.projects import guidelines
from annotation.projects.configuration import change_settings
from exports.delivery import as_download, as_zip, opened, write_release
from exports.releases import start_release
from imports import gold
from tests.evaluation.baselines.support import accept_questions, freeze, with_gold
from tests.questions.support import lines
from tests.support.factories import (
    Api,
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    region,
    signed_in,
)
from twinread.agreement import measure_file
from twinread.converters import FORMATS
from twinread.errors import InputError
from twinread.formats.release import SCHEMA
from twinread_site.cli import releases as commands

VALIDATOR = Draft202012Validator(json.loads(SCHEMA.read_bytes()))
TYPO = pairs(("teh", "the"))
DOWNLOAD = "projects/signs/releases/1.0.0/download"


def benchmark_of(release):
    VALIDATOR.validate(benchmark := json.loads(b"".join(as_download(release, "gold-json"))))
    return benchmark


def datasheet_of(release):
    return b"".join(opened(release).read("README.md")).decode()


def regions(text, label, left=40):
    return {"regions": [region(text, (left, 12, 220, 64), [label])]}


@pytest.fixture
def asked():
    """Return a release of two questions on one image."""
    with_gold(project := make_project("regions"), lines("OPEN", "007"))
    accept_questions(project)
    return freeze(project)


def test_each_format_downloads_as_the_command_writes_it(asked, tmp_path):
    researcher = Api(member(asked.project, "researcher", "researcher").user)

    for name in FORMATS.keys() - {"gold-json"}:
        for _ in range(2):
            write_release(asked, out := tmp_path / name, name)
        archive = ZipFile(BytesIO(researcher.get(DOWNLOAD, format=name).getvalue()))

        written = {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()}
        assert written == {file: archive.read(file) for file in archive.namelist()}
    with pytest.raises(InputError, match="other files"):
        write_release(asked, tmp_path / "huggingface", "coco")


def test_json_is_the_benchmark_alone(asked, tmp_path):
    write_release(asked, out := tmp_path / "signs.json", "gold-json")

    download = Api(member(asked.project, "lead", "lead").user).get(DOWNLOAD, format="gold-json")

    whole = ZipFile(BytesIO(b"".join(as_zip(asked))))
    assert download.getvalue() == out.read_bytes() == whole.read("benchmark.json")
    assert download["Content-Type"] == "application/json"
    assert download["Content-Disposition"] == 'attachment; filename="signs-1.0.0.json"'


def test_a_client_that_asks_every_route_for_json_still_gets_the_zip(asked):
    download = Api(member(asked.project, "lead", "lead").user).get(DOWNLOAD, format="json")

    assert download.getvalue() == b"".join(as_zip(asked))


def test_a_format_that_does_not_fit_is_refused_and_has_no_link(tmp_path):
    with_gold(project := make_project(), TYPO)
    release, lead = freeze(project), member(project, "lead", "lead").user

    replies = [Api(lead).get(DOWNLOAD, format=name) for name in ("coco", "voc")]

    assert [reply.status_code for reply in replies] == [400, 400]
    assert "kind “corrections”" in replies[0].json()["detail"]
    page = signed_in(lead).get("/projects/signs/releases").text
    assert ("?format=inspect" in page, "?format=coco" in page) == (True, False)
    with pytest.raises(InputError, match="COCO"):
        write_release(release, tmp_path / "out", "coco")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda benchmark: benchmark.update(kind="labels"),
        lambda benchmark: benchmark["items"][0].pop("width"),
        lambda benchmark: benchmark["items"][0]["answer"]["regions"][0]["box"].pop(),
    ],
)
def test_the_schema_accepts_a_release_and_rejects_a_damaged_one(asked, damage):
    damage(benchmark := benchmark_of(asked))

    assert not VALIDATOR.is_valid(benchmark)


def test_an_imported_release_loses_nothing_and_claims_no_annotator(asked, tmp_path):
    write_release(asked, tmp_path)
    job = jobs.run(gold.import_path(copy := make_project("regions", slug="copy"), tmp_path).pk)
    assert job.state == "done", jobs.report_of(job)

    again = freeze(copy)

    [before], [after] = (benchmark_of(release)["items"] for release in (asked, again))
    assert (after.pop("imported")["decided_by"], after["decided_by"]) == ("agreement", "imported")
    for question in after["questions"]:
        question["provenance"] = question["provenance"]["original"]
    assert after | {"decided_by": "agreement"} == before
    assert "The gold of 1 image was imported as finished" in datasheet_of(again)
    assert not any(claim in datasheet_of(again) for claim in ("Two annotators", "Two people"))


def test_blind_answers_give_the_published_figures_and_omit_unreleased_text(tmp_path):
    change_settings(project := make_project("regions", taxonomy="advspot"), min_iou=0.9)
    lead = member(project, "lead", "lead").user
    add_images(project, 3, "en")
    add_images(project, 2, "zh")
    answer_twice(project, regions("OPEN", "tiny"), regions("OPEN", "tiny", 43), ("ann", "bob"))
    answer_twice(project, regions("SALE", "tiny"), regions("SALE", "rotated"), ("bob", "cyd"))
    answer(member(project, "judge", "adjudicator"), regions("SALE", "tiny"), "adjudicate")
    answer_twice(project, regions("SECRET", "tiny"), regions("SECRET", "tiny", 90), ("ann", "cyd"))
    exclude(
        hidden := answer_twice(project, regions("SECRET", "rotated"), names=("ann", "bob")), lead
    )
    answer_twice(project, regions("营业中", "mirrored"), names=("cyd", "ann"))

    form = {"version": "1.0.0", "blind_answers": "on"}
    signed_in(lead).post("/projects/signs/releases", form)
    jobs.run(project.releases.get().job_id)

    write_release(release := project.releases.get(), out := tmp_path / "signs.json", "gold-json")
    benchmark, recomputed = benchmark_of(release), measure_file(out)
    assert {key: recomputed[key] for key in benchmark["agreement"]} == benchmark["agreement"]
    assert benchmark["agreement"]["kappa"] == agreement_of(project)["kappa"]
    assert (len(benchmark["items"]), len(benchmark["unreleased_comparisons"])) == (3, 2)
    names = {one["annotator"] for item in benchmark["items"] for one in item["blind_answers"]}
    assert names == {"A1", "A2", "A3"}
    assert not any(
        word in out.read_text() for word in ("SECRET", hidden.key, '"ann"', "bob", "cyd")
    )
    assert "blind_answers" not in benchmark_of(freeze(project, "2"))["items"][0]


@pytest.mark.parametrize(("second", "said"), [("bob", False), ("simulated-1", True)])
def test_simulated_answers_are_declared_as_simulated(second, said):
    answer_twice(project := make_project(images=1), TYPO, names=("ann", second))

    datasheet = datasheet_of(freeze(project))

    assert ("A program gave the answers of 1 simulated annotator," in datasheet) == said


def test_pseudonyms_are_drawn_at_random_for_each_release(monkeypatch):
    monkeypatch.setattr(
        "exports.contents.SystemRandom.shuffle", lambda _, people: people.sort(reverse=flip)
    )
    answer_twice(project := make_project(images=1), TYPO, pairs())
    answer(member(project, "judge", "adjudicator"), TYPO, "adjudicate")

    authors = set()
    for flip in (False, True):
        jobs.run(start_release(project, str(flip), blind_answers=True).job_id)
        [item] = benchmark_of(project.releases.first())["items"]
        authors |= {one["annotator"] for one in item["blind_answers"] if one["answer"] == TYPO}

    assert authors == {"A1", "A2"}


def test_a_release_lists_what_changed_since_the_one_before():
    project = make_project()
    _same, removed, changed = with_gold(project, TYPO, TYPO, TYPO)
    assert freeze(project, "1").facts["since"] is None
    exclude(removed, (lead := member(project, "lead", "lead")).user)
    set_rights([changed.pk], licence="CC0", source="Street | photos")
    record_gold(
        project,
        [Gold(item=changed, subject=changed.subjects.get(), body=pairs(), decided_by="agreement")],
    )
    [added] = with_gold(project, TYPO)
    guidelines.revise_guidelines(project, "Read twice.", lead.user)

    benchmark = benchmark_of(second := freeze(project, "2"))

    names = [change.pop("name") for change in benchmark["changes"]]
    assert names == [removed.name, changed.name, added.name]
    assert benchmark["changes"] == [
        {"item": removed.key, "change": "removed", "reason": "excluded"},
        {"item": changed.key, "change": "changed", "fields": ["answer", "source", "licence"]},
        {"item": added.key, "change": "added"},
    ]
    assert benchmark["since"]["settings"] == ["protocol"]
    for line in (
        "## Changes since 1\n\nImages added: 1. Changed: 1. Removed: 1.",
        f"| {removed.key} | {removed.name} | removed | Excluded by a lead |",
        r"| Street \| photos | 1 |",
        "The guidelines were at version 1, though 4 images had an answer from before it.",
        "The first two answers agreed on 4 of the 4 images",
        "@misc{signs-2,",
    ):
        assert line in datasheet_of(second)
    assert (
        "1 added, 1 changed, 1 removed" in signed_in(lead.user).get("/projects/signs/releases").text
    )


def test_the_command_names_what_it_writes_and_freezes_a_version_once(tmp_path, monkeypatch):
    with_gold(project := make_project(), TYPO)
    monkeypatch.setattr("twinread_site.cli.releases.open_project", lambda _: project)
    monkeypatch.chdir(tmp_path)

    commands.release("signs", "1", format_name="Gold-JSON")
    commands.release("signs", "1", format_name="inspect")

    assert sorted(path.name for path in tmp_path.iterdir()) == ["signs-1-inspect", "signs-1.json"]
    with pytest.raises(InputError, match="never changes"):
        commands.release("signs", "1", blind_answers=True)


def test_more_images_and_releases_need_no_more_queries(django_assert_num_queries):
    with_gold(project := make_project(), TYPO)
    browser = signed_in(member(project, "lead", "lead").user)
    freeze(project, "1")
    with_gold(project, TYPO)
    browser.get(page := "/projects/signs/releases")
    with CaptureQueriesContext(connection) as few:
        freeze(project, "2")
        browser.get(page)
    wanted = len(few)
    with_gold(project, TYPO, TYPO, TYPO)

    with django_assert_num_queries(wanted):
        freeze(project, "3")
        browser.get(page)
