import pytest

from study import checks
from study.plan import change_plan
from tests.evaluation.baselines.support import freeze, released, with_gold
from tests.study.support import TYPO
from tests.support.factories import answer, make_project, member, pairs, take
from twinread.errors import InputError

TEXT = {"text": "Mind teh gap"}


@pytest.fixture
def item(project):
    [item] = with_gold(project, TYPO)
    change_plan(project, has_oracle=True)
    return item


@pytest.fixture
def reviewers(project):
    return [member(project, name, "reviewer") for name in ("r1", "r2")]


def test_a_release_has_the_text_once_a_second_person_has_checked_it(project, item, reviewers):
    answer(reviewers[0], {"text": "Mind teh gop"}, "transcribe")
    early = freeze(project)
    assert take(reviewers[0], "proofread") is None

    answer(reviewers[1], TEXT, "proofread")

    assert "text" not in released(early)[item.key]["answer"]
    assert early.facts["counts"]["without_oracle_text"] == 1
    assert released(freeze(project, "2"))[item.key]["answer"]["text"] == TEXT["text"]


@pytest.mark.parametrize("text", ["Mind the gap", "Mind Tehran"])
def test_neither_person_can_correct_the_error(item, reviewers, text):
    for reviewer, stage in zip(reviewers, ("transcribe", "proofread"), strict=True):
        with pytest.raises(InputError, match="lacks “teh”"):
            answer(reviewer, {"text": text}, stage)
        answer(reviewer, TEXT, stage)


def test_text_that_the_gold_outgrows_is_typed_again(project, item, reviewers):
    answer(reviewers[0], TEXT, "transcribe")
    answer(reviewers[1], TEXT, "proofread")
    checks.send_back(project, [item.pk])

    answer(member(project, "judge", "adjudicator"), pairs(("teh", "the"), ("gaq", "gap")), "check")

    assert "text" not in released(freeze(project))[item.key]["answer"]
    assert take(reviewers[0], "transcribe").item == item


def test_switching_it_off_and_on_loses_nothing(project, item, reviewers):
    answer(reviewers[0], TEXT, "transcribe")

    change_plan(project, has_oracle=False)
    assert take(reviewers[1], "proofread") is None
    change_plan(project, has_oracle=True)

    assert take(reviewers[1], "proofread").item == item
    assert item.transcripts.get().text == TEXT["text"]


def test_other_kinds_have_none():
    with pytest.raises(InputError, match="Only error-correction"):
        change_plan(make_project("labels"), has_oracle=True)
