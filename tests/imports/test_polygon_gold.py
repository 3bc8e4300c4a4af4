"""Polygons and ignored regions in a release that is imported as gold."""

import json

from adjudication.models import Gold
from annotation import jobs
from annotation.models import Project
from imports.gold import import_path
from tests.support.factories import make_project, picture, region

QUAD = [[10, 14], [110, 10], [110, 36], [10, 40]]
SLANTED = {"box": [10, 10, 110, 40], "polygon": QUAD}


def imported(folder, project, answer):
    if not (folder / "a.png").exists():
        (folder / "a.png").write_bytes(picture())
    item = {"id": "a", "image": "a.png", "width": 400, "height": 300, "answer": answer}
    facts = {"format": "twinread/1", "kind": "regions", "protocol": {"unit": "word"}}
    (folder / "benchmark.json").write_text(json.dumps(facts | {"items": [item]}))
    return jobs.report_of(jobs.run(import_path(project, folder).pk))


def test_gold_keeps_its_shapes_and_unit_and_is_repaired_trimmed_and_ordered(tmp_path):
    project, below = make_project("regions"), region("LATE", (10, 100, 110, 140))
    crossed = {"polygon": [QUAD[i] for i in (0, 1, 3, 2)], "text": "OPEN "}
    answer = {"regions": [below, crossed], "ignored": [{"polygon": [[0, 200], [9, 200], [0, 209]]}]}

    assert "were repaired: 1." in imported(tmp_path, project, answer).summary

    gold = Gold.objects.get().body
    assert gold["regions"] == [SLANTED | {"text": "OPEN", "labels": []}, below]
    assert gold["ignored"] == [answer["ignored"][0] | {"box": [0, 200, 9, 209]}]
    assert Project.objects.get().unit == "word"
    assert "Already here: 1." in imported(tmp_path, project, answer).summary


def test_a_polygon_outside_the_image_is_refused_with_its_item(tmp_path):
    answer = {"regions": [], "ignored": [{"polygon": [[0, 200], [9, 200], [0, 309]]}]}

    (problem,) = imported(tmp_path, make_project("regions"), answer).problems

    assert "items[0]: The polygon’s point [0, 309] is outside" in str(problem)
    assert not Gold.objects.exists()
