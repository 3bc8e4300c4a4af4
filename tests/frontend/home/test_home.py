from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Project
from annotation.queue.availability import EmptyReason
from study import practice
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    signed_in,
    take,
)


def add_projects(prefix):
    """Add four projects in which "me" has different work, and return their access."""
    busy, held, foreign, empty = (make_project(slug=f"{prefix}{n}") for n in range(4))
    add_images(busy, 3)
    answer(member(busy, "me"), pairs())
    take(member(busy, "me"))
    add_images(held, 1)
    for name in ("a1", "a2"):
        take(member(held, name))
    add_images(foreign, 1, "zh")
    for project in (held, foreign, empty):
        access = member(project, "me", languages=["en"])
    return access


def test_each_project_has_its_own_work_in_a_fixed_number_of_queries():
    def load(prefix):
        client = signed_in(add_projects(prefix).user)
        with CaptureQueriesContext(connection) as queries:
            cards = client.get("/").context["projects"]
        return len(queries), [(w.waiting, w.empty_reason) for _, work, *_ in cards for w in work]

    (few, work), (more, twice) = load("a"), load("b")

    reasons = EmptyReason.HELD, EmptyReason.LANGUAGE, EmptyReason.NO_IMAGES
    assert work == [(2, ""), *((0, reason.label) for reason in reasons)]
    assert (more, twice) == (few, work * 2)


def add_entry_test(slug, *answers, images=1):
    """Add a project in which "me" has given these answers to an entry test with a mark of 100."""
    project = make_project(images=images + 1, slug=slug)
    practice.add(project, [answer_twice(project, pairs()).pk for _ in range(images)], "entry")
    Project.objects.filter(pk=project.pk).update(pass_mark=100)
    access = member(project, "me")
    for body in answers:
        answer(access, body, "entry")
    return access


def test_entry_tests_caps_and_codes_add_no_queries_for_each_project():
    def load(prefix):
        add_entry_test(f"{prefix}-begun", pairs(), images=2)
        user = add_entry_test(f"{prefix}-failed", pairs(("teh", "the"))).user
        for images, cap in ((1, 5), (2, 1), (2, 5)):
            project = make_project(images=images, slug=f"{prefix}-paid-{images}-{cap}")
            answer(member(project, "me"), pairs())
            project.memberships.update(max_tasks=cap, completion_code="C0DE")
        client = signed_in(user)
        with CaptureQueriesContext(connection) as queries:
            cards = client.get("/").context["projects"]
        return len(queries), [
            ([(w.stage.name, w.waiting) for w in c.work], c.entry_test[:20], bool(c.completion))
            for c in cards
        ]

    (few, shown), (more, twice) = load("a"), load("b")

    assert shown == [
        ([("entry", 1)], "Finish the entry tes", False),
        ([], "You have not reached", False),
        ([("annotate", 0)], "", True),
        ([("annotate", 0)], "", True),
        ([("annotate", 1)], "", False),
    ]
    assert (more, twice) == (few, shown * 2)


def test_somebody_who_has_reached_the_mark_is_offered_work_at_once():
    user = add_entry_test("signs", pairs()).user  # No commit runs here, so nothing has admitted.
    [card] = signed_in(user).get("/").context["projects"]
    assert (card.main_work.stage.name, card.entry_test) == ("annotate", "")
    assert user.memberships.get().admitted


def test_a_card_shows_only_pictures_that_the_person_may_see():
    project = make_project(images=3)
    answer(member(project, "a1"), pairs())
    answer(member(project, "a2"), pairs(("teh", "the")))
    answer(member(project, "a1"), pairs())

    def card(*person):
        [shown] = signed_in(member(project, *person).user).get("/").context["projects"]
        return shown.cover and shown.cover.name, shown.annotated, shown.images

    assert card("lead", "lead") == ("1.png", 1, 3)
    assert card("a1") == ("2.png", 1, 3)
    assert card("new") == card("reader", "researcher") == (None, 1, 3)


def test_a_researcher_is_not_offered_a_stage_without_work():
    page = signed_in(member(make_project(), "me", "researcher", "annotator").user).get("/").text
    assert "/projects/signs/annotate" not in page
    assert 'class="button primary" href="/projects/signs/leaderboard"' in page
