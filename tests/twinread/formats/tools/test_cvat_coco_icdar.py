import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.factories import region
from tests.support.tools import box, coco, cvat, element, percent, results, task, write
from twinread.errors import InputError
from twinread.formats.answers import read_answers
from twinread.kinds.labels import Labels
from twinread.taxonomy import preset

BOX = (40, 30, 240, 90)


@pytest.fixture
def xml(tmp_path):
    return lambda *elements, **more: write(tmp_path / "a.xml", cvat({"1.png": elements}, **more))


@pytest.fixture
def json_(tmp_path):
    return lambda *marks, **more: write(tmp_path / "a.json", coco({"1.png": marks}, **more))


@pytest.fixture
def gt(tmp_path):
    return lambda *lines: write(tmp_path / "ana/gt_img_1.txt", "\r\n".join(lines))


def test_cvat_attributes_are_read_by_their_declared_types(read, xml):
    marked = box(label="sign", says="0003", faded="true", lit="false", ink="red", count="2")
    types = {"says": "text", "faded": "checkbox", "lit": "checkbox", "count": "number"}

    result = read(xml(marked, ink="select", **types))

    assert result.parts == [region("0003", BOX, ["sign", "faded", "red"])]
    assert "The text is taken from the field “says”." in result.notes


def test_cvat_expresses_labels_and_pairs(read, xml):
    typo = box(label="typo", wrong="teh", correct="the")
    type_ = next(iter(preset("revico").labels))
    typed = element("tag", label=type_, wrong="teh", correct="the")
    pair = {"wrong": "teh", "correct": "the"}

    assert read(xml(element("tag", label="tiny"))).answers == [{"labels": ["tiny"]}]
    assert read(xml(typo)).parts == [pair | {"box": list(BOX)}]
    assert read(xml(typed), taxonomy=preset("revico")).parts == [pair | {"type": type_}]


def test_an_image_with_no_shape_is_nothing_here_and_the_report_says_so(read, refusal, xml):
    result = read(xml(), kind="regions")

    assert result.answers == [{"regions": []}]
    assert "“nothing here”: 1 (“1.png”)" in result.notes
    assert read(xml(), kind="regions", skip_empty=True).answers == []
    assert "holds no answers" in refusal(xml(), skip_empty=True)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (cvat({"1.png": [box(), box((0, 0, "nan", 1))]}), "a.xml, image 1.png, box 2, xbr: "),
        (cvat({"1.png": [element("polygon", 'points="1,2;3;4,5"')]}), "polygon 1, points[1]"),
        (cvat({"1.png": []})[:-3], "a.xml: This is not XML"),
        ('<?xml version="1.0" encoding="odd"?><annotations/>', "a.xml: This is not XML"),
        ("<annotations><track/></annotations>", "CVAT for video"),
        ("<annotation/>", "It holds no answers from"),
        ("<annotations>" + "<a>" * 100_000, "nested too deeply"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><annotations>&e;</annotations>', "document type"),
        ('<!DOCTYPE a SYSTEM "beside.dtd"><annotations/>', "document type"),
    ],
    ids=range(9),
)
def test_bad_xml_is_refused_with_its_location(refusal, tmp_path, content, problem):
    assert problem in refusal(write(tmp_path / "a.xml", content))


def test_coco_boxes_polygons_rotations_and_crowds(read, json_):
    result = read(
        json_(
            {"bbox": [40, 30, 200, 60], "utf8_string": "nan", "attributes": {"occluded": True}},
            {"bbox": [], "segmentation": [[1, 2, 9, 4, 6, 7]], "attributes": {"text": "B"}},
            {"bbox": [-50, 140, 200, 20], "attributes": {"rotation": 90, "labels": ["tiny"]}},
            {"bbox": [0, 0, 5, 5], "iscrowd": 1},
            {"bbox": [0, 0, 5, 5], "category_id": 2, "text": 42},
            categories=("text", "logo"),
        )
    )

    assert result.parts == [
        region("nan", BOX),
        region("B", (1, 2, 9, 7)) | {"polygon": [[1, 2], [9, 4], [6, 7]]},
        region("", (40, 50, 60, 250), ["tiny"])
        | {"polygon": [[60, 50], [60, 250], [40, 250], [40, 50]]},
        region("42", (0, 0, 5, 5), ["logo"]),
    ]
    assert result.answers[0]["ignored"] == [{"box": [0, 0, 5, 5]}]


def test_coco_expresses_labels_and_pairs(read, json_):
    pair = {"wrong": "teh", "correct": "the"}

    assert read(json_({"image_id": 0.0, "category_id": "1"}, categories=["tiny"])).answers == [
        {"labels": ["tiny"]}
    ]
    assert read(json_({"attributes": pair})).parts == [pair]


