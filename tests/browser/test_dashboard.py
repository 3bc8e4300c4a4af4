from datetime import timedelta

import pytest
from django.db.models import F
from playwright.sync_api import expect

from adjudication.stats import freshness
from annotation.images.flags import flag
from study import pilots
from tests.frontend.dashboard.teams import work_on
from tests.support.browsing import axe_findings
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    region,
    take,
)
from tests.support.jobs import run_waiting_jobs


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("language", "theme"), [("en", "light"), ("zh", "dark")])
def test_a_lead_goes_from_a_figure_to_the_boxes_behind_it(visit, language, theme):
    project = work_on(make_project("regions", taxonomy="advspot"))
    project.comparisons.filter(language="zh").update(compared_at=F("compared_at") - timedelta(3))
    flag(take(member(project, "a2")), "unreadable")
    lead = member(project, "lead", "lead").user
    page = visit(
        lead, "/projects/signs/dashboard", language=language, theme=theme, size=(1280, 800)
    )
    assert (axe_findings(page), fits(page)) == ([], True)

    page.locator('a[href$="/by-label"]').click()
    page.wait_for_url("**/by-label")
    assert (axe_findings(page), fits(page)) == ([], True)

    page.go_back()
    page.locator('.chart a[href$="cause=text"]').click()
    page.wait_for_url("**/images?cause=text")
    assert (axe_findings(page), fits(page)) == ([], True)

    page.locator(".thumbnails a").first.click()
    expect(page.locator(".layer.a")).to_be_visible()
    page.locator(".key.a input").uncheck()
    expect(page.locator(".layer.a")).to_be_hidden()
    assert (axe_findings(page), fits(page)) == ([], True)


def test_on_a_phone_it_leads_with_kappa_and_folds_the_other_figures_away(visit):
    project = work_on(make_project("regions", taxonomy="advspot"))
    page = visit(member(project, "lead", "lead").user, "/projects/signs/dashboard", size=(390, 780))

    expect(page.locator(".headline a").first).to_contain_text("κ")
    expect(page.locator(".headline a").first).to_be_in_viewport()
    expect(page.locator("#more-figures").get_by_text("PABAK")).to_be_hidden()
    page.get_by_text("More figures").click()
    expect(page.locator("#more-figures").get_by_text("PABAK")).to_be_visible()
    assert (axe_findings(page), fits(page)) == ([], True)


def test_figures_refresh_automatically_and_an_error_type_is_corrected(visit, monkeypatch):
    monkeypatch.setattr(freshness, "MAX_IMAGES_IN_REQUEST", 0)
    project = make_project(images=1)
    answer_twice(project, pairs(("teh", "the")))
    page = visit(member(project, "lead", "lead").user, "/projects/signs/dashboard")
    expect(page.get_by_text("It starts as soon as a worker is free.")).to_be_visible()
    run_waiting_jobs()

    page.get_by_role("link", name="Letter transposition, English: 1, in 1 image").click()
    page.get_by_role("link", name="1.png").click()
    page.get_by_label("Type of teh → the").select_option(label="Word confusion")
    page.get_by_role("button", name="Change").click()
    expect(page.get_by_text("The type is changed.")).to_be_visible()
    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_text("Newer ones are on their way.")).to_be_visible()
    run_waiting_jobs()

    expect(page.get_by_role("link", name="Word confusion, English: 1, in 1 image")).to_be_visible()


def test_a_pilot_of_regions_previews_tolerances_and_draws_each_answer(visit):
    project = make_project("regions", images=2, taxonomy="advspot")
    pilots.start(project, list(project.items.values_list("pk", flat=True)))
    for name, text in (("a1", "OPEN"), ("a2", "Open"), ("a3", "OPEN")):
        for label in ("tiny", "rotated"):
            answer(member(project, name), {"regions": [region(text, labels=[label])]}, "pilot")
    page = visit(member(project, "lead", "lead").user, "/projects/signs/study/rounds/pilots/1")

    agreement = page.locator("tbody td:nth-child(4)")
    expect(agreement).to_have_text(["33.3%"] * 7 + ["100.0%"] * 2)
    assert (axe_findings(page), fits(page)) == ([], True)

    page.locator(".thumbnails a").first.click()
    expect(page.locator(".layer:visible")).to_have_count(3)


def test_a_double_click_and_the_back_button_start_one_pilot_on_the_images_shown(visit):
    project = make_project(images=3)
    page = visit(member(project, "lead", "lead").user, "/projects/signs/images/selected?state=new")
    expect(page.get_by_role("heading", name="Act on 3 images")).to_be_visible()
    shown = set(project.items.values_list("pk", flat=True))
    add_images(project, 2)
    page.locator("[name=pilot-size]").fill("4")
    start = page.get_by_role("button", name="Start a pilot")

    start.dblclick()
    expect(page.get_by_text("Pilot 1 has started")).to_be_visible()
    page.go_back()
    page.locator("[name=pilot-size]").fill("4")
    start.click()
    expect(page.get_by_text("You have already sent this form")).to_be_visible()

    assert set(project.pilots.get().subjects.values_list("item", flat=True)) == shown
