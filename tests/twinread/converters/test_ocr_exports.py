import json

from tests.support.releases import ANSWERS, REGIONS, SLANTED, converted

BACKWARDS = SLANTED | {"polygon": SLANTED["polygon"][::-1], "text": "OPEN", "labels": []}
GOLD = [*ANSWERS["regions"][:2], {"regions": [*REGIONS, BACKWARDS], "ignored": [SLANTED]}]


def test_icdar_has_whole_clockwise_corners_and_one_line_for_each_region(tmp_path):
    folder = converted(tmp_path, "icdar", answers=GOLD) / "gt"

    assert {path.name: path.read_text().splitlines() for path in folder.iterdir()} == {
        "gt_empty.txt": [],
        "gt_full.txt": [
            "40,12,220,12,220,64,40,64,007",
            '799,300,800,300,800,301,799,301,=SUM(1)\t"营业中"  end',
            "10,40,10,14,110,10,110,36,OPEN",
            "10,14,110,10,110,36,10,40,###",
        ],
    }


def test_paddleocr_has_a_path_a_tab_and_exact_regions(tmp_path):
    lines = (converted(tmp_path, "paddleocr", answers=GOLD) / "Label.txt").read_text().splitlines()

    (empty, none), (full, regions) = (line.split("\t") for line in lines)
    assert (empty, none, full) == ("images/empty.png", "[]", "images/full.png")
    first, second, _, ignored = json.loads(regions)
    assert (first["labels"], second["transcription"]) == (REGIONS[0]["labels"], REGIONS[1]["text"])
    assert ignored == {"transcription": "###", "points": SLANTED["polygon"], "difficult": False}
