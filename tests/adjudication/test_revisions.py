"""A revision counts, whatever has been built on the earlier answer."""

import pytest

from adjudication.gold import relabel
from adjudication.models import Comparison, Dispute, Recheck
from annotation.queue.answering import submit
from annotation.queue.conflicts import ChangedError, SeenResultsError
from annotation.queue.leases import held, lapse, renew
from study import bulk, checks, rounds
from study.plan import change_plan
from tests.evaluation.baselines.support import freeze, released
from tests.support.factories import Api, answer, make_project, member, pairs, take

TYPO, OTHER, THIRD = (pairs(("teh", word)) for word in ("the", "ten", "tea"))


@pytest.fixture
def project():
    return make_project(images=1)


@pytest.fixture
def judge(project):
    return member(project, "judge", "adjudicator")


def annotate(project, *bodies, names=("a1", "a2")):
    return [answer(member(project, name), body) for name, body in zip(names, bodies, strict=True)]


def gold(project):
    found = project.items.get().golds.current().first()
    return found and ([pair["correct"] for pair in found.body["pairs"]], found.decided_by)


@pytest.mark.parametrize("lapsed", [False, True])
def test_an_adjudicator_who_has_it_open_is_told_and_gets_the_fresh_one(project, judge, lapsed):
    _, second = annotate(project, TYPO, OTHER)
    api, old = Api(judge.user), take(judge, "adjudicate")
    if lapsed:
        lapse(held())

    submit(second, THIRD)

    fresh = api.post("projects/signs/next", stage="adjudicate").json()["assignment"]
    assert (THIRD in fresh["answers"], fresh["id"] != old.pk) == (True, True)
    for reply in (
        api.post(f"assignments/{old.pk}/renew"),
        api.put(f"assignments/{old.pk}/draft", answer=OTHER),
        api.post(f"assignments/{old.pk}/submit", answer=OTHER),
    ):
        assert (reply.status_code, reply.json()["code"]) == (409, "changed")
    assert (gold(project), old.answers.get().body) == (None, OTHER)
    api.post(f"assignments/{fresh['id']}/submit", answer=THIRD)
    assert gold(project) == (["tea"], "adjudication")


def test_a_decision_is_reopened_and_cannot_be_revised_back(project, judge):
    _, second = annotate(project, TYPO, OTHER)
    decision = answer(judge, OTHER, "adjudicate")

    submit(second, THIRD)

    assert (gold(project), Dispute.objects.get().decision) == (None, None)
    with pytest.raises(ChangedError):
        submit(decision, OTHER)
    submit(second, TYPO)
    assert (gold(project), take(judge, "adjudicate")) == ((["the"], "agreement"), None)


def test_a_revised_note_is_stored_and_reopens_nothing(project, judge):
    _, second = annotate(project, TYPO, OTHER)
    decision = answer(judge, OTHER, "adjudicate")

    for assignment in (second, second, decision):
        submit(assignment, OTHER, note="Hard to read.")

    dispute = Dispute.objects.get()
    assert [one.note for one in second.answers.order_by("pk")] == ["", "Hard to read."]
    assert second.answers.latest("pk") in (dispute.comparison.answer_a, dispute.comparison.answer_b)
    assert (dispute.decision.note, gold(project)) == ("Hard to read.", (["ten"], "adjudication"))


def test_a_single_choice_can_be_revised_to_nothing():
    project = make_project("labels", images=1)
    label = {"labels": [next(iter(project.taxonomy.labels))]}

    for assignment in annotate(project, label, label):
        submit(assignment, {"labels": []})

    assert project.items.get().golds.current().get().body == {"labels": []}


def test_after_a_release_it_counts_for_the_next(project):
    both = annotate(project, TYPO, TYPO)
    first = freeze(project)

    for assignment in both:
        submit(assignment, OTHER)

    items = [released(release)[both[0].item.key] for release in (first, freeze(project, "2"))]
    assert [item["answer"]["pairs"][0]["correct"] for item in items] == ["the", "ten"]


