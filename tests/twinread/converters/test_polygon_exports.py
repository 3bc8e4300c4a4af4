import json

import jsonschema
import pytest
from pycocotools.coco import COCO
from pycocotools.mask import area

from tests.support.releases import ANSWERS, REGIONS, SLANTED, WITH_POLYGONS, converted
from twinread.formats.answers import read_answers
from twinread.formats.release import SCHEMA

GOLD = [*ANSWERS["regions"][:2], WITH_POLYGONS]
FLAT = [10, 14, 110, 10, 110, 36.5, 10, 40]


def test_coco_has_polygons_and_crowds_and_is_read_back_unchanged(tmp_path):
    path = converted(tmp_path, "coco", answers=GOLD) / "annotations.json"

    coco = COCO(path)

    _, slanted, *_ = annotations = coco.imgToAnns[2]
    assert [(a["iscrowd"], a["utf8_string"]) for a in annotations] == [
        (0, "007"),
        (0, "OPEN"),
        *[(1, "###")] * 2,
    ]
    assert slanted["segmentation"] == [FLAT]
    assert slanted["area"] == pytest.approx(area(coco.annToRLE(slanted)), rel=0.02)
    assert read_answers(path)[1][1].answer == WITH_POLYGONS


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")
def test_croissant_has_polygons_and_a_table_of_ignored_regions(tmp_path):
    import mlcroissant

    dated = {"regions": [REGIONS[0] | {"text": "2024-01-31"}]}
    folder = converted(tmp_path, "croissant", answers=[dated, dated, WITH_POLYGONS])

    dataset = mlcroissant.Dataset(folder / "croissant.json")

    regions, ignored = (list(dataset.records(table)) for table in ("regions", "ignored"))
    assert [row["regions/polygon"] for row in regions] == [[], [], [], FLAT]
    assert regions[0]["regions/text"] == b"2024-01-31"
    assert [(row["ignored/item"], row["ignored/polygon"]) for row in ignored] == [
        (b"full", []),
        (b"full", FLAT),
    ]


def test_the_schema_describes_polygons_ignored_regions_and_the_unit(tmp_path):
    def errors(name, answer, unit):
        folder = converted(tmp_path / name, "gold-json", answers=[answer] * 3, unit=unit)
        validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes()))
        errors_found = validator.iter_errors(json.loads((folder / "benchmark.json").read_bytes()))
        return {error.path[-1] for error in errors_found}

    line = {"regions": [], "ignored": [SLANTED | {"polygon": [[1, 2], [3, 4]]}]}
    assert errors("good", WITH_POLYGONS, "word") == set()
    assert errors("bad", line, "letter") == {"polygon", "unit"}


@pytest.mark.parametrize("unit", ["word", "line"])
def test_an_exported_prompt_states_the_unit(tmp_path, unit):
    def prompt(name, **protocol):
        lines = (converted(tmp_path / name, "inspect", **protocol) / "samples.jsonl").read_text()
        return json.loads(lines.splitlines()[0])["input"][0]["content"][1]["text"]

    assert prompt("stated", unit=unit).count(unit) > prompt("any").count(unit)


def test_a_prompts_target_keeps_the_ignored_regions(tmp_path):
    lines = (converted(tmp_path, "inspect", answers=GOLD) / "samples.jsonl").read_text()

    assert json.loads(json.loads(lines.splitlines()[-1])["target"]) == WITH_POLYGONS
