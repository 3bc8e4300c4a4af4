from math import prod

from hypothesis import given
from hypothesis import strategies as st

from twinread.backends import Frame, ModelSettings

sizes = st.tuples(st.integers(200, 9000), st.integers(200, 9000))


def frame(size, convention, **settings):
    return Frame.for_image(size, ModelSettings(model="m", box_convention=convention, **settings))


@given(sizes)
def test_qwens_default_limit_is_never_reached(size):
    sent = frame(size, "xy-pixels-28").size

    assert prod(round(side / 28) for side in sent) <= 1280


@given(sizes)
def test_hosted_services_limits_are_never_reached(size):
    sent = frame(size, "xy-pixels").size

    assert max(sent) <= 1568
    assert min(sent) <= 768
    assert prod(sent) <= 1_003_520


def test_only_pixel_conventions_are_limited_unless_an_area_is_given():
    assert frame((2000, 1500), "xy-1000").size == (2000, 1500)
    assert frame((2000, 1500), "xy-pixels").size == (1024, 768)
    assert frame((2000, 1500), "xy-pixels", max_pixels=4_000_000).size == (2000, 1500)
    assert frame((2000, 1500), "xy-1000", max_pixels=750_000).size == (1000, 750)
    assert frame((640, 480), "xy-pixels-28").size == (640, 480)
