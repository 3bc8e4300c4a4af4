"""A large JSON file is streamed, and gives the same answers as one that is loaded."""

import json
import tracemalloc

import pytest

from tests.support.tools import coco, percent, results, task, write
from twinread.formats import spool
from twinread.formats.answers import AnswerReader, _streaming

WORD = {"bbox": [1, 2, 30.5, 40], "text": "面馆", "attributes": {"deep": [[], {"a": None}]}}
COCO = coco({"1.png": [WORD, WORD | {"iscrowd": 1, "text": ""}], "2.png": []})
TASKS = [task(f"{n}.png", (1, results(percent(), text="A"))) for n in range(2)]
LINES = [{"image": "1.png", "annotator": name, "answer": {"labels": ["x"]}} for name in "ab"]


@pytest.fixture
def stream(monkeypatch):
    return lambda: monkeypatch.setattr(_streaming, "STREAM_ABOVE_BYTES", 0)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(COCO),
        "\ufeff " + json.dumps(dict(reversed(COCO.items())) | {"info": {"images": 1}, "v": 1}),
        json.dumps(TASKS),
        "\n".join(map(json.dumps, TASKS)),
        json.dumps(LINES),
        "\n".join(map(json.dumps, LINES)),
    ],
    ids=range(6),
)
def test_streaming_changes_no_answer(read, stream, tmp_path, text):
    path = write(tmp_path / "a.json", text)
    loaded = read(path)

    stream()

    assert read(path) == loaded
    assert len(loaded.answers) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(COCO)[:-20], "a.json, annotations[1]: The JSON is damaged or cut short"),
        (json.dumps(TASKS)[:-20], "a.json, [1]: The JSON is damaged or cut short"),
        (json.dumps(COCO) * 2, "a.json: The file holds several documents"),
        (json.dumps(COCO | {"images": 3}), "a.json, images: This must be a list."),
        ("[" * 500, "a.json, [0]: The JSON is nested too deeply."),
    ],
    ids=range(5),
)
def test_damage_names_its_entry(refusal, stream, tmp_path, text, message):
    stream()

    assert refusal(write(tmp_path / "a.json", text)).startswith(message)


def test_memory_does_not_grow_with_the_shapes(stream, monkeypatch, tmp_path):
    def peak(shapes):
        word = {
            "segmentation": [[n for x in range(40) for n in (x + 0.5, x * x / 10)]],
            "text": "A",
        }
        path = write(
            tmp_path / "a.json", coco({f"{n}.png": [word] * 10 for n in range(shapes // 10)})
        )
        tracemalloc.start()
        with AnswerReader([path]) as reader:
            assert sum(len(raw.answer["regions"]) for raw in reader) == shapes
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    stream()
    monkeypatch.setattr(_streaming, "_BLOCK", 4096)
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 1)

    # In memory, each of these polygons takes 5,000 bytes.
    assert peak(400) - peak(100) < 300 * 500
