import csv
import json
from base64 import b64decode

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from pycocotools.mask import area

from tests.support.releases import ANSWERS, AWKWARD, IDS, converted, frozen
from twinread.converters import FORMATS, format_named
from twinread.errors import InputError
from twinread.formats.release import zip_stream
from twinread.formats.statements import bibtex


def table_in(folder):
    default_limit = csv.field_size_limit(10**7)  # A cell holds a whole image.
    try:
        with (folder / "signs-1.0.0.tsv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, dialect="excel-tab"))
    finally:
        csv.field_size_limit(default_limit)


def samples_in(folder):
    return [json.loads(line) for line in (folder / "samples.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_gives_the_same_bytes_every_time(name, tmp_path):
    first, second = (frozen(tmp_path / copy, asks=True) for copy in "ab")

    zips = {b"".join(zip_stream(FORMATS[name].files(r))) for r in (first, first, second)}

    assert len(zips) == 1


@pytest.mark.parametrize(
    ("name", "release", "cause"),
    [
        ("coco", {"kind": "corrections"}, "COCO holds boxes .* “corrections”"),
        ("AdvSpot", {"kind": "labels"}, "AdvSpot holds boxes .* “labels”"),
        ("advspot", {}, "no accepted question"),
        ("inspect", {"withheld": IDS}, "none in this release may be redistributed"),
        ("voc", {}, "“voc” is not a format. Use twinread, gold-json"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_before_any_file(name, release, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        format_named(name).files(frozen(tmp_path, **release))


def test_formats_that_leave_out_withheld_images_say_so(tmp_path):
    facts = frozen(tmp_path).facts

    warned = [name for name, format_ in FORMATS.items() if format_.warning(facts)]

    assert warned == ["advspot", "vlmevalkit", "inspect", "coco"]


def test_advspot_has_a_sample_for_each_question_whose_image_is_there(tmp_path):
    folder = converted(tmp_path, "advspot", asks=True)

    first, tiny = json.loads((folder / "advspot.json").read_bytes())

    assert (first["id"], first["bbox"]) == ("full-1", [50, 20, 275, 107])
    assert first["labels"] == ["Contextual blending-Low contrast", "Spatial manipulation-Mirrored"]
    assert (folder / first["image"]).is_file()
    user, assistant = first["messages"]
    assert user["content"].count("<image>") == 1
    assert assistant == {"role": "assistant", "content": "007"}
    assert tiny["bbox"] == [999, 500, 1000, 501]


def test_vlmevalkit_holds_each_image_once_and_text_as_it_is(tmp_path):
    first, second = table_in(converted(tmp_path, "vlmevalkit", asks=True))

    assert [(row["index"], row["id"], row["answer"]) for row in (first, second)] == [
        ("0", "full-1", "007"),
        ("1", "full-2", AWKWARD),
    ]
    assert b64decode(first["image"]) == (tmp_path / "frozen/images/full.png").read_bytes()
    assert second["image"] == first["index"]
    assert first["question"].startswith(first["wording"])


@pytest.mark.parametrize(
    ("kind", "asked"), [("regions", "bbox"), ("corrections", "<answer>"), ("labels", "mirrored")]
)
def test_without_questions_each_image_is_a_case(kind, asked, tmp_path):
    rows = table_in(converted(tmp_path / "a", "vlmevalkit", kind))
    samples = samples_in(converted(tmp_path / "b", "inspect", kind))

    assert [row["id"] for row in rows] == [sample["id"] for sample in samples] == ["empty", "full"]
    image, text = samples[1]["input"][0]["content"]
    assert image == {"type": "image", "image": "images/full.png"}
    assert text["text"] == rows[1]["question"]
    assert asked in text["text"]
    assert samples[1]["target"] == rows[1]["answer"]
    assert json.loads(rows[1]["answer"]).items() <= ANSWERS[kind][2].items()


def test_pycocotools_loads_coco_and_finds_its_own_boxes_perfect(tmp_path):
    folder = converted(tmp_path, "coco")

    gold = COCO(folder / "annotations.json")

    assert [image["twinread_id"] for image in gold.imgs.values()] == ["empty", "full"]
    first, second = regions = gold.imgToAnns[2]
    assert (first["bbox"], area(gold.annToRLE(first))) == ([40, 12, 180, 52], 180 * 52)
    assert (first["attributes"]["labels"][0], second["utf8_string"]) == ("low-contrast", AWKWARD)
    run = COCOeval(gold, gold.loadRes([region | {"score": 1} for region in regions]), "bbox")
    for step in (run.evaluate, run.accumulate, run.summarize):
        step()
    assert run.stats[0] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")
@pytest.mark.parametrize("kind", ANSWERS)
def test_mlcroissant_validates_croissant_and_reads_its_records(kind, tmp_path, caplog):
    import mlcroissant

    folder = converted(tmp_path, "croissant", kind, asks=kind == "regions")

    dataset = mlcroissant.Dataset(folder / "croissant.json")

    def column(table, name):
        return [record[f"{table}/{name}"] for record in dataset.records(table)]

    assert not dataset.metadata.issues.errors
    assert "not standard" not in caplog.text
    assert "Two annotators" in dataset.metadata.data_annotation_protocol[0]
    assert column("items", "id") == [id_.encode() for id_ in IDS]
    if kind == "regions":
        assert column("questions", "answer") == [b"007", b"007", AWKWARD.encode()]
        assert column("regions", "box")[0] == [40, 12, 220, 64]
        assert [image.size for image in column("images", "content")] == [(800, 600)] * 2
    elif kind == "corrections":
        assert column("pairs", "correct") == [b"null", b"the"]
    else:
        assert column("items", "labels") == [[], [b"tiny"], [b"mirrored", b"tiny"]]


def test_a_title_stays_text_in_bibtex():
    facts = {"name": "signs", "title": "50% }\n\\input", "version": "v_1", "date": "2026-01-31"}

    entry = bibtex(facts)

    assert r"title = {{50\% \textbraceright{} \textbackslash{}input}}," in entry
    assert entry.startswith("@misc{signs-v_1,\n")
