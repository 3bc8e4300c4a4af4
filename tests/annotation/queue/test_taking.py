import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from annotation.blindness import open_answers
from annotation.models import Seat
from annotation.queue.availability import EmptyReason, count_available, why_empty
from annotation.queue.leases import skip
from annotation.queue.taking import take_next
from annotation.stages.base import STAGES
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    take,
)

ANNOTATE = STAGES["annotate"]


def test_asking_again_returns_the_seat_already_held():
    a1 = member(make_project(images=3), "a1")

    assert take(a1) == take(a1)


def test_on_request_a_person_also_holds_the_seat_after_it():
    a1 = member(make_project(images=4), "a1")

    first, second = take_next(a1, ANNOTATE, 2)

    assert take_next(a1, ANNOTATE, 2) == [first, second]
    assert answer(a1, pairs()) == first
    assert [a.item.name for a in take_next(a1, ANNOTATE, 2)] == ["2.png", "3.png"]


def test_a_started_image_comes_before_a_fresh_one():
    project = make_project(images=5)
    a1, a2 = member(project, "a1"), member(project, "a2")
    skip(take(a1))
    skip(take(a1))

    started = answer(a1, pairs()).item

    assert take(a2).item == started
    assert started.name == "3.png"


def test_nobody_gets_an_image_twice_and_no_image_gets_a_third_annotator():
    project = make_project(images=1)
    a1, a2, a3 = (member(project, name) for name in ("a1", "a2", "a3"))

    answer(a1, pairs())
    assert take(a1) is None
    take(a2)
    assert take(a3) is None


def test_an_annotator_is_never_offered_their_own_dispute():
    project = make_project(images=1)
    answer_twice(project, pairs(("teh", "the")), pairs())

    assert take(member(project, "a1", "adjudicator"), "adjudicate") is None
    assert take(member(project, "a3", "adjudicator"), "adjudicate") is not None


def test_a_lead_who_opened_the_answers_is_no_longer_offered_the_image():
    project = make_project(images=2)
    lead = member(project, "lead", "lead", "annotator")
    seen = answer(member(project, "a1"), pairs()).item
    assert take(lead).item == seen

    open_answers(lead, seen)

    assert take(lead).item != seen


def test_each_stage_needs_its_role():
    with pytest.raises(PermissionDenied):
        take(member(make_project(images=1), "lead", "lead"))


def test_people_get_their_own_languages_and_images_without_one():
    project = make_project()
    for language in ("en", "zh-CN", "und"):
        add_images(project, 1, language)
    reader = member(project, "a1", languages=["ZH"])

    assert {answer(reader, pairs()).item.language for _ in range(2)} == {"zh-CN", "und"}
    assert take(reader) is None
    assert why_empty([(reader, ANNOTATE)])[0] == EmptyReason.LANGUAGE


def test_an_empty_queue_says_why():
    project = make_project()
    a1, a2, a3 = (member(project, name) for name in ("a1", "a2", "a3"))
    assert why_empty([(a3, ANNOTATE)])[0] == EmptyReason.NO_IMAGES

    add_images(project, 1)
    answer(a1, pairs())
    take(a2)
    assert why_empty([(a3, ANNOTATE)])[0] == EmptyReason.HELD
    assert why_empty([(a1, ANNOTATE)])[0] == EmptyReason.DONE

    answer(a2, pairs())
    assert why_empty([(a3, ANNOTATE)])[0] == EmptyReason.DONE


def test_the_count_of_work_leaves_out_what_a_person_answered_or_skipped():
    a1 = member(make_project(images=6), "a1")
    answer(a1, pairs())
    skip(take(a1))
    take(a1)

    assert count_available([(a1, ANNOTATE)], limit=100)[0] == 4
    assert count_available([(a1, ANNOTATE)], limit=3)[0] == 3


@pytest.mark.parametrize("fault", ["same holder", "same position", "third seat"])
def test_the_database_itself_keeps_people_distinct_and_seats_bounded(fault):
    held = take(member(make_project(images=1), "a1"))
    change = {
        "same holder": {"holder": held.holder, "on_offer": False},
        "same position": {"position": 0},
        "third seat": {"position": 2},
    }[fault]

    with pytest.raises(IntegrityError), transaction.atomic():
        Seat.objects.filter(holder=None).update(**change)


def test_taking_costs_the_same_number_of_queries_however_far_ahead_a_person_is():
    a1 = member(make_project(images=32), "a1")
    costs = []
    for _ in range(30):
        with CaptureQueriesContext(connection) as queries:
            take(a1)
        costs.append(len(queries))
        answer(a1, pairs())

    assert len(set(costs[1:])) == 1


@pytest.mark.parametrize("languages", [[], ["en"]])
def test_every_search_for_a_seat_reads_a_partial_index_in_order(languages):
    project = make_project()
    add_images(project, 300, size=(8, 8))
    a1 = member(project, "a1", languages=languages)
    for _ in range(20):
        answer(a1, pairs())
    with CaptureQueriesContext(connection) as queries:
        take(a1)
    searches = [q["sql"] for q in queries if 'annotation_seat"."on_offer" AND' in q["sql"]]

    assert searches
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # It gathers statistics by itself; SQLite does not.
            cursor.execute("ANALYZE")
        for sql in searches:
            cursor.execute(f"{connection.ops.explain_query_prefix()} {sql}")
            plan = str(cursor.fetchall())
            assert "seat_on_offer" in plan
            assert "Sort" not in plan
            assert "TEMP B-TREE" not in plan


def test_the_count_of_disputes_leaves_out_a_persons_own():
    project = make_project(images=3)
    for names in (("a1", "a2"), ("a2", "a3"), ("a3", "a4")):
        answer_twice(project, pairs(("teh", "the")), pairs(), names)
    judges = [member(project, f"a{number}", "adjudicator") for number in range(1, 6)]

    assert [count_available([(j, STAGES["adjudicate"])], limit=9)[0] for j in judges] == [
        2,
        1,
        1,
        2,
        3,
    ]
