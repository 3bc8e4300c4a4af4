from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from adjudication import gold
from adjudication.models import Comparison
from adjudication.stats.agreement import agreement_of
from adjudication.stats.freshness import get_figures
from adjudication.stats.progress import Workload, expected_finish, workloads
from annotation.images.flags import exclude, restore
from annotation.models import Answer
from annotation.projects.members import remove_member
from annotation.queue.answering import submit
from tests.support.factories import answer, answer_twice, make_project, member, pairs

TEH, ADN = ("teh", "the"), ("adn", "and")


def overview_of(project):
    return get_figures(project)[0].overview


def loads_of(project):
    _, states, _, found, _ = get_figures(project)[0]
    return workloads(project, states, found.effort, found.report["agreement"])


def test_the_figures_are_those_of_the_api():
    project = make_project(images=3)
    for second in (pairs(TEH), pairs(), pairs(TEH, ADN)):
        answer_twice(project, pairs(TEH), second)
    Comparison.objects.filter(agreed=True).update(compared_at=F("compared_at") - timedelta(9))

    assert overview_of(project).report == agreement_of(project)


def test_an_annotator_has_a_volume_a_median_time_and_a_record_before_the_adjudicator():
    project = make_project(images=4)
    a1, a2 = member(project, "a1"), member(project, "a2")
    for seconds in (4, 6, 900, None):
        latest = answer(a1, pairs(TEH, ADN), seconds=seconds)
    submit(latest, pairs())
    answer(a2, pairs(("cta", "cat")))
    answer(member(project, "judge", "adjudicator"), pairs(TEH), "adjudicate")
    remove_member(project.memberships.get(user=a1.user))

    first, second = overview_of(project).annotators

    assert (first.name, first.volume, first.report["items"]) == ("a1", (4, 6, 4), 1)
    assert second.volume == (1, None, 1)
    assert [(one.upheld["value"], one.upheld["n"]) for one in (first, second)] == [
        (2 / 3, 3),
        (1 / 3, 3),
    ]


def test_work_left_includes_the_disputes_to_expect():
    project = make_project(images=10)
    answer_twice(project, pairs())
    answer_twice(project, pairs(), pairs(TEH))
    answer(member(project, "a1"), pairs())

    assert loads_of(project) == [("annotate", 5, 15, 5), ("adjudicate", 0, 5, 0)]


def test_pace_counts_the_last_week_and_no_import():
    project = make_project(images=12)
    for _ in range(10):
        answer(member(project, "a1"), pairs())
    old, older, imported, *_ = Answer.objects.values_list("pk", flat=True)
    Answer.objects.filter(pk__in=[old, older]).update(created_at=F("created_at") - timedelta(30))
    Answer.objects.filter(pk=imported).update(imported=True)

    assert loads_of(project)[0] == ("annotate", 10, 14, 1)


@pytest.mark.parametrize(
    ("left_and_pace", "days"),
    [([(100, 10), (3, 2)], 10), ([(1, 10), (0, 0)], 1), ([(1, 10), (5, 0)], None), ([(0, 0)], 0)],
)
def test_the_slowest_stage_sets_the_finish(left_and_pace, days):
    today = timezone.localdate()

    finish = expected_finish([Workload("stage", 0, *each) for each in left_and_pace], today)

    assert finish == (None if days is None else today + timedelta(days))


@pytest.mark.parametrize("span", [timedelta(0), timedelta(hours=5), timedelta(40), timedelta(4000)])
def test_periods_cover_every_comparison_once(settings, span):
    settings.TIME_ZONE = "America/New_York"
    project = make_project(images=5)
    for step in range(5):
        item = answer_twice(project, pairs())
        item.comparisons.update(compared_at=F("compared_at") - span * step / 4)

    periods = overview_of(project).periods

    assert sum(period.report["items"] for period in periods) == 5
    for start, end, report in periods:
        inside = Comparison.objects.filter(compared_at__gte=start, compared_at__lt=end)
        assert inside.count() == report["items"]


def test_figures_are_kept_until_something_changes_them():
    project = make_project(images=2)
    lead = member(project, "lead", "lead").user
    teh, adn = answer_twice(project, pairs(TEH)), answer_twice(project, pairs(ADN))
    assert overview_of(project).made_at == overview_of(project).made_at

    other = next(label for label in project.taxonomy.labels if "transpos" not in label)
    gold.relabel(teh, teh.golds.get().pk, 0, other, lead)
    exclude(adn, lead)
    assert set(overview_of(project).gold_labels) == {(other, "en")}

    restore(adn, lead)
    exclude(teh, lead)
    assert (other, "en") not in overview_of(project).gold_labels
