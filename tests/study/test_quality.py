import pytest

from adjudication.stats.agreement import agreement_of
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeenResultsError
from study import checks, entry_test, practice
from study.models import Practice
from study.plan import change_plan
from tests.evaluation.baselines.support import freeze, released, with_gold, work_through
from tests.study.support import CLEAN, OTHER, TYPO, correction_in, ids, state_of
from tests.support.factories import Api, add_images, answer, answer_twice, member, take
from twinread.errors import InputError
from twinread.intervals import wilson


def next_seat(api, stage="annotate"):
    return api.post("projects/signs/next", stage=stage).json()


def sit_the_test(api, *answers):
    return [
        api.post(f"assignments/{seat['id']}/submit", answer=given).json()["feedback"]
        for given in answers
        for seat in [next_seat(api, "entry")["assignment"]]
    ]


@pytest.mark.django_db(transaction=True)
def test_the_entry_test_gives_feedback_and_admits_those_who_pass(project):
    practice.add(project, ids(with_gold(project, TYPO, CLEAN)), Practice.Use.ENTRY)
    change_plan(project, pass_mark=100)
    add_images(project, 2)
    good, poor = (member(project, name).user for name in ("good", "poor"))
    assert next_seat(Api(good))["code"] == "entry_test"
    assert take(member(project, "a1"))

    told = sit_the_test(Api(poor), OTHER, CLEAN)
    sit_the_test(Api(good), TYPO, CLEAN)

    assert [one["right"] for one in told] == [False, True]
    assert told[0]["known"]["pairs"][0]["correct"] == "the"
    assert next_seat(Api(good))["assignment"]
    assert next_seat(Api(poor))["code"] == "entry_test"
    assert agreement_of(project)["items"] == 2
    entry_test.admit(project, poor.pk)
    assert next_seat(Api(poor))["assignment"]


@pytest.mark.django_db(transaction=True)
def test_an_answer_cannot_be_corrected_from_its_feedback(project):
    practice.add(project, ids(with_gold(project, TYPO)), Practice.Use.ENTRY)
    change_plan(project, pass_mark=50)

    with pytest.raises(SeenResultsError):
        submit(answer(member(project, "new"), OTHER, "entry"), TYPO)

    assert not member(project, "new").admitted


def test_a_pass_mark_needs_a_test(project):
    with pytest.raises(InputError, match="some images"):
        change_plan(project, pass_mark=80)


def test_unseen_practice_looks_like_work_and_counts_for_the_person_alone(
    project, lead, monkeypatch
):
    known, real = add_images(project, 2)
    practice.add(project, [known.pk], Practice.Use.HIDDEN)
    answer(lead, TYPO, "known")
    monkeypatch.setattr(practice.HiddenPractice, "is_due", lambda *_: True)
    api, seats, replies = Api(member(project, "new").user), [], []

    while seat := next_seat(api)["assignment"]:
        seats.append(seat)
        replies.append(api.post(f"assignments/{seat['id']}/submit", answer=OTHER).json())

    assert [seat["item"]["id"] for seat in seats] == [known.key, real.key]
    assert [(seat["stage"], seat.keys()) for seat in seats] == [("annotate", seats[1].keys())] * 2
    assert replies == [{"saved": True}] * 2
    assert len(api.get("projects/signs/recent", stage="annotate").json()["assignments"]) == 2
    assert api.post("projects/signs/next", stage="practice").status_code == 400
    assert entry_test.records_of(project)[0].hidden == (0, 1)
    assert (state_of(known), state_of(real)) == ("practice", "started")


def test_nobody_practises_on_an_image_that_they_answered(project, monkeypatch):
    practice.add(project, ids(with_gold(project, TYPO)), Practice.Use.HIDDEN)
    monkeypatch.setattr(practice.HiddenPractice, "is_due", lambda *_: True)
    [real] = add_images(project, 1)

    assert take(member(project, "a1")).item == real


def test_spot_checks_estimate_the_error_rate_of_agreed_gold(project):
    wrong, *_ = with_gold(project, *[TYPO] * 4)
    judge = member(project, "judge", "adjudicator")
    add_images(project, 1)
    answer_twice(project, TYPO, OTHER)
    answer(judge, TYPO, "adjudicate")
    before = agreement_of(project)

    assert checks.draw_spot_checks(project, 10) == 4
    assert take(member(project, "a1", "adjudicator"), "check") is None
    work_through(judge, "check", lambda item: OTHER if item == wrong else TYPO)

    rate = freeze(project).facts["spot_check"]["error_rate"]
    assert (rate["value"], rate["low"], rate["high"]) == (0.25, *wilson(1, 4))
    assert (correction_in(wrong), agreement_of(project)) == (["ten"], before)
    with pytest.raises(InputError, match="No agreed or imported image"):
        checks.draw_spot_checks(project, 1)


def test_gold_that_is_sent_back_stays_out_of_releases_until_it_is_decided(project):
    doubted, _ = with_gold(project, TYPO, TYPO)
    checks.send_back(project, [doubted.pk], "Is it “ten”?")
    judge = member(project, "judge", "adjudicator")
    assert doubted.key not in released(freeze(project))
    assert next_seat(Api(judge.user), "check")["assignment"]["sent_back"] == {
        "note": "Is it “ten”?"
    }

    answer(judge, OTHER, "check")

    assert released(freeze(project, "2"))[doubted.key]["decided_by"] == "adjudication"
    assert checks.spot_check_of(project)["checked"] == 0
