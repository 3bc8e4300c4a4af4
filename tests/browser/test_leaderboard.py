from playwright.sync_api import expect

from tests.frontend.leaderboard.boards import baseline, correcting, signs, typos
from tests.support.browsing import axe_findings
from tests.support.factories import member
from tests.support.jobs import run_waiting_jobs


def findings_in_both_themes(page):
    findings = []
    for theme in "light", "dark":
        page.emulate_media(color_scheme=theme)
        findings += axe_findings(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    return findings


def test_the_leaderboard_links_to_a_comparison_of_two_runs(visit, monkeypatch):
    release = typos(9, 1)
    correcting(release, "small", [0], wrong="I cannot say.")
    correcting(release, "small", range(10), "background")
    baseline(release, [0, 1])
    researcher = member(release.project, "researcher", "researcher").user

    monkeypatch.setattr("exports.release_index.MAX_ITEMS_IN_REQUEST", 0)

    page = visit(researcher, "/projects/signs/leaderboard", size=(1280, 800))
    expect(page.get_by_role("heading", name="Preparing this page")).to_be_visible()
    run_waiting_jobs()

    expect(page.locator("#ranks tbody tr").first).to_contain_text("background")
    page.get_by_text("1 warning about these scores").click()
    assert findings_in_both_themes(page) == []
    page.get_by_role("link", name="Yes, over every other run").click()
    expect(page.get_by_role("heading", name="Preparing this page")).to_be_visible()
    run_waiting_jobs()
    expect(page.get_by_role("link", name="Only B is wrong 9")).to_have_attribute(
        "aria-current", "page"
    )
    page.get_by_label("Language").select_option("zh")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("article")).to_have_count(1)
    expect(page.get_by_role("article")).to_contain_text("I cannot say.")


def test_a_researcher_sees_the_gold_and_the_prediction_on_the_image(visit):
    release, _, _ = signs()
    researcher = member(release.project, "researcher", "researcher").user
    page = visit(researcher, "/projects/signs/leaderboard", size=(1280, 800))

    page.get_by_role("link", name="Spotting", exact=True).click()
    page.locator("#by-label tbody td a").click()

    expect(page.get_by_role("heading", name="Mistakes of spotter")).to_be_visible()
    expect(page.locator(".canvas img")).to_have_js_property("naturalWidth", 400)
    expect(page.locator(".layer:visible")).to_have_count(2)
    expect(page.locator(".gold .close-up")).to_have_attribute("viewBox", "27 -1 206 78")
    assert findings_in_both_themes(page) == []
    page.get_by_role("checkbox", name="Gold").uncheck()
    expect(page.locator(".layer:visible")).to_have_count(1)
