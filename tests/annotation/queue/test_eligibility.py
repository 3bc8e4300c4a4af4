"""The forms of the rules for taking a seat agree: in Python, in SQL, in the search, in the lock."""

from contextlib import suppress
from random import Random

import pytest

from adjudication import rechecks
from annotation.access import members_of
from annotation.blindness import open_answers
from annotation.queue.answering import submit
from annotation.queue.eligibility import can_take_filter, find_takers, has_role
from annotation.queue.leases import skip
from annotation.queue.searching import offered_groups
from annotation.queue.seats import lock_subject
from annotation.queue.unassignable import unassignable_seats
from annotation.stages.base import STAGES
from study.checks import draw_spot_checks
from tests.support.factories import add_images, make_project, member, pairs, take
from twinread.errors import InputError

NAMES = ["annotate", "adjudicate", "recheck", "check"]


def make_busy_project(random):
    project = make_project()
    for language in random.choices(["en", "zh-CN", "und", "fr"], k=14):
        add_images(project, 1, language, size=(8, 8))
    people = [
        member(project, "any", "annotator", "adjudicator"),
        member(project, "en", "annotator", languages=["en"]),
        member(project, "zh", "annotator", "adjudicator", languages=["zh"]),
        lead := member(project, "lead", "annotator", "adjudicator", "lead", languages=["en", "zh"]),
    ]
    member(project, "only a lead", "lead")
    for person in random.choices(people, k=22):
        if (assignment := take(person)) and random.random() < 0.2:
            skip(assignment)
        elif assignment:
            submit(assignment, random.choice([pairs(), pairs(), pairs(("teh", "the"))]))
    items = list(project.items.order_by("pk"))
    for item in random.sample(items, 5):
        open_answers(lead, item)
    rechecks.send(project, items[::2], [])
    with suppress(InputError):
        draw_spot_checks(project, len(items))
    return project


@pytest.mark.parametrize("seed", range(4))
def test_every_form_offers_the_same_seats_to_the_same_members(seed):
    project = make_busy_project(Random(seed))
    members, unassignable, stages_with_seats = members_of(project), set(), 0

    for stage in map(STAGES.get, NAMES):
        offered = project.seats.filter(stage=stage.name, on_offer=True)
        takers = find_takers(members, stage, offered)
        stages_with_seats += bool(takers)
        unassignable |= {seat for seat, users in takers.items() if not users}
        for access in (access for access in members if has_role(access.roles, stage)):
            expected = {seat for seat, users in takers.items() if access.user.pk in users}
            in_sql = offered.filter(can_take_filter(access, stage))
            searched = [seat for group in offered_groups(access, stage) for seat in group.seats()]
            assert {seat.pk for seat in in_sql} == {seat.pk for seat in searched} == expected
            for seat in searched:
                assert lock_subject(seat.subject_id).free_seat_for(access.user.pk, stage.name)

    assert {seat.pk for seat in unassignable_seats(project)} == unassignable
    assert stages_with_seats >= 3
