import pytest

from adjudication.stats.agreement import agreement_of
from annotation.images.flags import exclude, flag, restore
from annotation.models import Flag
from annotation.queue.answering import submit
from annotation.queue.conflicts import PausedError, SeatLostError
from study import pilots
from tests.support.factories import Api, answer, answer_twice, make_project, member, pairs, take


@pytest.fixture
def project():
    return make_project(images=1)


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead").user


@pytest.mark.parametrize(("reason", "offered"), [("personal", False), ("unreadable", True)])
def test_only_personal_details_keep_an_image_from_others_meanwhile(project, reason, offered):
    flag(take(member(project, "a1")), reason)

    assert (take(member(project, "a2")) is not None) == offered


def test_a_returned_image_is_offered_again_also_to_whoever_flagged_it(project, lead):
    a1 = member(project, "a1")
    flag(assignment := take(a1), "personal")

    restore(assignment.item, lead)

    assert take(a1).item == assignment.item
    assert Flag.objects.get().outcome == "returned"


def test_excluding_an_image_takes_it_from_whoever_holds_it(project, lead):
    a1 = member(project, "a1")
    assignment = take(a1)

    exclude(assignment.item, lead)

    assert take(a1) is None
    assert not a1.items().exists()
    with pytest.raises(SeatLostError):
        submit(assignment, pairs())


def test_excluding_a_disputed_image_does_not_raise_the_agreement(project, lead):
    exclude(answer_twice(project, pairs(("teh", "the")), pairs()), lead)

    assert agreement_of(project)["disputed"] == 1
    assert take(member(project, "judge", "adjudicator"), "adjudicate") is None


def test_a_flag_does_not_bar_the_other_annotator_who_was_answering(project, lead):
    other = member(project, "a2")
    held, typo = take(other), pairs(("teh", "the"))
    flag(take(member(project, "a1")), "personal")

    with pytest.raises(PausedError):
        submit(held, typo)
    restore(held.item, lead)

    assert take(other).draft == typo
    submit(held, typo)
    assert held.answers.get(seat__isnull=False).body == typo


@pytest.mark.parametrize("stage", ["annotate", "pilot"])
def test_personal_details_leave_recent_and_every_stage_until_returned(project, lead, stage):
    pilots.start(project, [project.items.get().pk])
    a1 = member(project, "a1")
    mine = answer(a1, pairs(), stage)

    def recent():
        return Api(a1.user).get("projects/signs/recent", stage=stage).json()["assignments"]

    flag(take(member(project, "a2")), "personal")
    assert recent() == []
    assert [take(member(project, "a3"), name) for name in ("annotate", "pilot")] == [None, None]
    restore(mine.item, lead)
    assert [one["id"] for one in recent()] == [mine.pk]


def test_an_image_can_be_flagged_after_it_is_answered(project):
    mine = answer(member(project, "a1"), pairs())

    flag(mine, "personal")

    assert take(member(project, "a2")) is None
    assert mine.answers.filter(seat__isnull=False).exists()


def test_excluding_and_returning_leave_one_record_each(project, lead):
    item = project.items.get()

    for action in (exclude, exclude, restore, restore):
        action(item, lead)

    events = item.events.order_by("pk").values_list("kind", "author")
    assert list(events) == [("excluded", lead.pk), ("returned", lead.pk)]
