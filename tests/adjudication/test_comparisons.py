import pytest

from adjudication.models import Comparison, Dispute, Gold
from adjudication.stats.agreement import agreement_of
from adjudication.stats.drops import drops_of
from tests.support.factories import answer_twice, make_project, member, pairs, region, take


def gold_of(item):
    return Gold.objects.current().filter(item=item).first()


@pytest.mark.parametrize(
    ("kind", "first", "second", "gold"),
    [
        ("corrections", pairs(), pairs(), pairs()),
        ("labels", {"labels": ["Tiny"]}, {"labels": ["tiny"]}, {"labels": ["tiny"]}),
        (
            "regions",
            {"regions": [region(box=(10, 10, 100, 50))]},
            {"regions": [region(box=(12, 10, 101, 50))]},
            {"regions": [region(box=(11, 10, 100.5, 50))]},
        ),
    ],
)
def test_agreeing_answers_become_gold_at_once(kind, first, second, gold):
    project = make_project(kind, images=1)

    item = answer_twice(project, first, second)

    assert (item.state, gold_of(item).body, gold_of(item).decided_by) == ("gold", gold, "agreement")
    assert take(member(project, "judge", "adjudicator"), "adjudicate") is None


def test_differing_answers_open_a_dispute_and_make_no_gold():
    project = make_project(images=1)

    item = answer_twice(project, pairs(("teh", "the")), pairs())

    assert (item.state, gold_of(item)) == ("disputed", None)
    assert take(member(project, "judge", "adjudicator"), "adjudicate").item == item


def test_which_answer_is_a_does_not_follow_the_author_or_the_order():
    project = make_project(images=24)

    for _ in range(24):
        answer_twice(project, pairs(("teh", "the")), pairs())

    assert set(Comparison.objects.values_list("annotator_a__username", flat=True)) == {"a1", "a2"}


def test_dropping_keeps_the_agreed_regions_and_counts_the_rest():
    project = make_project("regions", 2, taxonomy="advspot", on_disagreement="drop")
    shared, lone = region(), region("SALE", (10, 200, 90, 240), ["tiny"])

    partly = answer_twice(project, {"regions": [shared, lone]}, {"regions": [shared]})
    wholly = answer_twice(project, {"regions": [shared]}, {"regions": [region("OPEM")]})

    assert gold_of(partly).body == {"regions": [shared], "ignored": [{"box": lone["box"]}]}
    assert (wholly.state, gold_of(wholly)) == ("dropped", None)
    assert drops_of(project) == (2, {"missed": 1, "text": 1}, {"tiny": 1})
    assert agreement_of(project)["disputed"] == Dispute.objects.count() == 2
    assert take(member(project, "judge", "adjudicator"), "adjudicate") is None
