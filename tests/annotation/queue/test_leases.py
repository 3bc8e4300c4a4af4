from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Answer
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeatLostError
from annotation.queue.leases import held, lapse_idle, renew, skip
from tests.support.factories import answer, make_project, member, pairs, take

DRAFT = {"pairs": [{"wrong": "te", "correct": ""}]}


def leave_idle(assignment):
    held().filter(pk=assignment.pk).update(expires_at=timezone.now() - timedelta(seconds=1))


@pytest.fixture
def project():
    return make_project(images=1)


@pytest.fixture
def idle(project):
    """The last seat of the only image, held by a2, whose lease has run out."""
    answer(member(project, "a1"), pairs())
    leave_idle(assignment := take(member(project, "a2")))
    return assignment


def test_activity_renews_a_lease(project, idle):
    renew(idle, DRAFT)

    assert lapse_idle() == 0
    assert take(member(project, "a3")) is None


def test_an_idle_seat_goes_to_the_next_person_without_waiting_for_a_worker(project, idle):
    assert take(member(project, "a3")).item == idle.item


def test_a_late_answer_counts_while_the_seat_is_still_free(idle):
    lapse_idle()

    submit(idle, pairs())

    idle.item.refresh_from_db()
    assert idle.item.state == "gold"


def test_a_late_answer_to_a_seat_that_is_gone_is_kept_uncounted(project, idle):
    successor = take(member(project, "a3"))

    for _ in range(2):
        with pytest.raises(SeatLostError):
            submit(idle, pairs(("teh", "the")))

    assert list(idle.answers.values_list("outcome", flat=True)) == [Answer.Outcome.LATE]
    skip(successor)
    assert take(member(project, "a2")) is None


def test_a_draft_is_kept_when_the_seat_is_gone_and_comes_back_with_it(project, idle):
    successor = take(member(project, "a3"))
    with pytest.raises(SeatLostError):
        renew(idle, DRAFT)

    skip(successor)

    assert take(member(project, "a2")).draft == DRAFT


def test_a_skipped_image_goes_to_others_and_never_comes_back(project):
    a1 = member(project, "a1")
    assignment = take(a1)

    skip(assignment)
    skip(assignment)

    assert take(a1) is None
    assert take(member(project, "a2")).item == take(member(project, "a3")).item
    with pytest.raises(SeatLostError):
        submit(assignment, pairs())


def test_an_answer_cannot_be_taken_back_by_skipping(project):
    with pytest.raises(SeatLostError):
        skip(answer(member(project, "a1"), pairs()))
