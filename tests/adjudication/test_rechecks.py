from functools import partial

import pytest

from adjudication import rechecks
from adjudication.gold import relabel
from adjudication.models import Gold, Recheck
from adjudication.stats.agreement import agreement_of
from adjudication.stats.overview import compute_overview
from annotation.blindness import open_answers
from annotation.images import flags
from annotation.queue.answering import submit
from annotation.queue.unassignable import unassignable_seats
from exports.delivery import as_zip
from tests.evaluation.baselines.support import (
    accept_questions,
    freeze,
    released,
    with_gold,
    work_through,
)
from tests.questions.support import lines
from tests.support.factories import (
    Api,
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    take,
    together,
)

TYPO, FIX = pairs(("teh", "the")), pairs(("teh", "ten"))
STAGE = "recheck"


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def judge(project):
    return member(project, "judge", "adjudicator")


@pytest.fixture
def item(project):
    [item] = with_gold(project, TYPO)
    freeze(project)
    rechecks.send(project, [item], [])
    return item


def findings(project):
    return tuple(rechecks.findings(project, reason) for reason in rechecks.MODEL_REASONS)


def gold_of(item):
    return Gold.objects.current().get(item=item)


def test_a_fix_is_in_the_next_release_and_leaves_kappa_and_this_one_alone(project, judge):
    suspect, control = with_gold(project, TYPO, pairs())
    first = freeze(project)

    def untouched():
        overview = compute_overview(project)
        return agreement_of(project), b"".join(as_zip(first)), overview.effort.volumes

    before = untouched()
    rechecks.send(project, [suspect], [control])
    assert findings(project) == ((1, 0, 0), (1, 0, 0))

    work_through(judge, STAGE, lambda item: FIX if item == suspect else pairs())

    after = released(freeze(project, "1.0.1"))
    assert after[suspect.key]["answer"]["pairs"][0]["correct"] == "ten"
    assert after[suspect.key]["decided_by"] == "adjudication"
    assert after[control.key] == released(first)[control.key]
    assert (suspect.golds.count(), control.golds.count()) == (2, 1)
    assert untouched() == before
    assert findings(project) == ((0, 1, 1), (0, 1, 0))


def test_suspects_and_controls_look_alike_and_come_shuffled(project, judge):
    suspects = with_gold(project, *[TYPO] * 12, language="zh")
    others = with_gold(project, *[TYPO] * 4) + with_gold(project, *[TYPO] * 11, language="zh")
    freeze(project)
    api, order = Api(judge.user), []

    assert rechecks.send(project, suspects, others) == (12, 12)

    while seat := api.post("projects/signs/next", stage=STAGE).json()["assignment"]:
        assert seat.keys() - {"id", "stage", "expires_at", "draft", "guideline_version"} == {
            "draft_version",
            "item",
            "gold",
        }
        order.append(Recheck.objects.get(item__key=seat["item"]["id"]))
        api.post(f"assignments/{seat['id']}/submit", answer=seat["gold"])
    controls = [recheck.reason == "control" for recheck in order]
    assert controls not in (sorted(controls), sorted(controls, reverse=True))
    assert [recheck.item.language for recheck in order].count("en") == 1
    assert findings(project) == ((0, 12, 0), (0, 12, 0))


def test_the_earlier_adjudicator_may_decide_again_but_no_annotator_lead_or_researcher(project):
    add_images(project, 1)
    item = answer_twice(project, TYPO, FIX)
    answer(member(project, "judge", "adjudicator"), TYPO, "adjudicate")
    freeze(project)
    rechecks.send(project, [item], [])

    for name, role in (
        ("a1", "annotator"),
        ("a2", "annotator"),
        ("l", "lead"),
        ("r", "researcher"),
    ):
        assert take(member(project, name, "adjudicator", role), STAGE) is None
    assert not unassignable_seats(project).exists()
    assert answer(member(project, "judge"), TYPO, STAGE).item == item


def test_it_is_stranded_where_only_its_annotators_adjudicate(project, item):
    member(project, "a1", "adjudicator")

    assert unassignable_seats(project).get().subject.item == item


def test_a_fix_can_be_revised_and_taken_back(item, judge):
    original, assignment = gold_of(item), answer(judge, pairs(), STAGE)
    submit(assignment, FIX)
    assert gold_of(item).body["pairs"][0]["correct"] == "ten"

    submit(assignment, original.body)

    assert (gold_of(item).body, gold_of(item).decided_by) == (original.body, "agreement")
    assert Recheck.objects.get().changed is False


def test_a_leads_correction_survives_a_confirmation_and_a_later_revision(project, item, judge):
    lead, shown, assignment = member(project, "lead", "lead"), gold_of(item), take(judge, STAGE)
    other, third = [x for x in project.taxonomy.labels if x != shown.body["pairs"][0]["type"]][:2]
    relabel(item, shown.pk, 0, other, lead.user)

    submit(assignment, shown.body)
    assert gold_of(item).body["pairs"][0]["type"] == other
    assert Recheck.objects.get().changed is False

    relabel(item, gold_of(item).pk, 0, third, lead.user)
    submit(assignment, {"pairs": gold_of(item).body["pairs"] + pairs(("adn", "and"))["pairs"]})
    assert [pair["wrong"] for pair in gold_of(item).body["pairs"]] == ["adn", "teh"]
    assert gold_of(item).body["pairs"][1]["type"] == third


def test_excluded_images_are_not_sent(project, item, judge):
    [excluded] = with_gold(project, TYPO)
    freeze(project, "2")
    flags.exclude(excluded, judge.user)
    flags.exclude(item, judge.user)

    assert rechecks.send(project, [excluded], []) == (0, 0)
    assert take(judge, STAGE) is None
    assert findings(project) == ((0, 0, 0), (0, 0, 0))


class TestRegions:
    @pytest.fixture
    def project(self):
        return make_project("regions")

    def sent(self, project, how_many):
        items = with_gold(project, *[lines("OPEN", "SALE")] * how_many)
        accept_questions(project)
        freeze(project)
        rechecks.send(project, items, [])
        return items

    def test_only_the_fixed_regions_question_goes_stale(self, project, judge):
        [item] = self.sent(project, 1)

        answer(judge, lines("OPEN", "SOLD"), STAGE)

        states = item.questions.order_by("number").values_list("state", flat=True)
        assert list(states)[:2] == ["accepted", "stale"]
        asked = released(freeze(project, "2"))[item.key]["questions"]
        assert [question["answer"] for question in asked] == ["OPEN"]

    @pytest.mark.django_db(transaction=True)
    def test_a_fix_and_a_lead_opening_the_image_do_not_deadlock(self, project, judge):
        items, lead = self.sent(project, 6), member(project, "lead")

        while seat := take(judge, STAGE):
            fix = partial(submit, seat, lines("OPEN", "SOLD"))
            together(fix, partial(open_answers, lead, seat.item))

        assert findings(project)[0].changed == len(items)


@pytest.mark.django_db(transaction=True)
def test_two_leads_sending_at_once_send_once(project):
    items = with_gold(project, *[TYPO] * 6)
    freeze(project)

    sent = together(*[partial(rechecks.send, project, items[:2], items[2:])] * 2)

    assert sorted(sent) == [(0, 0), (2, 2)]
