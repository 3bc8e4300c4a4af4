import pytest

from adjudication.models import Recheck
from evaluation import baselines
from evaluation.models import Run
from evaluation.suspects import send_suspects, suspects_of
from tests.evaluation.baselines.support import (
    accept_questions,
    freeze,
    model_run,
    with_gold,
    work_through,
)
from tests.questions.support import lines
from tests.support.factories import make_project, member, pairs, region

TEH, ADN, CLEAN = ("teh", "the"), ("adn", "and"), pairs()


def found(release, **options):
    return [
        (s.item_id, [([p.text or p.labels[0] for p in o.parts], o.omission) for o in s.objections])
        for s in suspects_of(release, **options)
    ]


def test_shared_additions_come_before_shared_omissions_and_nothing_else_is_suspect():
    project = make_project()
    missed, added, differing, unread, absent, right = with_gold(project, *[pairs(TEH)] * 6)
    release = freeze(project)
    for title, spelling, other in (("m1", ADN, ("a", "b")), ("m2", ("Adn", "And"), ("c", "d"))):
        answers = {missed: CLEAN, added: pairs(TEH, spelling, other), differing: pairs(other)}
        model_run(release, title, answers | {unread: "Sorry.", right: pairs(TEH)})
    model_run(release, "m3", {added: pairs(TEH), absent: pairs(TEH)})

    assert found(release) == [
        (added.key, [(["adn → and"], False)]),
        (missed.key, [(["teh → the"], True)]),
    ]
    assert suspects_of(release)[0].objections[0].models == {"m1", "m2"}
    assert suspects_of(release)[0].backers == {"m3"}
    assert found(release, min_models=3) == []


def test_a_model_counts_once_across_strategies_and_names_and_people_do_not_count():
    project = make_project("labels")
    [item], tiny = with_gold(project, {"labels": ["rotated"]}), {"labels": ["tiny"]}
    release = freeze(project)
    for title, strategy in (("qwen", "a"), ("qwen", "b"), ("served", "a")):
        run = model_run(release, title, {item: tiny}, strategy)
        Run.objects.filter(pk=run.pk).update(model_id="org/qwen")
    model_run(release, "Qwen", {item: tiny})
    baselines.start(release, 1, 1)
    work_through(member(project, "new"), "baseline", lambda _: tiny)
    assert found(release) == []

    model_run(release, "other", {item: tiny})

    assert found(release) == [(item.key, [(["tiny"], False)])]


def test_if_only_the_box_differs_the_models_boxes_must_agree():
    project = make_project("regions")
    moved, scattered, misread = with_gold(project, *[lines("OPEN")] * 3)
    release = freeze(project)
    for title, left in (("m1", 0), ("m2", 200)):
        answers = {
            moved: region("OPEN", (40 + left / 100, 200, 220, 250)),
            scattered: region("OPEN", (left, 200, left + 90, 250)),
            misread: region("OVEN"),
        }
        model_run(release, title, {item: {"regions": [r]} for item, r in answers.items()})

    assert dict(found(release)) == {
        moved.key: [(["OPEN"], False)],
        misread.key: [(["OVEN"], False)],
    }


def test_an_image_is_listed_once_for_its_questions_and_a_blank_is_no_answer():
    project = make_project("regions")
    twice, blank = with_gold(project, lines("OPEN", "SALE"), lines("EXIT"))
    accept_questions(project)
    with_gold(project, lines("UNASKED"))
    release = freeze(project)
    first, second = twice.questions.order_by("number")
    for title, reply in (("m1", '{"text": "OVEN"}'), ("m2", "oven."), ("m3", "OPEN")):
        model_run(
            release, title, {first: reply, second: "SOLE", blank.questions.get(): {"text": ""}}
        )

    assert found(release) == [(twice.key, [(["SOLE"], False)])]
    assert send_suspects(release) == (1, 1)
    assert Recheck.objects.get(reason="control").item == blank


@pytest.mark.parametrize(("others", "controls"), [(0, 0), (1, 1), (5, 2)])
def test_sending_twice_sends_once(others, controls):
    project = make_project()
    doubted = with_gold(project, *[CLEAN] * (2 + others))[:2]
    release = freeze(project)
    for title in ("m1", "m2"):
        model_run(release, title, dict.fromkeys(doubted, pairs(TEH)))

    assert send_suspects(release) == (2, controls)
    assert send_suspects(release) == (0, 0)
    assert {recheck.item for recheck in Recheck.objects.filter(reason="suspect")} == set(doubted)
