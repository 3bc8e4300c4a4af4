"""Images in, two blind answers, κ, adjudication, a release and a score, for each kind."""

import json
from zipfile import ZipFile

import pytest

from tests.browser.workspace import driving
from tests.support.factories import picture
from tests.system.browser_job import Site
from tests.system.main_job import write_lines
from twinread.images import prepare

BOX = [40, 60, 220, 120]
SLANTED = [[240, 200], [360, 150], [375, 185], [255, 235]]


def mark_pair(page, label):
    if label == "Tiny":
        driving.type_pair(page, "teh", "the")
        driving.submit(page)
    else:
        driving.submit_nothing(page)


def mark_region(page, label):
    driving.add_region(page, BOX, "营业中 OPEN", label)
    driving.add_polygon(page, SLANTED, "SALE", label)
    driving.add_unreadable(page, [40, 220, 160, 260])
    driving.submit(page)


def mark_label(page, label):
    driving.pick_label(page, label)
    driving.submit(page)


@pytest.mark.parametrize(
    ("kind", "taxonomy", "mark", "reply", "right"),
    [
        (
            "corrections",
            "",
            mark_pair,
            '[["teh", "the"]]',
            lambda s: s["token_correction"]["recall"],
        ),
        (
            "regions",
            "advspot",
            mark_region,
            json.dumps(
                [
                    {"text": "营业中 OPEN", "bbox": [100, 200, 550, 400]},
                    {"text": "SALE", "polygon": [[x / 0.4, y / 0.3] for x, y in SLANTED]},
                    {"text": "a guess", "bbox": [110, 740, 390, 860]},
                ]
            ),
            lambda s: s["spotting"]["f1"] * s["icdar"]["end_to_end"]["f1"] * s["characters"]["f1"],
        ),
        ("labels", "", mark_label, '["tiny"]', lambda s: s["by_label"]["tiny"]["recall"]),
    ],
    ids=["corrections", "regions", "labels"],
)
@pytest.mark.usefixtures("migrated")
def test_the_main_job(twinread, visits, tmp_path, kind, taxonomy, mark, reply, right):
    photos = [tmp_path / f"{number}.png" for number in range(3)]
    for photo in photos:
        photo.write_bytes(picture())
    short_ids = [prepare(photo.read_bytes()).sha256[:8] for photo in photos]
    seen = {"a1": ["Tiny", "Mirrored", "Tiny"], "a2": ["Tiny", "Mirrored", "Mirrored"]}

    with twinread.serving() as address:
        site = Site(visits, address, twinread.process.stdout.readline().split()[-1])
        site.start_project(kind, taxonomy)
        site.upload(photos)
        for name, labels in seen.items():
            page = site.invite(name, "Annotator")
            page.get_by_role("link", name="Annotate 3").click()
            for _ in photos:
                mark(page, labels[short_ids.index(driving.ready(page))])
            driving.finished(page)
            page.close()

        page = site.invite("a3", "Adjudicator")
        page.get_by_role("link", name="Adjudicate 1").click()
        driving.decide(page, "Shift+A")
        driving.submit(page)
        driving.finished(page)
        page.close()

        assert site.read_kappa(kind) == (0.57 if kind == "regions" else 0.4)
        release = site.release("1.0.0", tmp_path)

    items = json.loads(ZipFile(release).read("benchmark.json"))["items"]
    assert [item["decided_by"] for item in items] == ["agreement", "agreement", "adjudication"]
    replies = [{"id": item["id"], "prediction": f"<answer>{reply}</answer>"} for item in items]
    predictions = write_lines(tmp_path / "predictions.jsonl", replies)
    assert right(json.loads(twinread("score", release, predictions, "--json"))) == 1
