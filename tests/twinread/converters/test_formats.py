import csv
import json
from base64 import b64decode
from collections import Counter

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from pycocotools.mask import area

from tests.support.releases import ANSWERS, AWKWARD, IDS, converted, frozen
from twinread.converters import FORMATS, _huggingface, _vlmevalkit, format_named
from twinread.errors import InputError
from twinread.formats.finished import open_finished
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

    assert warned == ["advspot", "vlmevalkit", "inspect", "coco", "icdar", "paddleocr"]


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


def images_read_from(path):
    with open_finished(path) as finished:
        return [record.picture.read() for record in finished.records if record.picture.read]


def test_vlmevalkit_keeps_images_beside_a_table_that_would_be_too_large(tmp_path, monkeypatch):
    small = converted(tmp_path / "a", "vlmevalkit", asks=True)
    monkeypatch.setattr(
        _vlmevalkit, "MAX_TSV_BYTES", (small / "signs-1.0.0.tsv").stat().st_size - 1
    )

    large = converted(tmp_path / "b", "vlmevalkit", asks=True)

    first, second = table_in(large)
    image = (tmp_path / "b/frozen/images/full.png").read_bytes()
    assert (large / "images/signs-1.0.0" / first["image_path"]).read_bytes() == image
    assert (second["image_path"], second["image"]) == (first["image_path"], first["index"])
    assert 64 < len(first["image"]) < 100
    assert images_read_from(large / "signs-1.0.0.tsv") == [image, image]
    assert not (small / "images").exists()
    assert "image_path" not in table_in(small)[0]


def test_huggingface_spreads_images_only_if_one_folder_cannot_hold_them(tmp_path, monkeypatch):
    monkeypatch.setattr(_huggingface, "MAX_FOLDER_FILES", 2)
    flat = converted(tmp_path / "a", "huggingface")
    spread = converted(tmp_path / "b", "huggingface", withheld=())

    assert (flat / "images/full.png").is_file()
    frozen_bytes = (tmp_path / "a/frozen/benchmark.json").read_bytes()
    assert (flat / "benchmark.json").read_bytes() == frozen_bytes
    assert len(list(spread.glob("images/*/*.png"))) == 3
    assert images_read_from(spread) == [
        (tmp_path / f"b/frozen/images/{id_}.png").read_bytes() for id_ in IDS
    ]


def test_a_million_images_fit_the_hubs_folders():
    facts = {"counts": {"released": 10**6}, "rights": {"withheld": 0}}
    names = (f"images/{number:016x}.jpg" for number in range(0, 10**6, 20))

    folders = Counter(_huggingface._image_path(facts, name).split("/")[1] for name in names)

    assert 20 * max(folders.values()) < 10_000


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
