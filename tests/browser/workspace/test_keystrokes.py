"""The minimum number of keys for each kind of answer."""

import pytest

from adjudication.models import Gold
from tests.browser.workspace.driving import draw_box, press, submitting
from tests.browser.workspace.records import bodies, shown
from tests.support.factories import answer_twice, make_project, pairs, region


def test_a_clean_image_takes_one_key(work):
    page = work(make_project("corrections", 2))

    with submitting(page):
        press(page, "n")

    assert bodies() == [{"pairs": []}]
    assert shown(page) == "2.png"
    assert page.locator("#today").inner_text() == "1 today"


def test_a_single_label_takes_one_key(work):
    page = work(make_project("labels", 1, taxonomy="revico"))

    with submitting(page):
        press(page, "2")

    assert bodies() == [{"labels": ["letter-insertion"]}]


@pytest.mark.firefox
def test_a_pair_takes_its_two_words_and_three_keys(work):
    page = work(make_project("corrections", 1))

    with submitting(page):
        press(page, "Enter", *"tongues", "Tab", *"tongs", "Enter")

    assert bodies() == [pairs(("tongues", "tongs"))]


@pytest.mark.firefox
def test_a_region_takes_a_drag_its_text_a_label_key_and_two_keys(work):
    page = work(make_project("regions", 1, taxonomy="advspot"))

    with submitting(page):
        draw_box(page, (40, 12, 220, 64))
        press(page, *"OPEN", "Enter", "2", "Enter")

    assert bodies() == [{"regions": [region("OPEN", (40, 12, 220, 64), ["mirrored"])]}]


@pytest.mark.firefox
def test_a_dispute_with_one_difference_takes_two_keys(work):
    project = make_project("regions", 1)
    answer_twice(project, {"regions": [region("OPEN")]}, {"regions": [region("OPEM")]})
    page = work(project, "adjudicate")
    shown_as_b = page.locator(".differences button.b .letters").inner_text()

    with submitting(page):
        press(page, "b", "Enter")

    assert Gold.objects.get().body == {"regions": [region(shown_as_b)]}
