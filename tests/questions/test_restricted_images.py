"""Drafting sends a withheld image to a hosted model only if a lead allows it."""

from annotation import jobs
from annotation.images.rights import allow_restricted_images, set_rights
from annotation.images.visibility import Audience
from questions.drafting import configure, drafting_jobs
from questions.drafts import undrafted
from tests.questions.support import draft, fresh, gold, good_question


def test_a_withheld_image_is_left_out_and_counted(project, model, endpoint):
    endpoint.script(good_question)
    [free], [withheld, _] = gold(project, "OPEN"), gold(project, "SALE", "EXIT")
    set_rights([withheld.item_id], redistributable=False)

    job = draft(project, model)

    assert [fresh(question).state for question in (free, withheld)] == ["in_review", "undrafted"]
    assert (len(endpoint.requests), "withheld: 1." in jobs.report_of(job).summary) == (1, True)
    assert undrafted(project, Audience.LOCAL_MODEL).count() == 2
    allow_restricted_images(project, True)
    draft(project, model)
    assert fresh(withheld).state == "in_review"


def test_automatic_drafting_starts_no_job_for_it(project, model):
    [withheld] = gold(project, "OPEN")
    set_rights([withheld.item_id], redistributable=False)

    configure(project, model, automatic=True, model_checks=False)

    assert not drafting_jobs(project).exists()
