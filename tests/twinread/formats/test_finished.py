import base64
import json
import zipfile
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.theirs import VLMEVALKIT, sample, write_json, write_tsv
from twinread.errors import InputError
from twinread.formats.finished import is_finished_gold, open_finished
from twinread.taxonomy import preset

SMALL, LARGE = Random(1).randbytes(90), Random(2).randbytes(200_000)


def read(path, taxonomy=None):
    with open_finished(path, taxonomy) as finished:
        return finished


def causes(path):
    return [(p.where.partition(", ")[2], str(p.cause)) for p in read(path).problems]


def test_finished_gold_is_distinguished_from_answers(tmp_path):
    conversation = {"messages": [{"role": "user"}]}
    texts = {
        "gold.json": json.dumps([sample()]),
        "gold.jsonl": json.dumps(sample()),
        "gold.TSV": '\ufeffOur benchmark\n"Index"\t"image"\t"Question"\t"answer"\n',
        "renamed-gold.json": '{"format": "twinread/1"}',
        "answers.jsonl": json.dumps({"image": "a.png", "annotator": "a1", "answer": {}}),
        "answers.tsv": "image\tannotator\tlabel\n",
        "typos.tsv": "image\twrong\tcorrect\na.png\tindex\tquestion\nb.png\tindx\tindex\n",
        "more-columns.tsv": "index\timage\tannotator\tquestion\tlabel\n",
        "label-studio.json": json.dumps([{"id": 1, "annotations": [], "data": conversation}]),
        "empty.json": "",
        "broken.zip": "PK",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    for name, member in (("gold.zip", "x/benchmark.json"), ("cvat.zip", "annotations.xml")):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(member, "")
    paths = [tmp_path, tmp_path / "missing.json", *tmp_path.iterdir()]

    assert set(filter(is_finished_gold, paths)) == set(tmp_path.glob("*gold.*"))


@pytest.mark.parametrize(
    "written",
    [
        lambda samples: json.dumps(samples),
        lambda samples: json.dumps({"data": samples}, indent=1),
        lambda samples: json.dumps({s["id"]: s for s in samples}),
        lambda samples: "\r\n\r\n".join(map(json.dumps, samples)),
    ],
)
def test_every_form_that_advspots_script_loads(tmp_path, written):
    conversation = [
        {"from": "Human", "value": "Read it.\n<image>"},
        {"from": "gpt", "value": "['A', 7]"},
    ]
    inline = "data:image/png;base64," + base64.b64encode(SMALL).decode()
    second = {"id": 2, "image": inline, "conversations": conversation, "bbox": "[1, 2, '3', 4]"}
    second["labels"] = "['Imaging Degradation-Post-processing Artifacts']"
    (tmp_path / "a.json").write_text(written([sample(), second]), "utf-8-sig")

    finished = read(tmp_path / "a.json")

    assert finished.taxonomy == preset("advspot")
    assert [record.answer["regions"] for record in finished.records] == [
        [{"box": [100, 200, 555, 400], "text": "OPEN", "labels": ["mirrored"]}],
        [{"box": [1, 2, 3, 4], "text": "A", "labels": ["post-processing"]}],
    ]
    [question] = finished.records[1].questions
    assert (question.id, question.wording, question.also_accepted) == ("2", "Read it.", ["7"])
    assert finished.records[1].picture.read() == SMALL


def test_images_are_read_only_from_under_the_files_folder(tmp_path):
    (folder := tmp_path / "gold" / "images").mkdir(parents=True)
    (folder / "a.png").write_bytes(SMALL)
    (outside := tmp_path / "outside.png").write_bytes(SMALL)
    (folder / "link.png").symlink_to(outside)
    names = ["C:\\theirs\\images\\a.png", "../outside.png", str(outside), "images/link.png"]
    samples = [
        sample(n, name) for n, name in enumerate([*names, "x" * 5000, "/other/images/a.png"])
    ]

    finished = read(write_json(folder.parent / "a.json", samples))

    picture_inside, *others = (record.picture for record in finished.records)
    assert (picture_inside.name, picture_inside.read()) == ("images/a.png", SMALL)
    assert [picture.read for picture in others] == [None] * 4
    assert [p.cause[:4] for p in finished.problems] == ["Both"]


def test_every_bad_sample_is_named(tmp_path):
    samples = [
        sample(1),
        sample(1),
        sample(3, bbox=[0, 0, 1920, 1080]),
        sample(4) | {"image": ["a.png", "b.png"]},
        sample(5, answer=" "),
        sample(6, messages=sample()["messages"] * 2),
        sample(7, bbox=[5, 5, 5, 9]),
        sample(None),
        "text",
        sample(10, wording=""),
    ]

    assert [(w, c[:18]) for w, c in causes(write_json(tmp_path / "a.json", samples))] == [
        ("sample 2", "The id “1” is ther"),
        ("sample 3", "“bbox” is on a sca"),
        ("sample 4", "A question about s"),
        ("sample 5", "Gold needs both a "),
        ("sample 6", "A sample’s “messag"),
        ("sample 7, bbox", "A box is [left, to"),
        ("sample 8, id", "An id is a short t"),
        ("sample 9", "A sample’s “messag"),
        ("sample 10", "The row asks no qu"),
    ]


def test_a_tsv_embeds_its_images_and_may_repeat_one_by_its_index(tmp_path):
    rows = [
        (0, 2, 'Which "word",\nhere?', "['007', 'Bond']", "Regular Text"),
        (1, SMALL, "价格是多少？", "nan", "Digits"),
        (2, LARGE, "And here?", "[closed]", "regular text"),
    ]

    finished = read(write_tsv(tmp_path / "a.tsv", rows))

    assert [record.picture.read() for record in finished.records] == [LARGE, SMALL, LARGE]
    assert [(r.questions[0].wording, r.answer["regions"][0]["text"]) for r in finished.records] == [
        ('Which "word",\nhere?', "007"),
        ("价格是多少？", "nan"),
        ("And here?", "[closed]"),
    ]
    assert all(record.questions[0].boxless for record in finished.records)
    assert list(finished.taxonomy.labels) == ["Regular Text", "Digits"]


def test_unsupported_tsv_rows_are_reported(tmp_path):
    two = str([base64.b64encode(data).decode() for data in (SMALL, LARGE)])
    rows = [
        (0, SMALL, "Which?", "A", "", "cat", "dog"),
        (1, two, "Which?", "left"),
        (2, 9, "Which?", "OPEN"),
        (3, SMALL, "Of a test split?", ""),
        (4, "", "Which?", "OPEN"),
    ]

    problems = causes(write_tsv(tmp_path / "a.tsv", rows, (*VLMEVALKIT, "A", "B")))

    assert [(where, cause[:16]) for where, cause in problems] == [
        ("row 2", "A question with "),
        ("row 3", "A question about"),
        ("row 4", "“image” holds ne"),
        ("row 5", "Gold needs both "),
        ("row 6", "The row names no"),
    ]


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("twinread.formats.finished._vlmevalkit.MAX_LINE_BYTES", 1000)

    with pytest.raises(InputError, match=r"a\.tsv, line 2: The line is longer than 1,000"):
        read(write_tsv(tmp_path / "a.tsv", [(0, LARGE, "Which?", "OPEN")]))


_anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("[]'-1a/\0\ud800,"),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("a"), inner, max_size=2),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([*sample(), "wording", "language"]), _anything, max_size=2))
def test_any_sample_is_read_or_reported(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps([sample("first", labels=[]), sample() | fields]))

    finished = read(path)

    assert (len(finished.records), bool(finished.problems)) in ((2, False), (1, True))
