import math

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from twinread import polygons

points = st.lists(st.lists(st.integers(-20, 120), min_size=2, max_size=2), min_size=3, max_size=9)


def test_four_corners_in_the_wrong_order_are_put_in_the_right_one():
    assert polygons.repair([[0, 0], [40, 0], [0, 10], [40, 10]]) == polygons.corners([0, 0, 40, 10])


def test_points_on_one_line_cannot_be_repaired():
    assert polygons.repair([[0, 0], [5, 5], [9, 9]]) is None


@given(points)
def test_a_repaired_and_clipped_polygon_is_simple_and_inside_the_image(points):
    repaired = polygons.repair(points)
    clipped = repaired and polygons.clip(repaired, (100, 100))

    assert repaired is None or polygons.is_simple(repaired)
    assert clipped is None or polygons.is_simple(clipped)
    assert all(0 <= number <= 100 for point in clipped or () for number in point)


def test_simplifying_keeps_the_shape():
    circle = [[500 * math.cos(n / 800), 500 * math.sin(n / 800)] for n in range(5000)]

    reduced = polygons.simplify(circle)

    assert len(reduced) <= polygons.MAX_POINTS
    assert shapely.Polygon(reduced).area == pytest.approx(math.pi * 500**2, rel=0.01)
