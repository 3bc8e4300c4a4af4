import json

import pytest

from tests.support.releases import converted
from twinread import scoring
from twinread.formats.finished import open_finished

SPLITS = ["../train", "", "test"]


@pytest.mark.parametrize(
    ("name", "file", "expected"),
    [
        ("advspot", "advspot.json", '"split": "test"'),
        ("inspect", "samples.jsonl", '"split": "test"'),
        ("vlmevalkit", "signs-1.0.0.tsv", "\ten\ttest\n"),
        ("coco", "annotations.json", '"split": "test"'),
        ("coco", "splits/test.txt", "images/full.png\n"),
        ("icdar", "splits/___train.txt", "images/empty.png\n"),
        ("paddleocr", "Label-___train.txt", "images/empty.png\t[]\n"),
        ("croissant", "items.json", '"split": "test"'),
    ],
)
def test_every_export_has_the_splits(name, file, expected, tmp_path):
    folder = converted(tmp_path, name, asks=True, splits=SPLITS)

    assert expected in (folder / file).read_text()


def test_scoring_one_split_skips_the_predictions_for_the_others(tmp_path):
    folder = converted(tmp_path, "twinread", "labels", splits=["train", "dev", "test"])
    benchmark = scoring.read_benchmark(folder)
    tiny = [scoring.Prediction(id_, {"labels": ["tiny"]}) for id_ in ("empty", "withheld", "full")]

    whole, dev = scoring.score(benchmark, tiny), scoring.score(benchmark.limited_to("Dev"), tiny)

    assert (whole["n"], dev["n"]) == (2, 1)
    assert whole["by_split"]["dev"].items() <= dev.items()
    assert whole["by_split"]["train"] != whole["by_split"]["dev"]


def test_a_public_copy_imports_as_the_gold_of_its_open_splits(tmp_path):
    folder = converted(tmp_path, "twinread", withheld=(), splits=["test", "train", "train"])

    with open_finished(folder) as finished:
        answers = [record.answer for record in finished.records]

    items = json.loads((folder / "benchmark.json").read_text())["items"]
    assert answers == [item["answer"] for item in items[1:]]
