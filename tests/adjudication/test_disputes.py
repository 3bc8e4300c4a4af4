import pytest
from sklearn.metrics import cohen_kappa_score

from adjudication.gold import relabel
from adjudication.models import Dispute
from adjudication.stats.agreement import agreement_of
from tests.support.factories import Api, answer, answer_twice, make_project, member, pairs, region
from twinread.errors import InputError

OPEN, OPEM = region("OPEN"), region("OPEM")
SALE = region("SALE", (10, 200, 90, 240))


def decide(project, body, **options):
    return answer(member(project, "judge", "adjudicator"), body, "adjudicate", **options)


def test_a_decision_becomes_gold_and_does_not_move_the_agreement():
    project = make_project("regions", 1)
    item = answer_twice(project, {"regions": [OPEN]}, {"regions": [OPEM]})
    before = agreement_of(project)

    decide(project, {"regions": [SALE, OPEN]}, note="Both missed one.")

    gold = item.golds.current().get()
    assert (gold.body, gold.decided_by) == ({"regions": [OPEN, SALE]}, "adjudication")
    assert agreement_of(project) == before


@pytest.mark.parametrize(
    ("decision", "sided"),
    [
        ([OPEN, SALE], {"a1": 2, "a2": 0}),
        ([OPEM], {"a1": 0, "a2": 2}),
        ([OPEN], {"a1": 1, "a2": 1}),
        ([region("0PEN"), SALE], {"a1": 1, "a2": 0}),
    ],
)
def test_each_difference_records_whose_side_was_taken(decision, sided):
    project = make_project("regions", 1)
    answer_twice(project, {"regions": [OPEN, SALE]}, {"regions": [OPEM]})

    decide(project, {"regions": decision})

    dispute = Dispute.objects.get()
    assert sided == {
        dispute.comparison.annotator_a.username: dispute.sided_with_a,
        dispute.comparison.annotator_b.username: dispute.sided_with_b,
    }


def test_a_lead_corrects_an_error_type_by_appending_gold():
    project = make_project(images=1)
    item = answer_twice(project, pairs(("teh", "the")))
    lead, by_rule = member(project, "lead", "lead").user, item.golds.get()

    relabel(item, by_rule.pk, 0, "word-confusion", lead)

    assert by_rule.body["pairs"][0]["type_source"] == "rule"
    assert item.golds.current().get().body["pairs"] == [
        {"wrong": "teh", "correct": "the", "type": "word-confusion"}
    ]
    with pytest.raises(InputError, match="changed meanwhile"):
        relabel(item, by_rule.pk, 0, "split-word", lead)


def test_a_projects_kappa_is_scikit_learns():
    first, second = "eeeecccece", "eeccccceee"
    project = make_project(images=len(first))
    body = {"e": pairs(("teh", "the")), "c": pairs()}
    for one, other in zip(first, second, strict=True):
        answer_twice(project, body[one], body[other])

    report = Api(member(project, "lead", "lead").user).get("projects/signs/agreement").json()

    assert (report["items"], report["agreed"], report["disputed"]) == (10, 7, 3)
    assert report["kappa"]["value"] == pytest.approx(cohen_kappa_score([*first], [*second]))
