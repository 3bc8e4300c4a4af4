import pytest
from django.utils import timezone

from adjudication.models import Comparison, Gold
from annotation.models import Assignment
from annotation.projects.guidelines import revise_guidelines
from annotation.queue.answering import submit
from annotation.queue.conflicts import TooLateError
from tests.support.factories import answer, make_project, member, pairs, take
from twinread.errors import InputError

TYPO = pairs(("teh", "the"))


@pytest.fixture
def project():
    return make_project(images=1)


def outcomes(assignment):
    return list(assignment.answers.order_by("pk").values_list("outcome", flat=True))


def state_of(assignment):
    assignment.item.refresh_from_db()
    return assignment.item.state


def test_sending_an_answer_twice_counts_once(project):
    assignment = answer(member(project, "a1"), TYPO)

    submit(assignment, TYPO)

    assert outcomes(assignment) == ["counted"]


def test_a_bad_answer_leaves_the_seat_held(project):
    a1 = member(project, "a1")
    assignment = take(a1)

    with pytest.raises(InputError, match="correct"):
        submit(assignment, {"pairs": [{"wrong": "teh"}]})

    assert (take(a1), outcomes(assignment)) == (assignment, [])


def test_an_answer_is_stamped_with_the_version_of_the_guidelines(project):
    revise_guidelines(project, "One.")
    revise_guidelines(project, "Two.")

    assert answer(member(project, "a1"), TYPO).answers.get().guideline_version == 2


def test_a_revision_is_appended_and_the_image_is_compared_again(project):
    answer(member(project, "a1"), TYPO)
    second = answer(member(project, "a2"), pairs())
    assert state_of(second) == "disputed"

    submit(second, TYPO)
    assert state_of(second) == "gold"
    assert take(member(project, "judge", "adjudicator"), "adjudicate") is None

    submit(second, pairs())
    assert state_of(second) == "disputed"
    assert outcomes(second) == ["counted"] * 3
    assert not Comparison.objects.get().agreed
    assert not Gold.objects.current().exists()


def test_after_ten_minutes_another_answer_is_refused_but_kept(project):
    assignment = answer(member(project, "a1"), TYPO)
    Assignment.objects.update(revisable_until=timezone.now())

    with pytest.raises(TooLateError):
        submit(assignment, pairs())
    submit(assignment, TYPO)

    assert outcomes(assignment) == ["counted", "late"]
