"""Polygons, masks and ignored regions in the files that an import reads."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_masks

from tests.support.tools import box, coco, cvat, element, percent, results, task, write
from twinread.errors import InputError
from twinread.formats.answers._masks import decode_runs
from twinread.polygons import is_simple, outline

SIZE = (400, 300)
QUAD = [[40, 36], [240, 30], [240, 84], [40, 90]]
ENTRIES = {
    "studio": "a.json, task 1, annotation 1, region “r”",
    "cvat": "a.xml, image 1.png, polygon 1",
    "coco": "annotations[0]",
    "icdar": "gt_1.txt, line 1",
    "own": "a.jsonl, line 1",
}


def file_with(folder, format_, points, text="OPEN"):
    flat = [number for point in points for number in point]
    match format_:
        case "studio":
            shape = {"points": [[x / 4, y / 3] for x, y in points]}
            return write(folder / "a.json", [task("1.png", (1, results(shape, text=text)))])
        case "cvat":
            written = ";".join(f"{x},{y}" for x, y in points)
            polygon = element("polygon", f'points="{written}"', text=text)
            return write(folder / "a.xml", cvat({"1.png": [polygon]}))
        case "coco":
            return write(
                folder / "a.json", coco({"1.png": [{"segmentation": [flat], "text": text}]})
            )
        case "icdar":
            return write(folder / "gt_1.txt", ",".join(map(str, [*flat, text])))
    answer = {"regions": [{"polygon": points, "text": text}]}
    return write(folder / "a.jsonl", {"image": "1.png", "annotator": "a", "answer": answer})


def circle(count):
    angles = [math.tau * step / count for step in range(count)]
    return [[round(200 + 99 * math.cos(a), 4), round(150 + 99 * math.sin(a), 4)] for a in angles]


def runs_of(pixels):
    """Return the run lengths of unset and set pixels."""
    changes = np.flatnonzero(np.diff(pixels, prepend=0))
    return np.diff([0, *changes, len(pixels)]).tolist()


def mask_files(folder, pixels):
    """Write the same mask as CVAT's XML, as CVAT's COCO and as compressed COCO."""
    size = pixels.shape[::-1]
    (left, right), (top, bottom) = (np.flatnonzero(pixels.any(axis))[[0, -1]] for axis in (0, 1))
    runs = ", ".join(map(str, runs_of(pixels[top : bottom + 1, left : right + 1].ravel())))
    bounds = f'left="{left}" top="{top}" width="{right - left + 1}" height="{bottom - top + 1}"'
    mask = element("mask", f'rle="{runs}" {bounds}', text="A")
    write(folder / "a.xml", cvat({"1.png": [mask]}, size))
    compressed = coco_masks.encode(np.asfortranarray(pixels))["counts"].decode()
    assert decode_runs(compressed) == runs_of(pixels.ravel("F"))
    for name, counts in ("b", runs_of(pixels.ravel("F"))), ("c", compressed):
        encoded = {"counts": counts, "size": pixels.shape}
        annotation = {"segmentation": encoded, "iscrowd": 1, "attributes": {"text": "A"}}
        write(folder / f"{name}.json", coco({"1.png": [annotation]}, size))
    return folder


@pytest.mark.parametrize("format_", ENTRIES)
def test_a_polygon_keeps_its_points_in_their_order(read, tmp_path, format_):
    points = QUAD[2:] + QUAD[:2]

    result = read(file_with(tmp_path, format_, points), size=SIZE)

    assert result.parts == [
        {"box": [40, 30, 240, 90], "polygon": points, "text": "OPEN", "labels": []}
    ]


@pytest.mark.parametrize("format_", ENTRIES)
def test_a_polygon_that_crosses_itself_is_repaired_and_reported(read, tmp_path, format_):
    result = read(file_with(tmp_path, format_, [QUAD[i] for i in (0, 1, 3, 2)]), size=SIZE)

    assert result.parts[0]["polygon"] == QUAD
    assert "crossed themselves and were repaired: 1." in result.notes


@pytest.mark.parametrize("format_", ["studio", "cvat", "coco", "icdar"])
def test_hashes_make_an_ignored_region(read, tmp_path, format_):
    result = read(file_with(tmp_path, format_, QUAD, "###"), size=SIZE)

    assert result.answers == [
        {"regions": [], "ignored": [{"box": [40, 30, 240, 90], "polygon": QUAD}]}
    ]
    assert "(###, illegible, difficult or iscrowd): 1." in result.notes


@pytest.mark.parametrize("format_", ENTRIES)
@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (QUAD[:2], "this one has 2."),
        ([*QUAD[:3], [40, 500]], "[40, 500] is outside the image, which is 400 × 300"),
        ([*QUAD[:3], [40, math.nan]], ""),
        (circle(100_000), "this one has 100,000."),
        ([[10, 30], [20, 60], [30, 90], [40, 120]], "no area"),
    ],
    ids=["two", "outside", "nan", "many", "flat"],
)
def test_a_bad_polygon_is_refused_with_its_entry(refusal, tmp_path, format_, points, cause):
    problem = refusal(file_with(tmp_path, format_, points), size=SIZE)

    where = "a.json, task 1" if format_ == "studio" and not cause else ENTRIES[format_]
    assert where in problem
    assert cause in problem or (format_ == "icdar" and len(points) != 4)
    assert len(problem) < 300


@pytest.mark.parametrize("format_", ["studio", "cvat", "coco", "icdar"])
def test_a_corner_a_little_outside_is_moved_to_the_edge(read, tmp_path, format_):
    result = read(file_with(tmp_path, format_, [[-4, 36], *QUAD[1:3], [40, 303]]), size=SIZE)

    assert result.parts[0]["polygon"] == [[0, 36], *QUAD[1:3], [40, 300]]
    assert "cut at the image’s edge: 1." in result.notes


def test_a_long_scribble_is_refused(refusal, tmp_path):
    points = np.random.default_rng(0).integers(0, 300, (5000, 2)).tolist()

    assert "polygon 1: The polygon crosses itself too often" in refusal(
        file_with(tmp_path, "cvat", points)
    )


def test_a_polygon_with_many_points_is_simplified_and_follows_a_resized_copy(read, tmp_path):
    result = read(file_with(tmp_path, "cvat", circle(900)), size=(800, 600))

    assert shapely.Polygon(result.parts[0]["polygon"]).area == pytest.approx(math.pi * 198**2, 0.01)
    assert "were simplified: 1." in result.notes


def test_rotated_rectangles_turn_about_each_tools_own_pivot(read, tmp_path):
    write(tmp_path / "a.json", [task("1.png", (1, results(percent(x=50, rotation=30), text="A")))])
    write(tmp_path / "b.xml", cvat({"1.png": [box((-50, 140, 150, 160), rotation=90)]}))

    assert [part["polygon"] for part in read(tmp_path).parts] == [
        [[200, 30], [373.21, 130], [343.21, 181.96], [170, 81.96]],
        [[60, 50], [60, 250], [40, 250], [40, 50]],
    ]


def test_an_ellipse_becomes_a_polygon_and_a_line_nothing(read, tmp_path):
    ellipse = element("ellipse", 'cx="50" cy="50" rx="20" ry="10" rotation="90"')
    line = element("polyline", 'points="1,2;3,4"')

    result = read(write(tmp_path / "a.xml", cvat({"1.png": [ellipse, line]})))

    (part,) = result.parts
    assert part["box"] == [40, 30, 60, 70]
    assert shapely.Polygon(part["polygon"]).area == pytest.approx(math.pi * 200, 0.01)
    assert "no box, left out: 1" in result.notes


def test_a_mask_becomes_its_outline_and_is_not_ignored_if_it_has_text(read, tmp_path):
    arch = shapely.Point(200, 250).buffer(150) - shapely.Point(200, 250).buffer(110)
    arch &= shapely.box(0, 0, 400, 200)
    ys, xs = np.mgrid[:300, :400] + 0.5

    result = read(mask_files(tmp_path, shapely.contains_xy(arch, xs, ys).astype(np.uint8)))

    assert len(result.parts) == 3
    for part in result.parts:
        assert (shapely.Polygon(part["polygon"]) ^ arch).area < 0.05 * arch.area


@settings(max_examples=25, derandomize=True, deadline=None)
@given(arrays(np.uint8, (6, 9), elements=st.integers(0, 1)).filter(np.any))
def test_any_mask_gives_a_simple_polygon_around_its_pixels(read, tmp_path_factory, pixels):
    result = read(mask_files(tmp_path_factory.mktemp("masks"), pixels), size=(9, 6))

    ys, xs = np.nonzero(pixels)
    assert len(result.parts) == 3
    for points in map(outline, result.parts):
        assert is_simple(points)
        assert shapely.contains_xy(shapely.Polygon(points).buffer(0.5), xs + 0.5, ys + 0.5).all()


def test_a_coco_segmentation_in_pieces_becomes_one_polygon(read, tmp_path):
    pieces = [[0, 0, 10, 0, 0, 10], [30, 20, 30, 30, 20, 30]]

    result = read(write(tmp_path / "a.json", coco({"1.png": [{"segmentation": pieces}]})))

    assert result.parts[0]["polygon"] == [[0, 0], [10, 0], [30, 20], [30, 30], [20, 30], [0, 10]]
    assert "several pieces" in result.notes


@pytest.mark.parametrize(
    "mask",
    [{"counts": counts, "size": [300, 400]} for counts in ([5, 10**9], [5, -1], "0P", "é")]
    + [{"counts": [1, 5], "size": [400, 300]}, {"counts": [1, 5]}],
    ids=range(6),
)
def test_a_damaged_mask_is_refused_with_its_entry(read, tmp_path, mask):
    with pytest.raises(InputError, match=r"a.json, annotations\[0\].*(mask|segmentation)"):
        read(write(tmp_path / "a.json", coco({"1.png": [{"segmentation": mask}]})))


def test_a_pair_takes_a_polygons_bounding_box(read, tmp_path):
    typo = element("polygon", 'points="1,2;9,4;6,7"', wrong="teh", correct="the")

    result = read(write(tmp_path / "a.xml", cvat({"1.png": [typo]})))

    assert result.parts == [{"wrong": "teh", "correct": "the", "box": [1, 2, 9, 7]}]
