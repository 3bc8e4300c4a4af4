import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from twinread.agreement import measure_panel
from twinread.kinds import KINDS, Rules

PAIR = {"wrong": "teh", "correct": "the"}


def measured(panels, **options):
    answers = [[{"pairs": [PAIR] * found} for found in panel] for panel in panels]
    return measure_panel(KINDS["corrections"], Rules(None), answers, **options)


@given(st.lists(st.lists(st.integers(0, 1), max_size=5), max_size=8))
def test_alpha_is_krippendorffs_with_any_number_of_answers_to_an_image(panels):
    assume(len({found for panel in panels if panel[1:] for found in panel}) == 2)
    counts = np.array([[panel.count(0), panel.count(1)] for panel in panels])

    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")

    assert measured(panels, intervals=False)["alpha"]["value"] == pytest.approx(expected, abs=1e-9)


def test_an_image_with_one_answer_is_left_out():
    assert measured([[1], []])["alpha"] == {"value": None, "n": 0}
    agreement = measured([[1], [0, 0, 1], [1, 1]])["agreement"]
    assert (agreement["value"], agreement["n"]) == (pytest.approx(0.6), 2)
    assert agreement["low"] < 0.6 < agreement["high"]
