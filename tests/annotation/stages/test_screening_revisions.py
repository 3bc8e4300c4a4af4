import pytest

from annotation.images import flags
from annotation.queue.answering import submit
from annotation.queue.conflicts import PausedError
from annotation.stages import screening
from study import pilots
from tests.support.factories import answer, answer_twice, make_project, member, pairs, take

KEEP, REJECT = {"keep": True}, {"keep": False, "reason": "duplicate"}


@pytest.fixture
def project():
    return make_project(images=1, screens=True)


@pytest.fixture
def screener(project):
    return member(project, "screener")


def standing(project):
    return project.items.values_list("state", "excluded", "rejected_for").get()


def test_a_late_rejection_counts_and_keeping_again_loses_no_answer(project, screener):
    verdict, a2 = answer(screener, KEEP, "screen"), member(project, "a2")
    answer(member(project, "a1"), pairs())
    held = take(a2)

    submit(verdict, REJECT)
    assert (standing(project), take(a2)) == (("rejected", False, "duplicate"), None)
    with pytest.raises(PausedError):
        submit(held, pairs())

    submit(verdict, KEEP)
    assert standing(project) == ("started", False, "")
    answer(a2, pairs())
    assert standing(project) == ("gold", False, "")


def test_rejecting_an_image_that_has_gold_excludes_it(project, screener):
    verdict = answer(screener, KEEP, "screen")
    item = answer_twice(project, pairs())

    submit(verdict, REJECT)
    assert standing(project) == ("gold", True, "duplicate")
    submit(verdict, KEEP)

    assert standing(project) == ("gold", False, "")
    assert [event.kind for event in item.events.order_by("pk")] == ["excluded", "returned"]


def test_keeping_does_not_undo_a_leads_exclusion(project, screener):
    verdict = answer(screener, REJECT, "screen")
    flags.exclude(verdict.item, member(project, "lead", "lead").user)

    submit(verdict, KEEP)

    assert (standing(project), take(screener)) == (("new", True, ""), None)


def test_a_rejected_image_leaves_its_pilot_until_a_lead_keeps_it(project, screener):
    item, lead = project.items.get(), member(project, "lead", "lead").user
    pilots.start(project, [item.pk])

    answer(screener, REJECT | {"reason": "personal"}, "screen")
    assert take(screener, "pilot") is None
    screening.keep([item.pk], by=lead)

    assert take(screener, "pilot")
    assert take(screener)
    assert item.events.filter(kind="kept").get().author == lead


def test_a_changed_verdict_leaves_the_language_unless_it_names_another(project, screener):
    verdict = answer(screener, KEEP | {"language": "de"}, "screen")
    project.items.update(language="fr")  # As a lead corrects it.

    submit(verdict, REJECT | {"language": "de"})
    submit(verdict, KEEP)
    assert project.items.get().language == "fr"

    submit(verdict, KEEP | {"language": "zh"})
    assert take(member(project, "reader", languages=["zh"])).item.language == "zh"
