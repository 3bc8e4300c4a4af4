from playwright.sync_api import expect

from annotation import jobs
from annotation.models import Job
from tests.support.browsing import axe_findings
from tests.support.factories import make_project, member
from tests.support.tools import write


def test_a_lead_previews_a_folder_of_answers_and_imports_it(visit, tmp_path):
    project = make_project("regions", images=1)
    for name in "ana", "ben":
        write(tmp_path / "team" / name / "gt_1.txt", "40,30,240,31,239,90,41,88,OPEN")
    page = visit(member(project, "lena", "lead").user, "/projects/signs/setup/answers")
    assert axe_findings(page) == []

    page.get_by_label("Choose a folder").set_input_files(tmp_path / "team")
    expect(page.locator("output")).to_have_text("Files chosen: 2")
    page.get_by_role("button", name="Preview").click()
    page.wait_for_url("**/answers/*")
    jobs.run(Job.objects.first().pk)
    expect(page.get_by_text("cannot sign in: ana, ben.")).to_be_visible(timeout=60_000)
    assert axe_findings(page) == []

    page.get_by_role("button", name="Import as previewed").click()
    page.wait_for_url("**/answers")
    jobs.run(Job.objects.first().pk)
    expect(page.get_by_text("Answers added: 2.")).to_be_visible(timeout=60_000)
    assert project.items.get().state == "gold"
