from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from annotation.models import Answer
from annotation.projects.members import set_terms
from tests.browser.workspace.driving import ready, submit, type_pair
from tests.support.browsing import axe_findings
from tests.support.factories import make_project, member
from tests.support.provider import providers_for, running_provider

COMPLETION_URL = "https://example.org/complete?cc=C1A2B3"


@pytest.fixture
def provider(settings, visits):
    with running_provider() as running:
        settings.SOCIALACCOUNT_PROVIDERS = providers_for(running.url)
        yield running
    visits.errors[:] = [
        e for e in visits.errors if not e.startswith(f"a request to {running.url}/")
    ]


def serve_without_stylesheets(route):
    """Serve the mock's page without its links, which point to another host."""
    if route.request.method != "GET":
        return route.continue_()
    text = route.fetch().text().replace("<link", "<meta")
    return route.fulfill(body=text, content_type="text/html")


def test_a_recruit_signs_on_through_a_shared_link_annotates_and_gets_their_code(visit, provider):
    project = make_project(images=3)
    lead = visit(member(project, "lead", "lead").user, "/projects/signs/setup/members")
    lead.get_by_role("link", name="Make a shared link").click()
    lead.get_by_label("Most people").fill("20")
    lead.get_by_label("Most tasks for each person").fill("1")
    lead.get_by_label("Completion code").fill("C1A2B3")
    lead.get_by_label("Completion URL").fill(COMPLETION_URL)
    lead.get_by_role("button", name="Make the link").click()
    link = urlsplit(lead.locator(".copyable code").inner_text()).path
    provider.set_claims("1234", preferred_username="grace")

    page = visit(None, f"{link}?PROLIFIC_PID=5f3a9c&STUDY_ID=1&SESSION_ID=2")
    page.route(f"{provider.url}/oauth2/authorize*", serve_without_stylesheets)
    page.get_by_role("button", name="Continue with single sign-on").click()
    page.get_by_placeholder("sub").fill("1234")
    page.get_by_role("button", name="Authorize").click()
    page.get_by_role("link", name="Annotate 1").click()
    ready(page)
    expect(page.get_by_text("0 of 1 tasks")).to_be_visible()
    assert "C1A2B3" not in page.content()
    type_pair(page, "teh", "the")
    submit(page)

    expect(page.get_by_text("C1A2B3")).to_be_visible()
    button = page.get_by_role("link", name="Complete the study")
    expect(button).to_have_attribute("href", COMPLETION_URL)
    assert axe_findings(page) == []
    page.goto(link)
    expect(page.get_by_text("C1A2B3")).to_be_visible()
    lead.get_by_role("link", name="Timesheet").click()
    expect(lead.get_by_role("row", name="grace 5f3a9c 1 0:00:")).to_have_count(2)
    assert Answer.objects.get().seconds > 0


def test_screening_records_active_time_and_ends_with_the_code(visit):
    project = make_project(images=3, screens=True)
    user = member(project, "ada").user
    set_terms(project.memberships.get(), max_tasks=1, completion_code="C1A2B3")
    page = visit(user, "/projects/signs/screen")
    expect(page.locator("#tiles li")).to_have_count(1)

    page.wait_for_timeout(200)
    page.keyboard.press("Enter")

    expect(page.get_by_text("C1A2B3")).to_be_visible()
    assert Answer.objects.get().seconds > 0
