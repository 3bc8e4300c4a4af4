"""Real threads on real connections. `make test` runs these on SQLite and on PostgreSQL."""

from collections import Counter
from contextlib import suppress
from functools import partial
from random import Random
from threading import Event

import pytest
from django.db import transaction

from adjudication.models import Comparison, Dispute, Gold
from annotation.images import flags
from annotation.models import Answer, Assignment, Item, Seat
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeatLostError, StaleDraftError
from annotation.queue.leases import held, lapse, renew, skip
from annotation.queue.searching import Group
from annotation.queue.seats import load_seats, lock_subject
from annotation.queue.taking import take_next
from annotation.stages.base import STAGES
from study.plan import change_plan
from tests.support.factories import (
    Api,
    add_images,
    answer,
    make_project,
    member,
    pairs,
    take,
    together,
)

pytestmark = pytest.mark.django_db(transaction=True)

TYPO = pairs(("teh", "the"))


def team(project, size, *roles):
    return [member(project, f"a{number}", *roles) for number in range(size)]


def assert_consistent():
    """What each seat repeats of other rows is still true, and each image is where it should be."""
    for item in Item.objects.all():
        [locked] = load_seats(list(item.subjects.all()))
        assert not any([locked.update_offer(seat) for seat in locked.seats])  # noqa: C419
        seated = {(s.holder_id, s.stage, bool(s.answer_id)) for s in locked.seats if s.holder_id}
        live = locked.subject.assignments.filter(state__in=["held", "answered"])
        assert seated == {(a.holder_id, a.stage, a.state == "answered") for a in live}
        blind = {seat.answer_id for seat in locked.seats[:2]}
        compared = item.comparisons.values_list("answer_a", "answer_b")
        assert [set(pair) for pair in compared] == ([] if None in blind else [blind])
        assert item.golds.current().exists() == (item.state == "gold")


def test_eight_people_asking_for_one_image_get_two_seats():
    people = team(make_project(images=1), 8)

    taken = together(*(partial(take, person) for person in people))

    assert sum(assignment is not None for assignment in taken) == 2


def test_nobody_is_told_empty_while_a_seat_is_free():
    people = team(make_project(images=4), 8)

    taken = together(*(partial(take, person) for person in people))

    assert None not in taken


def test_a_seat_is_found_although_its_image_is_started_during_the_search(monkeypatch):
    me, rival = team(make_project(images=1), 2)
    lock_first = Group.lock_first

    def overtaken(*arguments, skip_locked):
        if skip_locked:
            return None
        monkeypatch.undo()
        take(rival)
        return lock_first(*arguments, skip_locked=False)

    monkeypatch.setattr(Group, "lock_first", overtaken)

    assert take(me).item == take(rival).item


def test_a_locked_subject_is_waited_for_before_the_queue_says_empty():
    project = make_project(images=1)
    a1, locked, asked = member(project, "a1"), Event(), Event()

    @transaction.atomic
    def hold_the_lock():
        lock_subject(Seat.objects.first().subject_id)
        locked.set()
        asked.wait(0.3)

    def ask():
        locked.wait()
        assignment = take(a1)
        asked.set()
        return assignment

    assert together(hold_the_lock, ask)[1] is not None


def test_one_person_in_six_tabs_holds_one_seat():
    a1 = member(make_project(images=6), "a1")

    assert len(set(together(*[partial(take, a1)] * 6))) == 1
    assert held().count() == 1


def test_two_simultaneous_answers_are_compared_exactly_once():
    people = team(make_project(images=10), 2)

    for _ in range(10):
        together(*(partial(submit, take(person), TYPO) for person in people))

    assert Comparison.objects.count() == Gold.objects.count() == 10


def test_one_answer_sent_six_times_at_once_counts_once():
    pk = take(member(make_project(images=1), "a1")).pk

    together(*[lambda: submit(Assignment.objects.get(pk=pk), TYPO)] * 6)

    assert Answer.objects.count() == 1


