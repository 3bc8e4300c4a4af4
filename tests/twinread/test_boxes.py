from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.boxes import edge_distances, iou, mean_box, require_inside, to_scale
from twinread.errors import InputError

boxes = st.lists(st.integers(0, 8), min_size=4, max_size=4)


@given(boxes, boxes)
def test_iou_is_the_share_of_pixels_in_both(a, b):
    first, second = (set(product(range(x, r), range(y, d))) for x, y, r, d in (a, b))

    assert iou(a, b) == iou(b, a) == len(first & second) / (len(first | second) or 1)


def test_edge_distance_is_the_largest_distance_between_corresponding_edges():
    assert edge_distances([[0, 0, 9, 9]], [[1, 0, 9, 5], [0, 0, 9, 9]]).tolist() == [[4, 0]]


def test_a_mean_box_keeps_whole_numbers_whole():
    assert repr(mean_box([0, 0, 10, 10], [2, 1, 10, 10])) == "[1, 0.5, 10, 10]"


def test_each_axis_has_its_own_scale():
    assert to_scale([40, 12, 220, 60], (800, 600)) == [50, 20, 275, 100]


@pytest.mark.parametrize("box", [[-1, 0, 5, 5], [0, 0, 11, 5], [0, 0, 5, 7]])
def test_a_box_may_touch_the_edge_but_not_cross_it(box):
    require_inside([0, 0, 10, 6], (10, 6))
    with pytest.raises(InputError, match="10 × 6"):
        require_inside(box, (10, 6))
