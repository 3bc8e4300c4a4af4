"""A reviewer's report that the gold is wrong."""

import pytest

from adjudication.releasable import releasable_items
from annotation.images import flags
from annotation.queue.answering import submit
from annotation.queue.unassignable import unassignable_seats
from questions.wordings import write
from study import checks
from tests.questions.support import ACCEPT, WRONG_GOLD, fresh, gold, lines, review
from tests.support.factories import Api, answer, member, take


@pytest.fixture
def question(project, lead):
    [question] = gold(project, "OPEM")
    write(question, "What does the sign say?", lead.user)
    return question


@pytest.fixture
def report(question, reviewers):
    return review(reviewers[0], WRONG_GOLD, note="It says OPEN.")


def test_a_lead_fixes_it_in_a_project_without_an_adjudicator(project, lead, question, report):
    assert not releasable_items(project).exists()
    assert not unassignable_seats(project).exists()
    api = Api(lead.user)
    seat = api.post("projects/signs/next", stage="check").json()["assignment"]
    assert seat["sent_back"] == {"note": "“OPEM” It says OPEN.", "reported": True}

    api.post(f"assignments/{seat['id']}/submit", answer=lines("OPEN"))

    assert releasable_items(project).get().golds.current().get().body == lines("OPEN")
    assert fresh(question).state == "stale"


def test_once_the_gold_is_confirmed_the_question_is_reviewed_again(project, question, report):
    answer(member(project, "judge", "adjudicator"), lines("OPEM"), "check")

    assert releasable_items(project).exists()
    review(member(project, "r1", "reviewer"), ACCEPT)
    assert fresh(question).state == "accepted"


@pytest.mark.parametrize("revised", [False, True])
def test_a_report_that_is_revised_or_dismissed_is_removed(project, lead, report, revised):
    if revised:
        submit(report, ACCEPT)
    else:
        flags.restore(report.item, lead.user)

    assert (take(lead, "check"), releasable_items(project).count()) == (None, 1)


def test_a_lead_is_not_offered_spot_checks(project, lead, question):
    checks.draw_spot_checks(project, 1)

    assert take(lead, "check") is None
    assert unassignable_seats(project).filter(stage="check").exists()
