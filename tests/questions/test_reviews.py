from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.utils import timezone

from annotation.images import flags
from annotation.models import Assignment, Flag, Seat
from annotation.queue.answering import submit
from annotation.queue.conflicts import ChangedError, SeatLostError
from questions.wordings import withdraw, write
from tests.questions.support import ACCEPT, REJECT, WRONG_GOLD, draft, edit, fresh, gold, review
from tests.support import endpoint as scripted
from tests.support.factories import Api, member, region, take
from twinread.errors import InputError

DRAFTED = "What does the red sign say?"


@pytest.fixture
def question(project, model, endpoint):
    """Return a question that a model has drafted, and that waits for both reviews."""
    endpoint.script(scripted.question(DRAFTED))
    [question] = gold(project, "OPEN", "###")
    draft(project, model)
    return fresh(question)


def test_the_api_shows_a_question_and_takes_two_acceptances(question, reviewers):
    for reviewer, state in zip(reviewers, ["in_review", "accepted"], strict=False):
        api = Api(reviewer.user)
        assignment = api.post("projects/signs/next", stage="review").json()["assignment"]
        assert assignment["question"] == {
            "question": DRAFTED,
            "answer": "OPEN",
            "box": [40, 12, 220, 64],
            "polygon": None,
            "labels": [],
            "ignored": [],
            "warnings": [],
            "other_regions": [region("###", (40, 72, 220, 124))],
        }
        for _ in range(2):
            reply = api.post(f"assignments/{assignment['id']}/submit", answer=ACCEPT)
            assert reply.status_code == 200
        assert fresh(question).state == state
        assert api.post("projects/signs/next", stage="review").json()["assignment"] is None
    assert take(reviewers[2], "review") is None


def test_only_reviewers_review(question, lead):
    assert Api(lead.user).post("projects/signs/next", stage="review").status_code == 403


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "verdict"),
        ({"verdict": "maybe"}, "verdict"),
        ({"verdict": "edit"}, "needs the new question"),
        (ACCEPT | {"question": "Something else?"}, "Only an edit"),
        (edit(7), "question"),
        (edit(" ? ", insist=True), "needs some words"),
        (edit("Why? " * 200), "at most 500"),
        (edit("Does the sign say open?"), "holds its own answer"),
        (edit("What is at [40, 12, 220, 64]?"), "coordinates"),
    ],
)
def test_a_bad_review_is_refused_and_keeps_the_seat(question, reviewers, body, cause):
    assignment = take(reviewers[0], "review")

    reply = Api(reviewers[0].user).post(f"assignments/{assignment.pk}/submit", answer=body)

    assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)
    assert take(reviewers[0], "review") == assignment


def test_an_editor_who_insists_passes_the_warnings_on(question, reviewers):
    review(reviewers[0], edit("Does the sign say open?", insist=True))

    shown = Api(reviewers[1].user).post("projects/signs/next", stage="review").json()
    assert shown["assignment"]["question"]["warnings"] == ["The question holds its own answer."]


def test_an_edit_needs_one_more_person_and_voids_earlier_acceptances(question, reviewers):
    first, editor, _ = reviewers
    review(first, ACCEPT)
    review(editor, edit())

    assert (fresh(question).state, take(editor, "review")) == ("in_review", None)
    review(first, ACCEPT)
    assert (fresh(question).state, question.wording.text) == ("accepted", edit()["question"])


def test_an_edit_that_changes_nothing_is_an_acceptance(question, reviewers):
    review(reviewers[0], edit(f" {DRAFTED}\n"))
    review(reviewers[1], ACCEPT)

    assert (fresh(question).state, question.wordings.count()) == ("accepted", 1)


def test_the_database_keeps_an_editor_from_the_other_seat(question, reviewers):
    review(reviewers[0], edit())

    with pytest.raises(IntegrityError):
        Seat.objects.filter(on_offer=True).update(holder=reviewers[0].user, on_offer=False)


@pytest.mark.parametrize("objection", [REJECT, WRONG_GOLD, edit()])
def test_an_objection_ends_the_other_seat_and_keeps_its_answer(question, reviewers, objection):
    other = take(reviewers[1], "review")
    review(reviewers[0], objection)

    with pytest.raises(SeatLostError):
        submit(other, ACCEPT)

    assert other.answers.get().outcome == "late"
    assert fresh(question).state != "accepted"


def test_returning_an_image_does_not_reopen_a_rejected_question(question, reviewers, lead):
    review(reviewers[0], REJECT)

    flags.restore(question.item, lead.user)

    assert (fresh(question).state, take(reviewers[1], "review")) == ("rejected", None)


