"""The funnel of a project with many questions, which a job counts."""

from datetime import timedelta

from questions import stored_funnel
from questions.stored_funnel import get_funnel
from tests.questions.support import draft, gold, good_question
from tests.support.factories import signed_in
from tests.support.jobs import run_waiting_jobs

DASHBOARD = "/projects/signs/dashboard"


def test_a_job_counts_and_the_page_reads_one_row(
    project, model, endpoint, lead, monkeypatch, django_assert_num_queries
):
    gold(project, "OPEN", "SALE")
    endpoint.script(good_question)
    draft(project, model)
    small, client = get_funnel(project), signed_in(lead.user)
    monkeypatch.setattr(stored_funnel, "MAX_QUESTIONS_IN_REQUEST", 1)

    assert "The questions are being counted" in client.get(DASHBOARD).text
    assert len(run_waiting_jobs()) == 1
    with django_assert_num_queries(2):
        assert get_funnel(project)._replace(as_of=None) == small
    assert client.get(DASHBOARD).text.count("Figures as of") == 2

    gold(project, "EXIT")
    monkeypatch.setattr(stored_funnel, "MAX_AGE", timedelta(0))
    assert get_funnel(project).counts.total() == 2
    run_waiting_jobs()
    assert get_funnel(project).counts.total() == 3
