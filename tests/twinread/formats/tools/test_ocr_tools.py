"""PPOCRLabel, LabelMe, X-AnyLabeling, COCO-Text, Total-Text, MLT, and lines of many corners."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tools import legacy_zip, write
from twinread.errors import InputError
from twinread.formats.icdar import Line, format_line, parse_lines
from twinread.formats.icdar_scoring import read_icdar_results
from twinread.taxonomy import Taxonomy

CURVE = [[10, 14], [60, 10], [110, 14], [110, 40], [60, 36], [10, 40]]
BLUR = [[200, 10], [400, 10], [400, 90], [200, 90]]
EXPECTED = {
    "regions": [{"box": [10, 10, 110, 40], "polygon": CURVE, "text": "it’s", "labels": []}],
    "ignored": [{"box": [200, 10, 400, 90]}],
}


def flat(points):
    return [number for point in points for number in point]


def line(points, text, separator=","):
    return separator.join(map(str, [*flat(points), text]))


def paddle(*regions, image="photos/1.jpg"):
    return f"{image}\t{json.dumps(regions)}\n"


def labelme(*shapes, **more):
    return {
        "shapes": shapes,
        "imagePath": "..\\1.jpg",
        "imageWidth": 600,
        "imageHeight": 400,
    } | more


def coco_text(key, legible, illegible):
    annotations = [{key: flat(CURVE)} | legible, {"bbox": [200, 10, 200, 80]} | illegible]
    return {
        "anns": {str(n): {"image_id": 7} | a for n, a in enumerate(annotations)},
        "imgs": {"7": {"id": 7, "file_name": "1.jpg", "width": 600, "height": 400}},
    }


WORD = {"transcription": "it’s", "points": CURVE}
FILES = {
    "PPOCRLabel": ("Label.txt", paddle(WORD, {"transcription": "###", "points": BLUR})),
    "difficult": ("a.txt", paddle(WORD, {"transcription": "x", "points": BLUR, "difficult": True})),
    "asterisk": ("train.json", paddle(WORD, {"transcription": "*", "points": BLUR})),
    "LabelMe": (
        "1.json",
        labelme(
            {"label": "it’s", "points": CURVE, "description": ""},
            {"label": "###", "points": [[400, 90], [200, 10]], "shape_type": "rectangle"},
            {"label": "dot", "points": [[1, 1]], "shape_type": "point"},
        ),
    ),
    "X-AnyLabeling": (
        "1.json",
        labelme(
            {"label": "text", "description": "it’s", "points": CURVE, "shape_type": "polygon"},
            {"label": "text", "difficult": True, "points": BLUR, "shape_type": "rectangle"},
        ),
    ),
    "COCO-Text 1": (
        "a.json",
        coco_text(
            "polygon", {"utf8_string": "it’s", "legibility": "legible"}, {"legibility": "legible"}
        ),
    ),
    "COCO-Text 2": (
        "a.json",
        coco_text(
            "mask",
            {"utf8_string": "it’s", "legibility": "legible"},
            {"utf8_string": "", "legibility": "illegible"},
        ),
    ),
    "TextOCR": ("a.json", coco_text("points", {"utf8_string": "it’s"}, {"utf8_string": "."})),
    "Total-Text": (
        "poly_gt_1.txt",
        "x: [[ 10  60 110 110\n  60  10]], y: [[14 10 14 40 36 40]], ornt: [u'c'], "
        "transcriptions: [u'it\\u2019s']\n\n"
        "x: [[200 400 400 200]], y: [[10 10 90 90]], ornt: [u'#'], transcriptions: [u'#']\n"
        "x: [[5]], y: [[5]], ornt: [u'#'], transcriptions: [u'#']\n",
    ),
    "corners": ("1.jpg.txt", f"{line(CURVE, 'it’s')}\n{line(BLUR, '#')}"),
    "four hashes": ("1.txt", f"{line(CURVE, '####it’s')}\n{line(BLUR, '#######')}"),
    "MLT": ("1.txt", f"{line(CURVE, 'Latin,it’s')}\n{line(BLUR, 'None,###')}"),
    "tabs": ("gt_1.txt", "\n".join([line(CURVE, "it’s", "\t"), line(BLUR, "###", "\t")])),
}


@pytest.mark.parametrize("tool", FILES)
def test_each_tool_gives_its_polygons_and_unreadable_regions(read, tmp_path, tool):
    name, content = FILES[tool]
    write(tmp_path / "ana" / "README.txt", "Labelled in March.")

    alone, in_folder = read(write(tmp_path / "ana" / name, content)), read(tmp_path / "ana")

    assert alone.answers == in_folder.answers == [EXPECTED]
    assert alone.who[0][0].removeprefix("photos/").removesuffix(".jpg") == "1"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("Label.txt", paddle(WORD) + paddle(WORD)[:40], "Label.txt, line 2: This is not JSON"),
        ("Label.txt", paddle(WORD) + "2.jpg", "Label.txt, line 2: A line is an image’s path"),
        ("Label.txt", paddle(WORD, {"points": CURVE[:2]}), "Label.txt, line 1, region 2: A poly"),
        ("1.json", labelme({"label": "a", "points": [[1, "x"]]}), "1.json, shapes[0].points[0][1]"),
        ("a.json", coco_text("mask", {"image_id": 8}, {}), "a.json, anns['0']: Nothing in “imgs”"),
        ("a.json", coco_text("mask", {"legibility": "no"}, {}), "a.json, anns['0']: “legibility”"),
        ("poly_gt_1.txt", "\nx: [[1 2 3]], y: [[1 2", "poly_gt_1.txt, line 2: A region is written"),
        ("1.txt", FILES["Total-Text"][1].replace("36 ", ""), "1.txt, line 1: “x” and “y” need"),
        ("poly_gt_1.txt", f"{line(CURVE, 'A')}\n1,2,3", "poly_gt_1.txt, line 2: A line is"),
    ],
    ids=range(9),
)
def test_damage_is_reported_with_its_line_or_entry(refusal, tmp_path, name, content, message):
    assert refusal(write(tmp_path / name, content)).startswith(message)


def test_ppocrlabels_placeholder_is_no_text_and_its_class_is_a_label(read, tmp_path):
    regions = WORD | {"transcription": "待识别", "key_cls": "None"}, WORD | {"key_cls": "price"}
    write(tmp_path / "ana" / "photos" / "Label.txt", paddle(*regions))
    write(tmp_path / "ana" / "photos" / "train.txt", paddle(*regions))

    result = read(tmp_path / "ana")

    assert result.who == [("photos/1.jpg", "ana")]
    assert [(r["text"], r["labels"]) for r in result.parts] == [("", []), ("it’s", ["price"])]


@pytest.mark.parametrize(
    ("descriptions", "options", "expected"),
    [
        (["", "", "unsure"], {}, ("sign", [])),
        (["A", "B", ""], {}, ("A", ["sign"])),
        (["A", "B", ""], {"text_field": "label"}, ("sign", [])),
        (["A", "", ""], {"text_field": "description"}, ("A", ["sign"])),
        (
            ["", "", ""],
            {"taxonomy": Taxonomy.read({"categories": [{"id": "c", "labels": [{"id": "sign"}]}]})},
            ("", ["sign"]),
        ),
    ],
)
def test_labelmes_label_is_the_text_unless_most_shapes_have_another(
    read, tmp_path, descriptions, options, expected
):
    for n, description in enumerate(descriptions):
        shape = {"label": "sign", "description": description, "points": CURVE}
        write(tmp_path / f"{n}.json", labelme(shape, imagePath=f"{n}.jpg"))

    first = read(tmp_path, **options).parts[0]

    assert (first["text"], first["labels"]) == expected


def test_labelmes_circle_and_flags(read, tmp_path):
    circle = {"label": "O", "shape_type": "circle", "points": [[50, 50], [53, 54]]}
    flags = labelme(flags={"sign": True, "menu": False})

    assert read(write(tmp_path / "1.json", labelme(circle))).parts[0]["box"] == [45, 45, 55, 55]
    assert read(write(tmp_path / "1.json", flags)).answers == [{"labels": ["sign"]}]


@pytest.mark.parametrize("text", ["2015", "12,500", "1,000,000", "a,b", ""])
def test_numbers_after_many_corners_can_be_text(text):
    lines = parse_lines([line(CURVE, text), line(CURVE, "A")])

    assert lines[1] == Line(CURVE, text)


def ring(corners):
    angles = (math.tau * n / corners for n in range(corners))
    return [[round(99 + 50 * math.cos(a)), round(99 + 50 * math.sin(a))] for a in angles]


PIECES = st.sampled_from(["1", "0", "25", ",", '"', "\\", "#", "##", "Latin", " ", "a", "面", "-"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.integers(3, 7), st.lists(PIECES, max_size=7)), min_size=1, max_size=3))
def test_written_lines_read_back_the_same(drawn):
    lines = [Line(ring(corners), "".join(pieces).strip()) for corners, pieces in drawn]

    assert list(parse_lines(format_line(*each) for each in lines).values()) == lines


def test_confidences_may_be_whole_or_tiny_but_not_missing(tmp_path):
    def texts(*ends):
        path = write(tmp_path / "res_1.txt", "\n".join(line(BLUR, end) for end in ends))
        return [region["text"] for region in read_icdar_results(path)[0].answer["regions"]]

    assert texts("0.9,A", "9.5e-05,B", "1,C") == ["A", "B", "C"]
    assert texts("0.99", "A", "1") == ["0.99", "A", "1"]
    with pytest.raises(InputError, match=r"res_1\.txt, line 3: Most lines have a confidence"):
        texts("0.9,A", "0.8,B", "nan,C")


def test_an_encoding_is_that_of_a_zips_names_and_of_text_outside_one(read, refusal, tmp_path):
    text = line(BLUR, "面馆")
    archive = legacy_zip(tmp_path / "a.zip", {"张三/gt_店招.txt": text}, "gbk")
    (loose := tmp_path / "gt_1.txt").write_text(text, "gbk")

    result = read(archive, loose, encoding="gbk")

    assert result.who[0] == ("店招", "张三")
    assert [region["text"] for region in result.parts] == ["面馆", "面馆"]
    assert "a.zip: The names in the zip are not in the encoding UTF-8" in refusal(archive)
    assert refusal(loose, encoding="ascii") == "gt_1.txt: This is not text in the encoding ascii."
