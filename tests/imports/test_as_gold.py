"""Importing other tools' files as gold, and the ICDAR and PaddleOCR exports that it reads back."""

import json
import shutil

import pytest

from adjudication.models import Gold
from annotation import jobs
from annotation.models import Answer, Item
from exports.delivery import write_release
from exports.releases import start_release
from imports.previews import import_paths
from tests.support.factories import make_project, picture, region
from tests.support.tools import coco, write, zipped

QUAD = "10,10,110,10,110,40,10,40"
CURVE = [[10, 114], [60, 110], [110, 114], [110, 140], [60, 136], [10, 140]]


@pytest.fixture
def project():
    return make_project("regions", images=2)


def run(project, *paths, dry_run=False, **options):
    job = import_paths(project, paths, {"as_gold": True, **options}, dry_run=dry_run)
    return jobs.report_of(jobs.run(job.pk))


def gold(project):
    return dict(Gold.objects.filter(item__project=project).values_list("item__name", "body"))


def test_a_data_set_becomes_gold_once_and_a_dry_run_changes_nothing(project, tmp_path):
    paths = [write(tmp_path / "gt_1.txt", f"{QUAD},OPEN"), write(tmp_path / "gt_2.txt", "")]

    assert "Format: ICDAR." in run(project, *paths, dry_run=True).summary
    assert not gold(project)
    assert not run(project, *paths).problems

    opened = {"regions": [region("OPEN", (10, 10, 110, 40))]}
    assert gold(project) == {"1.png": opened, "2.png": {"regions": []}}
    assert not Answer.objects.exists()
    assert "Already here: 2." in run(project, tmp_path).summary


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gt_2.txt", "1,2,3", "gt_2.txt, line 1: A line is"),
        ("gt_3.txt", f"{QUAD},A", "The project has no image named “3”"),
        ("gt_2.txt", "900,10,990,10,990,40,900,40,A", "outside the image"),
        ("more/gt_1.txt", f"{QUAD},SHUT", "Gold has one answer for each image"),
    ],
)
def test_one_bad_file_stops_the_whole_import(project, tmp_path, name, content, message):
    write(tmp_path / "gt_1.txt", f"{QUAD},OPEN")
    write(tmp_path / name, content)

    [problem] = run(project, tmp_path).problems

    assert message in str(problem)
    assert not gold(project)


def test_a_zip_brings_its_images_with_their_manifest_and_a_release_repeats_it(tmp_path):
    project, manifest = (
        make_project("regions"),
        "image,split,shop,redistribute\nim/a.png,test,Bo,no",
    )
    files = {"im/a.png": picture(), "gt/gt_a.txt": f"{QUAD},OPEN", "manifest.csv": manifest}

    assert not run(project, zipped(tmp_path / "set.zip", files)).problems

    [item] = json.loads((released(project, tmp_path) / "benchmark.json").read_text())["items"]
    assert (item["split"], item["metadata"], item["image"]) == ("test", {"shop": "Bo"}, None)
    assert item["imported"] == {"from": "set.zip", "format": "icdar"}


def test_a_release_keeps_splits_and_metadata_when_it_is_imported(project, tmp_path):
    run(project, write(tmp_path / "gt_1.txt", f"{QUAD},OPEN"))
    project.items.update(split="dev", metadata={"lux": 3})
    copy = make_project("regions", slug="copy")

    run(copy, released(project, tmp_path))

    assert list(copy.items.values_list("split", "metadata")) == [("dev", {"lux": 3})]


def test_unmarked_images_are_asked_about_and_a_first_taxonomy_is_taken(project, tmp_path):
    word = {"bbox": [1, 2, 30, 40], "text": "A"}
    path = write(tmp_path / "a.json", coco({"1.png": [word], "2.png": []}, categories=["sign"]))

    assert "--keep-empty" in str(run(project, path).problems[0])
    assert "New labels in the taxonomy: sign." in run(project, path, skip_empty=True).summary
    assert gold(project)["1.png"]["regions"][0]["labels"] == ["sign"]
    assert project.items.get(name="2.png").state == Item.State.NEW

    project.refresh_from_db()
    write(path, coco({"2.png": [word]}, categories=["menu"]))
    assert "--add-labels" in str(run(project, path).problems[0])
    assert not run(project, path, add_labels=True).problems
    project.refresh_from_db()
    assert list(project.taxonomy.labels) == ["sign", "menu"]


def test_a_table_of_labels_becomes_gold(tmp_path):
    project = make_project("labels", images=1)

    assert not run(project, write(tmp_path / "t.csv", "file,class\n1.png,tiny")).problems
    assert gold(project) == {"1.png": {"labels": ["tiny"]}}


def released(project, folder, format_name="twinread"):
    release = start_release(project, "1.0.0")
    jobs.run(release.job.pk)
    release.refresh_from_db()
    write_release(release, folder / "out", format_name)
    return folder / "out"


@pytest.mark.parametrize("format_name", ["icdar", "paddleocr"])
def test_an_export_reads_back_as_the_same_regions(project, tmp_path, format_name):
    texts = ["1,2,3,4,5", '"面馆"', "*", "TEMPORARY", "Latin,x"]
    regions = [region(text, (200, 30 * n, 300, 30 * n + 20)) for n, text in enumerate(texts)]
    answer = {
        "regions": [*regions, {"polygon": CURVE, "text": "2015"}],
        "ignored": [{"box": [0, 200, 50, 250]}, {"polygon": [[60, 200], [90, 200], [60, 240]]}],
    }
    lines = [{"image": "1.png", "answer": answer}, {"image": "2.png", "answer": {"regions": []}}]
    assert not run(project, write(tmp_path / "a.json", lines)).problems
    folder, copy = released(project, tmp_path, format_name), make_project("regions", slug="copy")
    (folder / "benchmark.json").unlink()  # Otherwise this is what would be read.

    assert not run(copy, folder).problems
    by_id = Gold.objects.order_by("item__key").values_list("item__key", "body")
    assert list(by_id.filter(item__project=copy)) == list(by_id.filter(item__project=project))

    shutil.rmtree(folder / "images")
    assert "Already here: 2." in run(project, folder).summary
