from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.queue.availability import EmptyReason
from tests.support.factories import add_images, answer, make_project, member, pairs, signed_in, take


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