def test_each_bad_coco_annotation_is_named(refusal, json_):
    assert refusal(json_({"image_id": 5}, {"category_id": 9}, {"bbox": [1, 2]})).splitlines() == [
        "a.json, annotations[0]: Nothing in “images” has the id 5.",
        "a.json, annotations[1]: Nothing in “categories” has the id 9.",
        "a.json, annotations[2]: “bbox” is [x, y, width, height].",
    ]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("\ufeff40,30,240,30,240,90,40,90,1,000, net", "1,000, net"),
        ("40, 30, 240, 30, 240, 90, 40, 90, 007", "007"),
        ("40,30,240,30,240,90,40,90,Chinese,营业中", "营业中"),
        ('40, 30, 240, 90, "5\\" nails"', '5" nails'),
        ('40 30 240 90 "1,2,3,4,5"', "1,2,3,4,5"),
    ],
)
def test_icdar_lines_of_each_year(read, gt, line, text):
    result = read(gt(line, ""))

    assert (result.who, result.parts) == ([("img_1", "ana")], [region(text, BOX)])


def test_a_bad_icdar_line_is_named(refusal, gt):
    assert refusal(gt("", "1,2,3,OPEN").parent).startswith("ana/gt_img_1.txt, line 2: A line is")


def test_extra_corners_and_an_empty_last_column_are_not_read_as_text(read, refusal, gt):
    quad = "40,30,240,30,240,90,40,90"

    assert "more than four corners" in refusal(gt(f"{quad},300,70,35,50,OPEN"))
    assert read(gt(f"{quad},1,000,000,", ",,,", f"{quad},###,")).parts == [region("1,000,000", BOX)]


def test_boxes_are_scaled_to_a_resized_copy_but_refused_for_another_image(read, refusal, xml, gt):
    path = xml(box())

    result = read(path, size=(800, 601))

    assert result.parts[0]["box"] == [80, 60.1, 480, 180.3]
    assert "scaled to the image: 1 (“1.png”)" in result.notes
    assert "400 × 300, but the upright image is 300 × 400" in refusal(path, size=(300, 400))
    assert "another picture" in refusal(path, size=(400, 400))
    unsized = gt("40,30,240,30,240,90,40,90,A")
    assert read(unsized, size=(230, 90)).parts[0]["box"] == [40, 30, 230, 90]
    assert "reaches outside" in refusal(unsized, size=(100, 90))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    corner=st.tuples(st.integers(0, 199), st.integers(0, 149)),
    sides=st.tuples(st.integers(1, 200), st.integers(1, 150)),
    text=st.from_regex(r"\w[\w,<&' ]{0,8}\w", fullmatch=True),
)
def test_every_format_gives_the_same_region(read, tmp_path_factory, corner, sides, text):
    (x, y), (width, height), folder = corner, sides, tmp_path_factory.mktemp("formats")
    edges = right, bottom = x + width, y + height
    shape = percent(x / 4, y / 3, width / 4, height / 3)
    write(folder / "a.json", [task("1.png", (1, results(shape, text=text)))])
    write(folder / "b.xml", cvat({"1.png": [box((*corner, *edges), text=text)]}))
    write(folder / "c.json", coco({"1.png": [{"bbox": [*corner, *sides], "text": text}]}))
    write(folder / "gt_1.txt", f"{x},{y},{right},{y},{right},{bottom},{x},{bottom},{text}")

    assert read(folder, size=(400, 300)).parts == [region(text, (*corner, *edges))] * 4


def all_slots(value):
    keys = value if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    for key in keys:
        yield value, key
        yield from all_slots(value[key])


@pytest.mark.parametrize(
    "bad_value", [None, "", "\ud800", -1, 1e308, [], [[1]], {}, {"a": 1}], ids=ascii
)
def test_no_misplaced_value_gives_a_traceback(read, tmp_path, bad_value):
    outline = {"bbox": [1, 1, 5, 5], "segmentation": [[1, 1, 5, 2, 3, 5]], "attributes": {"a": "b"}}
    outcomes = set()
    for document in [task("1.png", (1, results(percent(), text="A")))], coco({"1.png": [outline]}):
        for parent, key in list(all_slots(document)):
            before, parent[key] = parent[key], bad_value
            try:
                outcomes.add(read(write(tmp_path / "a.json", document)).notes.encode() and "read")
            except InputError:
                outcomes.add("refused")
            parent[key] = before

    assert "refused" in outcomes


def test_a_kind_that_other_tools_cannot_express_is_refused_with_a_message(xml):
    class Counts(Labels):
        name = field = "counts"

    with pytest.raises(InputError, match="makes an answer of the kind “counts”"):
        read_answers(xml(box()), Counts())
