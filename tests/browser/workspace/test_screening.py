import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotation.projects.guidelines import revise_guidelines
from tests.browser.workspace.driving import finished, press, saved
from tests.browser.workspace.records import assignments, short_id
from tests.support.factories import add_images, make_project, member, take


def test_one_key_screens_each_image_across_several_batches(work):
    project = make_project("labels", screens=True)
    add_images(project, 45, size=(40, 30))
    page = work(project, "screen")

    for number in range(1, 46):
        expect(page.locator("#name")).to_have_text(short_id(f"{number}.png"))
        press(page, "3" if number % 3 else "n")
    finished(page)

    verdicts = project.items.order_by("pk").values_list("likely_label", "rejected_for")
    assert list(verdicts) == [("tiny", ""), ("tiny", ""), ("", "no_text")] * 15


@pytest.mark.firefox
def test_verdicts_survive_a_dropped_connection_and_a_reload(work, failed_requests):
    project = make_project(images=3, screens=True)
    page = work(project, "screen")
    page.route("**/submit", lambda route: route.abort())
    press(page, "k", "x")
    expect(page.locator("#offline")).to_be_visible()

    page.goto("about:blank")
    page.unroute("**/submit")
    page.goto("/projects/signs/screen")

    expect(page.locator("#name")).to_have_text(short_id("3.png"))
    saved(page)
    states = project.items.order_by("pk").values_list("state", flat=True)
    assert list(states) == ["new", "rejected", "candidate"]


def test_changing_a_verdict_keeps_the_images_language(work):
    project = make_project(screens=True)
    add_images(project, 3, language="fr")
    page = work(project, "screen")
    menu = page.get_by_label("Language")

    press(page, "k")
    menu.select_option("zh")
    press(page, "k", "ArrowLeft", "ArrowLeft")
    saved(page)
    expect(menu).to_have_value("")
    press(page, "x")
    expect(menu).to_have_value("zh")
    press(page, "k")
    finished(page)
    verdicts = project.items.order_by("pk").values_list("state", "language")
    assert list(verdicts.all()) == [("rejected", "fr"), ("new", "zh"), ("new", "zh")]

    press(page, "ArrowLeft")
    menu.select_option("")
    saved(page)
    assert verdicts.last() == ("new", "fr")


def test_a_late_rejection_counts_and_one_that_is_too_late_is_marked(work, failed_requests):
    project = make_project(images=3, screens=True)
    page = work(project, "screen")
    press(page, "k", "k")
    saved(page)
    take(member(project, "a1"))
    assignments().filter(subject__item__name="2.png").update(revisable_until=timezone.now())

    press(page, "ArrowLeft", "x", "ArrowLeft", "ArrowLeft", "x")

    expect(page.locator("#tiles strong")).to_have_text(["✕ Rejected", "! Not accepted", ""])
    expect(page.locator(".refusal")).to_contain_text(short_id("2.png"))
    with page.expect_response("**/submit"):
        press(page, "k")
    page.get_by_role("button", name="Dismiss").click()
    saved(page)
    states = project.items.order_by("pk").values_list("state", flat=True)
    assert list(states) == ["rejected", "new", "new"]


def test_a_skip_can_be_undone_and_a_double_click_decides_one_image(work):
    project = make_project(images=3, screens=True)
    page = work(project, "screen")
    press(page, "Shift+S")
    saved(page)

    press(page, "Control+z")
    expect(page.locator("#name")).to_have_text(short_id("1.png"))
    page.get_by_role("button", name="Keep K").dblclick()

    saved(page)
    states = project.items.order_by("pk").values_list("state", flat=True)
    assert list(states) == ["new", "candidate", "candidate"]


def test_an_empty_queue_leads_to_the_guidelines(work):
    project = make_project(images=1, screens=True)
    revise_guidelines(project, "Keep only signs.", None)
    page = work(project, "screen")
    press(page, "k")
    finished(page)

    page.get_by_role("link", name="Guidelines").click()

    expect(page.get_by_text("Keep only signs.")).to_be_visible()
