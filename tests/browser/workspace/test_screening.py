from playwright.sync_api import expect

from tests.browser.workspace.driving import finished, press, saved
from tests.browser.workspace.records import short_id
from tests.support.factories import add_images, make_project


def test_one_key_an_image_through_more_than_is_held_at_once(work):
    project = make_project("labels", screens=True)
    add_images(project, 45, size=(40, 30))
    page = work(project, "screen")

    for number in range(1, 46):
        expect(page.locator("#name")).to_have_text(short_id(f"{number}.png"))
        press(page, "3" if number % 3 else "n")
    finished(page)

    verdicts = project.items.order_by("pk").values_list("likely_label", "rejected_for")
    assert list(verdicts) == [("tiny", ""), ("tiny", ""), ("", "no_text")] * 15


def test_verdicts_outlive_a_dropped_connection_and_a_reload(work, failed_requests):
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
