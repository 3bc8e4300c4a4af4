import pytest

from tests.support.factories import region
from tests.support.tools import box, coco, cvat, percent, results, task, write
from twinread.agreement import measure_file
from twinread.errors import InputError


def label_studio(path, *images, user=1):
    marked = results(percent(), text="OPEN")
    return write(path, [task(image, (user, marked)) for image in images])


def test_any_two_formats_match_one_image_whatever_its_name_and_size(tmp_path):
    files = [
        write(tmp_path / "ana/gt_1.txt", "40,30,240,30,240,90,40,90,OPEN"),
        label_studio(tmp_path / "a.json", "/data/upload/1/0a1b2c3d-1.png"),
        label_studio(tmp_path / "b.json", "/data/upload/2/ffffffff-1.png", user=2),
        write(
            tmp_path / "c.json", coco({"x/1.png": [{"bbox": [40, 30, 200, 60], "text": "OPEN"}]})
        ),
    ]
    doubled = cvat({"1.png": [box((80, 60, 480, 180), text="OPEN")]}, size=(800, 600))
    pairs = [[a, b] for n, a in enumerate(files) for b in files[n + 1 :]]

    for paths in [*pairs, [files[3], write(tmp_path / "d.xml", doubled)]]:
        report = measure_file(paths)
        assert (report["agreed"], report["unpaired"], report["mean_iou"]["value"]) == (1, 0, 1)


def test_images_in_other_folders_are_not_paired_and_the_note_says_what_to_do(tmp_path):
    ana = label_studio(tmp_path / "a.json", "s3://x/train/1.png")
    ben = label_studio(tmp_path / "b.json", "s3://x/test/1.png", user=2)

    report = measure_file([ana, ben])

    assert (report["items"], report["unpaired"]) == (0, 2)
    assert report["notes"][0].startswith("Every image has only one answer")


def test_a_name_that_fits_two_of_the_other_files_images_is_refused(tmp_path):
    write(tmp_path / "ana.xml", cvat({"a/1.png": [], "b/1.png": []}))
    write(tmp_path / "ben.xml", cvat({"1.png": []}))

    with pytest.raises(InputError, match="fits several images"):
        measure_file(tmp_path)


def release(items, **more):
    return {"format": "twinread/1", "kind": "regions", "items": items, **more}


def test_a_release_is_measured_under_its_own_tolerances_with_what_it_left_out(tmp_path):
    texts = {"A1": "OPEN", "A2": "open"}
    blind = [{"annotator": who, "answer": {"regions": [region(t)]}} for who, t in texts.items()]
    unreleased = {"raters": ["A1", "A2"], "language": "en", "agreed": False, "marked": True}
    document = release(
        [{"id": "7f", "language": "zh", "blind_answers": blind}, {"id": "imported"}],
        protocol={"text_tolerance": "case", "on_disagreement": "drop"},
        unreleased_comparisons=[unreleased | {"ratings": [], "counts": {"boxes": 1}}],
    )
    write(tmp_path / "metadata.jsonl", "{}")

    report = measure_file(write(tmp_path / "benchmark.json", document).parent)

    assert (report["items"], report["by_language"]["zh"]["agreed"]) == (2, 1)
    document["unreleased_comparisons"][0]["counts"] = {"equal_texts": 2, "texts": 1}
    with pytest.raises(InputError, match=r"comparisons\[0\]: “equal_texts” cannot exceed “texts”"):
        measure_file(write(tmp_path / "benchmark.json", document))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("benchmark.json", release([{"id": "7f", "answer": {"regions": []}}])),
        ("advspot.json", [{"id": 1, "image": "1.png", "messages": []}]),
        ("kit.tsv", "index\timage\tquestion\tanswer\n1\tx\ty\tz"),
    ],
)
def test_finished_gold_has_no_agreement(tmp_path, name, content):
    with pytest.raises(InputError, match=f"^{name}: This is finished gold"):
        measure_file(write(tmp_path / name, content))
