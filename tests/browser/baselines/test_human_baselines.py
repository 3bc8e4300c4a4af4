"""A human baseline and a second look, from starting one to its result."""

import pytest
from playwright.sync_api import expect

from adjudication.models import Gold, Recheck
from evaluation.models import Run
from tests.browser.workspace import driving
from tests.browser.workspace.driving import finished, press, ready, submitting
from tests.evaluation.baselines.support import accept_questions, freeze, model_run, with_gold
from tests.questions.support import lines
from tests.support.browsing import axe_findings
from tests.support.factories import make_project, member, pairs, region

PAGES = "/projects/signs/leaderboard/1.0.0"
pytestmark = pytest.mark.usefixtures("live_server")


def begin(visit, access, title):
    page = visit(access.user, "/")
    page.get_by_role("link", name=title).click()
    ready(page)
    return page


def draw_sample(visit, project):
    freeze(project)
    page = visit(member(project, "lead", "lead").user, f"{PAGES}/baselines")
    page.get_by_role("button", name="Draw and hand out").click()
    expect(page.get_by_text("No member is eligible")).to_be_visible()
    return page


def test_a_baseline_on_questions(visit):
    project = make_project("regions")
    with_gold(project, *[lines("OPEN")] * 3)
    accept_questions(project)
    lead = draw_sample(visit, project)
    assert axe_findings(lead) == []

    page = begin(visit, member(project, "new"), "Answer questions")
    expect(page.locator("#question")).to_have_text("What is in row 1?")
    driving.draw_box(page, region()["box"])
    page.keyboard.type("open")
    assert axe_findings(page) == []
    with submitting(page):
        press(page, "Enter")
    ready(page)
    press(page, "d")
    page.keyboard.type("OPEN")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("no box")
    with submitting(page):
        press(page, "Enter")
    driving.submit_nothing(page)
    finished(page)

    score = Run.objects.get().score
    assert (score["accuracy"], score["mean_iou"]) == pytest.approx((2 / 3, 1 / 3), abs=0.02)
    lead.reload()
    expect(lead.locator(".value").first).to_have_text("66.7")


def test_a_baseline_on_images_uses_the_kinds_editor(visit):
    project = make_project()
    with_gold(project, pairs(("teh", "the")))
    draw_sample(visit, project)

    page = begin(visit, member(project, "new"), "Human baseline")
    driving.type_pair(page, "teh", "the")
    driving.submit(page)

    assert Run.objects.get().score["token_correction"]["f1"] == 1


def retype(page):
    press(page, "j", "d", "Control+a")
    page.keyboard.type("ten")


GOLD_AND_FIX = {
    "corrections": (pairs(("teh", "the")) | {"text": "teh end"}, pairs(("teh", "ten")), retype),
    "regions": ({"regions": [region(box=(40.5, 12, 220, 64))]}, lines("ten"), retype),
    "labels": (
        {"labels": ["rotated"]},
        {"labels": ["tiny"]},
        lambda page: driving.pick_label(page, "Tiny"),
    ),
}


@pytest.mark.parametrize("kind", GOLD_AND_FIX)
def test_a_second_look_fixes_suspected_gold_and_confirms_a_control(visit, kind):
    project, (gold, given, fix) = make_project(kind), GOLD_AND_FIX[kind]
    suspect, control = with_gold(project, gold, gold)
    release, judge = freeze(project), member(project, "judge", "adjudicator")
    for title in ("m1", "m2"):
        model_run(release, title, {suspect: given})
    lead = visit(member(project, "lead", "lead").user, f"{PAGES}/suspects")
    lead.get_by_role("button", name="Send 1 suspect").click()
    expect(lead.get_by_text("Waiting for a second look")).to_be_visible()

    page = begin(visit, judge, "Second look")
    for _ in range(2):
        is_suspect = suspect.key.startswith(ready(page))
        if is_suspect:
            fix(page)
            assert axe_findings(page) == []
        expect(page.locator("#submit")).to_contain_text("Save the fix" if is_suspect else "Confirm")
        driving.submit(page)

    assert dict(Recheck.objects.values_list("item", "changed")) == {suspect.pk: 1, control.pk: 0}
    fixed = Gold.objects.current().get(item=suspect).body
    assert "ten" in str(fixed) or "tiny" in fixed["labels"]
    assert fixed.get("text") == gold.get("text")
    lead.reload()
    expect(lead.get_by_text("1 of 1 changed")).to_be_visible()
    assert axe_findings(lead) == []
