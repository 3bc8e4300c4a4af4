"""A tab that was left open overwrites nothing, and never works as somebody else."""

import pytest
from playwright.sync_api import expect

from annotation.models import Answer, Assignment
from tests.browser.workspace.driving import press, ready, saved, submit, type_pair
from tests.browser.workspace.records import assignments, bodies
from tests.support.factories import make_project, member, pairs

pytestmark = pytest.mark.usefixtures("failed_requests")

TEH, PASSWORD = pairs(("teh", "the")), "quiet-lantern-42"


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    ready(tab)
    return tab


def sign_in(context, access):
    access.user.set_password(PASSWORD)
    access.user.save()
    context.clear_cookies(name="sessionid")
    tab = context.new_page()
    tab.goto("/")
    tab.get_by_label("Name").fill(access.user.username)
    tab.get_by_label("Password").fill(PASSWORD)
    press(tab, "Enter")
    expect(tab.get_by_role("heading", name="Your projects")).to_be_visible()
    tab.close()


@pytest.mark.parametrize(
    ("act", "own"),
    [(lambda page: type_pair(page, "a", ""), "a"), (lambda page: press(page, "n"), "")],
    ids=["draft", "answer"],
)
def test_an_old_tab_shows_the_newer_draft_and_keeps_its_own_under_undo(work, act, own):
    old = work(make_project(images=2))
    new = second_tab(old)
    type_pair(new, "teh", "the")
    saved(new)

    act(old)

    expect(old.locator(".message")).to_contain_text("Another tab has saved newer work")
    expect(old.get_by_label("As written").first).to_have_value("teh")
    saved(old)
    assert (assignments()[0].draft, bodies()) == (TEH, [])
    press(old, "Control+z")
    expect(old.get_by_label("As written").first).to_have_value(own)
    press(old, "Control+Shift+z")
    submit(old)
    assert bodies() == [TEH]


def test_an_old_tab_does_not_replace_an_answer(work):
    old = work(make_project(images=1))
    new = second_tab(old)
    type_pair(new, "teh", "the")
    submit(new)

    press(old, "n")

    expect(old.locator(".refusal")).to_contain_text("already answered")
    assert Answer.objects.get(outcome="counted").body == TEH


@pytest.mark.chromium(needs="a request's body")
def test_a_draft_whose_reply_was_lost_is_not_mistaken_for_another_tabs(work):
    page = work(make_project(images=1))
    page.route("**/draft", lambda route: (route.fetch(), route.abort()), times=1)
    type_pair(page, "teh", "th")
    expect(page.locator("#offline")).to_be_visible()

    press(page, "e")

    saved(page)
    assert assignments().get().draft == TEH
    expect(page.locator(".message")).to_have_count(0)


def test_a_tab_stops_when_somebody_else_signs_in_and_keeps_its_unsent_work(work):
    project = make_project(images=2)
    page = work(project)
    page.route("**/submit", lambda route: route.abort())
    type_pair(page, "teh", "the")
    press(page, "Enter")
    expect(page.locator("#offline")).to_be_visible()

    sign_in(page.context, member(project, "next"))
    page.unroute("**/submit")
    press(page, "n")

    expect(page.locator("#other-user")).to_contain_text("This tab belongs to me.")
    expect(page.locator("#work")).to_be_hidden()
    assert not Answer.objects.exists()
    assert not Assignment.objects.filter(holder__username="next").exists()
    sign_in(page.context, member(project, "me"))
    press(page, "Escape")
    expect(page.locator("#work")).to_be_visible()
    saved(page)
    assert bodies() == [TEH]