def test_a_leads_label_stays_on_a_part_that_was_not_revised(project, judge):
    annotate(project, TYPO, OTHER)
    decision = answer(judge, TYPO, "adjudicate")
    shown = decision.item.golds.get()
    label = next(x for x in project.taxonomy.labels if x != shown.body["pairs"][0]["type"])
    relabel(decision.item, shown.pk, 0, label, judge.user)

    submit(decision, pairs(("teh", "the"), ("adn", "and")))

    added, corrected = decision.item.golds.current().get().body["pairs"]
    assert (added["wrong"], corrected["type"]) == ("adn", label)


@pytest.mark.parametrize("decided", [False, True])
def test_a_second_look_waits_for_the_new_gold(project, judge, decided):
    first, second = annotate(project, TYPO, TYPO)
    checks.send_back(project, [first.item.pk])
    look = take(judge, "check")
    if decided:
        submit(look, THIRD)

    submit(first, OTHER)
    assert take(judge, "check") is None
    submit(second, OTHER)

    with pytest.raises(ChangedError):
        submit(look, TYPO)
    assert (gold(project), Recheck.objects.get().changed) == ((["ten"], "agreement"), None)
    answer(judge, TYPO, "check")
    assert gold(project) == (["the"], "adjudication")


def test_a_revised_second_look_reopens_the_one_after_it(project, judge):
    item = annotate(project, TYPO, TYPO)[0].item
    checks.send_back(project, [item.pk])
    look = answer(judge, OTHER, "check")
    checks.send_back(project, [item.pk])
    answer(judge, OTHER, "check")

    submit(look, THIRD)

    assert gold(project) == (["tea"], "adjudication")
    assert take(judge, "check")


def test_an_earlier_round_is_compared_again_but_the_later_one_keeps_the_gold(project, judge):
    first, _ = annotate(project, TYPO, TYPO)
    rounds.start(project, [first.item.pk])
    annotate(project, THIRD, THIRD, names=("a3", "a4"))

    submit(first, OTHER)

    assert not Comparison.objects.get(round=1).agreed
    assert (gold(project), take(judge, "adjudicate")) == ((["tea"], "agreement"), None)


def test_an_answer_in_a_round_that_was_stopped_can_be_revised(project):
    item = annotate(project, TYPO, TYPO)[0].item
    started = rounds.start(project, [item.pk])
    lone = answer(member(project, "a3"), OTHER)
    bulk.stop_round(started)

    submit(lone, THIRD)

    assert lone.answers.get(seat__isnull=False).body == THIRD
    assert gold(project) == (["the"], "agreement")


def test_a_transcriber_is_told_and_keeps_their_draft(project):
    change_plan(project, has_oracle=True)
    both, typist = annotate(project, TYPO, TYPO), member(project, "r1", "reviewer")
    renew(old := take(typist, "transcribe"), {"text": "Mind teh"})

    for assignment in both:
        submit(assignment, OTHER)

    with pytest.raises(ChangedError):
        submit(old, {"text": "Mind teh gap"})
    assert take(typist, "transcribe").draft == {"text": "Mind teh"}


def test_a_revised_transcription_is_proofread_again(project):
    change_plan(project, has_oracle=True)
    item = annotate(project, TYPO, TYPO)[0].item
    typist, reader = (member(project, name, "reviewer") for name in ("r1", "r2"))
    typed = answer(typist, {"text": "Mind teh gop"}, "transcribe")
    answer(reader, {"text": "Mind teh gop"}, "proofread")

    submit(typed, {"text": "Mind teh gap"})

    assert item.transcripts.values_list("text", "checked").get() == ("Mind teh gap", False)
    assert take(reader, "proofread")


def test_an_annotator_who_was_shown_the_gold_cannot_revise(project):
    change_plan(project, has_oracle=True)
    first, _ = annotate(project, TYPO, TYPO)
    take(member(project, "a1", "reviewer"), "transcribe")

    with pytest.raises(SeenResultsError):
        submit(first, OTHER)
