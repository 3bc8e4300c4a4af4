"""People and jobs acting at the same moment, each on a connection of their own."""

from contextlib import suppress
from functools import partial
from random import Random

import pytest
from django.db import transaction

from annotation.images import flags
from annotation.models import Seat
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeatLostError
from annotation.queue.seats import lock_item
from questions.models import Question, Wording
from tests.questions.support import (
    ACCEPT,
    REJECT,
    change_gold,
    draft,
    edit,
    fresh,
    gold,
    good_question,
    lines,
    review,
)
from tests.support.factories import member, take, together

pytestmark = pytest.mark.django_db(transaction=True)
ROUNDS = 6


@pytest.fixture
def drafted(project, model, endpoint):
    endpoint.script(good_question)
    questions = [gold(project, "OPEN")[0] for _ in range(ROUNDS)]
    draft(project, model)
    return sorted(map(fresh, questions), key=lambda question: question.wording_id)


def send(assignment, body):
    with suppress(SeatLostError):
        submit(assignment, body)


def test_two_simultaneous_acceptances_accept_the_question(drafted, reviewers):
    for question in drafted:
        together(*(partial(submit, take(r, "review"), ACCEPT) for r in reviewers[:2]))

        assert fresh(question).state == "accepted"


def test_only_one_of_two_simultaneous_edits_counts(drafted, reviewers):
    for question in drafted:
        seats = [take(reviewer, "review") for reviewer in reviewers[:2]]
        together(*(partial(send, seat, edit(f"What is on door {seat.pk}?")) for seat in seats))

        assert question.wordings.count() == 2
        review(reviewers[2], ACCEPT)
        assert fresh(question).state == "accepted"


def test_an_edit_does_not_outlive_a_change_of_gold(drafted, reviewers):
    @transaction.atomic
    def change(item):
        lock_item(item.pk)
        change_gold(item, lines("SHUT"))

    for question in drafted:
        assignment = take(reviewers[0], "review")
        together(partial(send, assignment, edit()), partial(change, question.item))

        assert fresh(question).state == "stale"
    assert not Seat.objects.filter(on_offer=True).exists()


def test_an_edit_does_not_escape_an_exclusion(drafted, reviewers, lead):
    for question in drafted:
        assignment = take(reviewers[0], "review")
        together(
            partial(send, assignment, edit()), partial(flags.exclude, question.item, lead.user)
        )

    assert not Seat.objects.filter(on_offer=True).exists()


def test_with_many_reviewers_every_accepted_wording_has_two_different_people(project, drafted):
    def work(access):
        random = Random(access.user.username)
        while assignment := take(access, "review"):
            for _ in range(random.choice([1, 1, 2])):
                changed = edit(f"What is on door {random.random()}?")
                send(assignment, random.choices([ACCEPT, changed, REJECT], [6, 3, 1])[0])

    crowd = [member(project, f"r{number}", "reviewer") for number in range(5)]
    together(*(partial(work, access) for access in crowd))

    accepted = Question.objects.filter(state="accepted")
    assert accepted.exists()
    for question in accepted:
        seats = Seat.objects.filter(subject=question.wording_id)
        people = {seat.holder for seat in seats if seat.answer and seat.answer.body == ACCEPT}
        assert len(people | {question.wording.author} - {None}) == 2
    offered = Wording.objects.filter(subject__seats__on_offer=True)
    assert {wording.pk for wording in offered} == set(
        Question.objects.filter(state="in_review").values_list("wording", flat=True)
    )