def test_an_answer_racing_its_own_lapse_and_a_newcomer_is_never_lost():
    project = make_project(images=8)
    first, slow, newcomer = team(project, 3)

    def answer_late(assignment):
        with suppress(SeatLostError):
            submit(assignment, TYPO)

    for _ in range(4):
        answer(first, TYPO)
        assignment = take(slow)
        together(
            partial(answer_late, assignment),
            partial(lapse, held().filter(pk=assignment.pk)),
            partial(take, newcomer),
        )
        assert assignment.answers.count() == 1
        lapse(held())
        assert_consistent()


def test_a_decision_racing_a_revision_never_outlasts_the_answer_it_was_about():
    project = make_project(images=8)
    a1, a2 = team(project, 2)
    judge = Api(member(project, "judge", "adjudicator").user)

    def decide():
        if seat := judge.post("projects/signs/next", stage="adjudicate").json()["assignment"]:
            judge.post(f"assignments/{seat['id']}/submit", answer=pairs())

    for _ in range(8):
        answer(a1, TYPO)
        second = answer(a2, pairs())
        together(partial(submit, second, TYPO), decide)

    assert list(Gold.objects.current().values_list("decided_by", flat=True)) == ["agreement"] * 8
    assert_consistent()


def test_revisions_flags_and_decisions_on_one_screened_image_do_not_deadlock():
    project = make_project(screens=True)
    change_plan(project, has_oracle=True)
    a1, a2, screener = team(project, 3)
    judge, lead = member(project, "judge", "adjudicator"), member(project, "lead", "lead")

    def attempt(action, *arguments):
        with suppress(SeatLostError):
            action(*arguments)

    for _ in range(6):
        add_images(project, 1)
        verdict = answer(screener, {"keep": True}, "screen")
        first, second = answer(a1, TYPO), answer(a2, pairs())
        decision = take(judge, "adjudicate")
        together(
            partial(attempt, submit, decision, pairs()),
            partial(submit, first, pairs(("adn", "and"))),
            partial(submit, second, pairs(("adn", "and"))),
            partial(submit, verdict, {"keep": False}),
            partial(flags.restore, first.item, lead.user),
        )
        assert first.item.golds.current().get().body["pairs"][0]["wrong"] == "adn"


def test_of_two_tabs_that_save_a_draft_at_once_one_is_told():
    pk = take(member(make_project(images=1), "a1")).pk

    def save(draft):
        with suppress(StaleDraftError):
            return renew(Assignment.objects.get(pk=pk), draft, 0) and draft

    saved = together(partial(save, TYPO), partial(save, pairs()))

    assert list(filter(None, saved)) == [Assignment.objects.get().draft]


def test_a_busy_team_finishes_every_image_with_two_answers_and_a_third_person():
    project = make_project(images=40)
    lead = member(project, "lead", "lead").user
    people = team(project, 8, "annotator", "adjudicator")

    def step(access, stage, random, mishaps):
        assignments = take_next(access, STAGES[stage], random.choice([1, 2]))
        for assignment in assignments[:1]:
            match mishaps.pop() if mishaps else None:
                case "skip":
                    skip(assignment)
                case "flag":
                    flags.flag(assignment, "personal")
                    flags.restore(assignment.item, lead)
                case "lapse":
                    lapse(held().filter(pk=assignment.pk))
                    renew(assignment, TYPO)
                case mishap:
                    for _ in range(2 if mishap == "revise" else 1):
                        submit(assignment, random.choice([TYPO, pairs()]))
        return bool(assignments)

    def work(access, mishaps):
        random = Random(access.user.username)
        random.shuffle(mishaps)
        for stage in ("annotate", "adjudicate", "annotate"):
            while True:
                with suppress(SeatLostError):
                    if not step(access, stage, random, mishaps):
                        break

    mishaps = ["skip", "flag", "lapse", "revise", "revise", None, None, None]
    together(*(partial(work, person, list(mishaps)) for person in people))
    for person in people * 2:
        work(person, [])

    assert_consistent()
    assert Counter(project.items.values_list("state", flat=True)) == {"gold": 40}
    assert Dispute.objects.exists()
    assert not Dispute.objects.filter(decision=None).exists()