def test_an_excluded_image_is_not_reviewed_until_it_is_returned(question, reviewers, lead):
    assignment = review(reviewers[0], ACCEPT)
    flags.exclude(question.item, lead.user)
    submit(assignment, edit())

    assert take(reviewers[1], "review") is None
    flags.restore(question.item, lead.user)
    assert take(reviewers[1], "review").subject_id == fresh(question).wording_id


def test_wrong_gold_is_a_flag_until_it_is_revised(question, reviewers):
    assignment = review(reviewers[0], WRONG_GOLD, note="It says OPEM.")

    flag = Flag.objects.get(item=question.item, outcome="open")
    assert (flag.reason, flag.note) == ("gold", "“OPEN” It says OPEM.")
    assert fresh(question).state == "wrong_gold"

    submit(assignment, ACCEPT)
    assert (Flag.objects.count(), fresh(question).state) == (0, "in_review")


@pytest.mark.parametrize("first", [REJECT, edit()])
def test_a_revised_objection_reopens_the_wording(question, reviewers, first):
    assignment = review(reviewers[0], first)
    take(reviewers[1], "review")

    submit(assignment, ACCEPT)
    review(reviewers[1], ACCEPT)

    assert (fresh(question).state, question.wording.text) == ("accepted", DRAFTED)
    assert [answer.body for answer in assignment.answers.order_by("pk")] == [first, ACCEPT]
    assert take(reviewers[2], "review") is None


def test_revising_an_acceptance_makes_the_question_unaccepted(question, reviewers):
    assignment = review(reviewers[0], ACCEPT)
    review(reviewers[1], ACCEPT)

    submit(assignment, REJECT)

    assert fresh(question).state == "rejected"


def test_a_revised_edit_replaces_the_first_even_after_its_review(question, reviewers):
    assignment = review(reviewers[0], edit("What is on the dor?"))
    submit(assignment, edit("What is on the door?"))
    accepted = review(reviewers[1], ACCEPT)

    submit(assignment, edit("What is on the gate?"))

    assert (fresh(question).state, question.wording.text) == ("in_review", "What is on the gate?")
    with pytest.raises(ChangedError):
        submit(accepted, REJECT)
    review(reviewers[1], ACCEPT)
    assert fresh(question).state == "accepted"


def test_a_revision_does_not_undo_another_persons_edit(question, reviewers):
    assignment = review(reviewers[0], ACCEPT)
    review(reviewers[1], edit())

    submit(assignment, REJECT)

    assert (fresh(question).state, question.wording.author) == ("in_review", reviewers[1].user)
    assert assignment.answers.get(seat__isnull=False).body == REJECT


def test_a_review_cannot_be_revised_after_ten_minutes(question, reviewers):
    assignment = review(reviewers[0], REJECT)
    Assignment.objects.update(revisable_until=timezone.now() - timedelta(seconds=1))

    with pytest.raises(SeatLostError):
        submit(assignment, ACCEPT)

    assert fresh(question).state == "rejected"


def test_a_writer_counts_as_one_and_is_not_offered_their_own_question(project, reviewers):
    writer = member(project, "writer", "lead", "reviewer")
    [question] = gold(project, "OPEN")

    write(question, DRAFTED, writer.user)

    assert take(writer, "review") is None
    review(reviewers[0], ACCEPT)
    assert fresh(question).state == "accepted"


def test_a_written_question_is_checked_against_the_others_on_its_image(project, lead):
    first, second = gold(project, "OPEN", "SALE")
    write(first, DRAFTED, lead.user)

    with pytest.raises(InputError, match="repeats another"):
        write(second, DRAFTED.upper(), lead.user)


def test_rewording_an_accepted_question_starts_its_review_again(question, reviewers, lead):
    earlier = [review(reviewer, ACCEPT) for reviewer in reviewers[:2]]

    write(question, DRAFTED, lead.user)
    assert fresh(question).state == "accepted"
    write(question, "What does the door say?", lead.user)
    with pytest.raises(ChangedError):
        submit(earlier[0], REJECT)

    assert fresh(question).state == "in_review"


def test_a_withdrawn_question_leaves_review_and_one_record(question, reviewers, lead):
    assignment = review(reviewers[0], ACCEPT)

    for _ in range(2):
        withdraw(question, by=lead.user)
    with pytest.raises(ChangedError):
        submit(assignment, edit())

    assert (fresh(question).state, take(reviewers[1], "review")) == ("rejected", None)
    event = question.item.events.get()
    assert (event.kind, event.author, event.note) == ("question_withdrawn", lead.user, DRAFTED)
    assert question.wording.withdrawal == event


def test_reviewers_get_their_own_languages(project, lead):
    [question] = gold(project, "营业中", language="zh-CN")
    write(question, "门上写着什么？", lead.user)

    assert take(member(project, "en", "reviewer", languages=["en"]), "review") is None
    assert take(member(project, "zh", "reviewer", languages=["zh"]), "review")
