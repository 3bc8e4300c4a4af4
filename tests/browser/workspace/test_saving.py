"""Saving drafts and answers: nothing typed is lost, and the page shows whether it is saved."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from accounts.users import ensure_user
from annotation.queue.leases import lapse
from tests.browser.workspace.driving import finished, press, ready, saved, submit, type_pair
from tests.browser.workspace.records import answers, assignments, bodies, short_id, shown
from tests.support.factories import answer, make_project, member, pairs

pytestmark = pytest.mark.usefixtures("failed_requests")

TEH = pairs(("teh", "the"))


def with_one_ahead(work, project):
    """Return the page once it has also fetched the second image."""
    page = work(project)
    page.wait_for_function(
        "() => performance.getEntries().filter(({name}) => name.endsWith('/image')).length > 1"
    )
    return page


def test_a_draft_reaches_the_server_and_another_browser(work):
    project = make_project(images=1)
    page = work(project)
    type_pair(page, "teh", "th")
    saved(page)

    expect(work(project).get_by_label("Should be").first).to_have_value("th")


def test_later_drafts_wait_in_the_browser_and_are_sent_together(work):
    page = work(make_project(images=1))
    page.clock.install()
    type_pair(page, "teh", "t")
    expect(page.locator("#saved")).to_have_text("Saved")
    version = assignments().get().draft_version

    for letter in "he":
        page.keyboard.type(letter)
        page.clock.run_for(2000)
    expect(page.locator("#saved")).to_have_text("Kept in this browser")
    assert assignments().get().draft_version == version

    page.clock.run_for(15_000)
    expect(page.locator("#saved")).to_have_text("Saved")
    stored = assignments().get()
    assert (stored.draft, stored.draft_version) == (pairs(("teh", "the")), version + 1)


def test_a_draft_that_the_server_never_got_survives_a_closed_tab(work):
    page = work(make_project(images=1))
    page.context.set_offline(True)
    type_pair(page, "teh", "th")
    expect(page.locator("#saved")).to_have_text("Kept in this browser")
    page.close()
    assert assignments().get().draft is None

    page.context.set_offline(False)
    again = page.context.new_page()
    again.goto(page.url)

    expect(again.get_by_label("Should be").first).to_have_value("th")
    saved(again)
    assert assignments().get().draft == pairs(("teh", "th"))


def test_answers_given_offline_are_sent_once_the_connection_is_back(work):
    page = with_one_ahead(work, make_project(images=3))
    page.context.set_offline(True)

    type_pair(page, "teh", "the")
    press(page, "Enter")
    assert shown(page) == "2.png"
    press(page, "n")
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    page.context.set_offline(False)

    assert shown(page) == "3.png"
    saved(page)
    assert bodies() == [TEH, {"pairs": []}]
    expect(page.get_by_text("The server cannot be reached.")).to_be_hidden()


@pytest.mark.chromium(needs="a request's body")
def test_an_answer_whose_reply_was_lost_counts_once(work):
    page = work(make_project(images=1))
    page.route("**/submit", lambda route: (route.fetch(), route.abort()), times=1)

    type_pair(page, "teh", "the")
    press(page, "Enter")
    expect(page.locator("#offline")).to_be_visible()
    page.reload()

    finished(page)
    assert bodies() == [TEH]


def test_an_expired_login_loses_nothing(work):
    page = with_one_ahead(work, make_project(images=2))
    me = ensure_user("me")
    me.set_password("quiet-lantern-42")
    me.save()
    Session.objects.all().delete()

    type_pair(page, "teh", "the")
    press(page, "Enter")
    type_pair(page, "adn", "an")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Name").fill("me")
    page.get_by_label("Password").fill("quiet-lantern-42")
    press(page, "Enter")

    assert shown(page) == "2.png"
    expect(page.get_by_label("Should be").first).to_have_value("an")
    assert bodies() == [TEH]


def test_a_refused_answer_is_reported_and_can_be_fixed(work):
    project = make_project(images=2)
    page = work(project)
    type_pair(page, "teh", "the")
    saved(page)
    assignments().update(draft={"pairs": [{"wrong": "teh", "correct": "the", "type": "gone"}]})
    page.reload()
    ready(page)

    press(page, "Enter")
    notice = page.locator(".refusal")
    expect(notice).to_contain_text(f"Your answer for {short_id('1.png')} was not accepted.")
    expect(notice).to_contain_text("“gone” is not a label")
    expect(page.locator("#saved")).to_have_text("Not accepted")
    page.reload()
    expect(notice).to_be_visible()
    assert shown(page) == "1.png"
    press(page, "j", "Delete")
    type_pair(page, "teh", "the")
    submit(page)

    assert bodies() == [TEH]


def test_an_answer_for_a_lost_seat_is_reported_and_can_be_reopened(work):
    project = make_project(images=2)
    page = with_one_ahead(work, project)
    type_pair(page, "teh", "the")
    saved(page)
    lapse(assignments().filter(pk=assignments()[0].pk))
    for name in ("a1", "a2", "a3"):
        answer(member(project, name), pairs())

    press(page, "Enter")
    expect(page.locator(".refusal")).to_contain_text(
        f"Your answer for {short_id('1.png')} was not accepted."
    )
    assert shown(page) == "2.png"
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_label("Should be").first).to_have_value("the")
    page.get_by_role("button", name="Dismiss").click()

    saved(page)
    assert [(kept.body, kept.outcome) for kept in answers()] == [(TEH, "late")]


def test_activity_renews_the_lease_and_only_active_time_is_counted(work):
    page = work(make_project(images=1))
    assignments().update(expires_at=timezone.now() + timedelta(minutes=1))
    press(page, "f")
    page.clock.set_fixed_time(timezone.now() + timedelta(minutes=20))

    with page.expect_response("**/renew"):
        press(page, "f")
    assert assignments().get().expires_at > timezone.now() + timedelta(minutes=20)
    type_pair(page, "teh", "the")
    submit(page)

    assert 30 <= answers()[0].seconds < 120


def test_an_image_that_has_not_loaded_cannot_be_answered_and_is_tried_again(work):
    page = work(make_project(images=1))
    page.route("**/image", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("The image has not loaded.")).to_be_visible()

    press(page, "n")
    page.unroute("**/image")

    assert shown(page) == "1.png"
    assert bodies() == []
