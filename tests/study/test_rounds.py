import pytest

from adjudication.stats.agreement import agreement_of
from adjudication.stats.overview import compute_overview
from adjudication.stats.trends import later_rounds
from annotation.blindness import open_answers
from annotation.projects.guidelines import revise_guidelines
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeatLostError
from study import bulk, checks, pilots, rounds
from tests.evaluation.baselines.support import freeze, released, with_gold, work_through
from tests.study.support import CLEAN, OTHER, TYPO, correction_in, ids, state_of
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    region,
    take,
)
from twinread.errors import InputError


def test_a_pilot_takes_any_number_of_people_and_leaves_kappa_alone(project):
    first, second = add_images(project, 2)
    pilot = pilots.start(project, ids([first, second]))

    for name in "abcd":
        differs = name == "d"
        reply = {first: TYPO, second: OTHER if differs else CLEAN}
        assert len(work_through(member(project, name), "pilot", reply.get)) == 2

    report, _trials, images = pilots.results_of(pilot)
    assert report["agreement"]["value"] == 0.75
    assert report["alpha"]["value"] == pytest.approx(1 - 7 * 2 / 30)
    assert [image[1:] for image in images] == [(4, 1), (4, 0.5)]
    assert (agreement_of(project)["items"], state_of(first)) == (0, "new")


def test_a_closed_pilot_takes_no_more_answers(project):
    pilot = pilots.start(project, ids(add_images(project, 1)))
    held = take(member(project, "a"), "pilot")

    pilots.close(pilot)

    assert take(member(project, "b"), "pilot") is None
    with pytest.raises(SeatLostError):
        submit(held, TYPO)


def test_a_pilot_previews_each_tolerance():
    project = make_project("regions")
    boxed, cased = add_images(project, 2)
    pilot = pilots.start(project, ids([boxed, cased]))
    for name, right, text in (("a", 100, "OPEN"), ("b", 40, "Open")):
        said = {boxed: region(box=(0, 0, right, 50)), cased: region(text)}
        work_through(member(project, name), "pilot", lambda i, s=said: {"regions": [s[i]]})

    tried = {t[:2]: t.report["agreement"]["value"] for t in pilots.results_of(pilot).trials}

    assert tried["min_iou", 0.5] == tried["text_tolerance", "exact"] == 0
    assert tried["min_iou", 0.3] == tried["text_tolerance", "case"] == 0.5


def test_gold_stands_until_a_fresh_round_is_compared_and_kappa_stays(project):
    [item] = with_gold(project, TYPO)
    before = agreement_of(project)
    rounds.start(project, [item.pk])
    answer(member(project, "a1"), OTHER)
    assert item.key in released(freeze(project))
    assert correction_in(item) == ["the"]

    answer(member(project, "a3"), OTHER)

    assert (correction_in(item), agreement_of(project)) == (["ten"], before)
    assert [(one.round, one.report["items"]) for one in later_rounds(project)] == [(2, 1)]
    assert later_rounds(project) == compute_overview(project).rounds
    assert [one["round"] for one in freeze(project, "2").facts["rounds"]] == [1, 2]


def test_a_fresh_round_is_not_for_those_who_have_seen_answers(project):
    add_images(project, 1)
    item, judge = (
        answer_twice(project, TYPO, OTHER),
        member(project, "j", "adjudicator", "annotator"),
    )
    answer(judge, TYPO, "adjudicate")
    open_answers(lead := member(project, "lead", "lead", "annotator"), item)

    rounds.start(project, [item.pk])

    assert take(judge) is take(lead) is None
    answer_twice(project, TYPO, CLEAN)
    assert state_of(item) == "disputed"
    answer(judge, OTHER, "adjudicate")
    assert correction_in(item) == ["ten"]


def test_a_fresh_result_ends_what_was_open_about_the_old_one(project):
    [agreed], judge = with_gold(project, TYPO), member(project, "judge", "adjudicator")
    add_images(project, 1)
    disputed = answer_twice(project, TYPO, OTHER)
    checks.draw_spot_checks(project, 1)
    held = [take(judge, "adjudicate"), take(judge, "check")]

    rounds.start(project, ids([agreed, disputed]))
    answer_twice(project, CLEAN), answer_twice(project, CLEAN)

    for assignment in held:
        with pytest.raises(SeatLostError):
            submit(assignment, OTHER)
    assert correction_in(agreed) == correction_in(disputed) == []


def test_a_round_can_be_stopped_and_an_image_is_in_one_at_a_time(project):
    [item] = with_gold(project, TYPO)
    started = rounds.start(project, [item.pk])
    answer(member(project, "a1"), OTHER)
    with pytest.raises(InputError, match="unfinished round"):
        rounds.start(project, [item.pk])

    bulk.stop_round(started)

    assert (take(member(project, "a2")), correction_in(item)) == (None, ["the"])
    assert rounds.start(project, [item.pk]).number == 3


def test_versions_of_the_guidelines_are_compared(project, lead):
    add_images(project, 2)
    answer_twice(project, TYPO, OTHER)
    revise_guidelines(project, "Use the likeliest word.", lead.user)
    answer_twice(project, TYPO)
    project.refresh_from_db()

    assert {
        v: report["agreement"] for v, report in compute_overview(project).guidelines.items()
    } == {0: 0, 1: 1}
