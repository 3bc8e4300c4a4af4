from playwright.sync_api import expect

from accounts.users import ensure_user
from annotation import jobs
from questions import tasks
from questions.drafting import drafting_jobs
from questions.models import VisionModel
from tests.questions.support import gold, good_question, wording_for
from tests.support.browsing import axe_findings
from tests.support.endpoint import ScriptedEndpoint
from tests.support.factories import make_project


def test_an_admin_adds_a_model_tries_it_and_drafts(visit):
    project = make_project("regions")
    gold(project, "OPEN", "SALE")
    page = visit(ensure_user("root", admin=True), "/models")

    with ScriptedEndpoint("GARDEN", good_question) as endpoint:
        for label, text in [("Name", "vlm"), ("Address", endpoint.url), ("Model id", "org/vlm")]:
            page.get_by_label(label, exact=True).fill(text)
        assert axe_findings(page) == []
        page.get_by_role("button", name="Add").click()
        page.get_by_role("button", name="Check").click()
        expect(page.get_by_text("Waiting for a worker")).to_be_visible()
        tasks.try_model(VisionModel.objects.get().pk)
        expect(page.get_by_text("It sees images")).to_be_visible()

        page.goto("/projects/signs/questions")
        page.get_by_role("button", name="Start drafting").click()
        expect(page.get_by_text("as soon as a worker is free")).to_be_visible()
        jobs.run(drafting_jobs(project).get().pk)

    expect(page.get_by_text("Drafted: 2")).to_be_visible()
    assert axe_findings(page) == []
    page.get_by_role("link", name=wording_for("OPEN")).click()
    expect(page.get_by_text("Drafted by vlm")).to_be_visible()
    assert axe_findings(page) == []
