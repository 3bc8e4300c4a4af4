"""At most one of an image's annotators ever sees its suggestion."""

import random
from collections import Counter, defaultdict

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.images.erasure import black_out, erase
from annotation.models import Assignment, Suggestion
from annotation.queue import leases
from annotation.queue.suggestions import is_control, suggested_position
from study import pilots, practice, rounds
from study.models import Practice
from suggestions.withdrawal import start_withdrawing
from tests.support.factories import Api, add_images, answer, make_project, member, region
from tests.support.jobs import run_waiting_jobs
from tests.support.suggesting import add_suggested_images, suggest

SUGGESTED = {"regions": [region("MODEL")]}
OWN = {"regions": [region("OWN")]}


@pytest.fixture
def project():
    return make_project("regions")


def next_for(project, name, stage="annotate"):
    api = Api(member(project, name, "annotator", "adjudicator").user)
    return api.post("projects/signs/next", stage=stage).json()["assignment"]


def suggested_image(project, position=0):
    [item] = add_suggested_images(project, position=position)
    suggest(project, SUGGESTED)
    return item


def test_the_hash_spares_a_tenth_and_splits_the_rest_evenly():
    keys = [f"{n:016x}" for n in range(20_000)]
    counts = Counter(None if is_control(key) else suggested_position(key) for key in keys)

    assert [counts[None], counts[0], counts[1]] == pytest.approx([2000, 9000, 9000], abs=200)


@pytest.mark.parametrize("position", [0, 1, None])
def test_the_hash_chooses_the_annotator(project, position):
    suggested_image(project, position)

    seen = [next_for(project, name).get("suggestion") for name in ("a", "b")]

    assert seen == [SUGGESTED if position == index else None for index in range(2)]


@pytest.mark.parametrize("seed", range(3))
def test_skips_lapses_and_new_suggestions_never_show_it_to_a_second_person(project, seed):
    add_images(project, 4)
    suggest(project, SUGGESTED)
    apis = {name: Api(member(project, name).user) for name in "abcde"}
    choose, viewers = random.Random(seed).choice, defaultdict(set)

    def note(name, task):
        if task and task.get("suggestion"):
            viewers[task["item"]["id"]].add(name)
        return task

    for _ in range(40):
        api = apis[name := choose("abcde")]
        task = note(name, api.post("projects/signs/next", stage="annotate").json()["assignment"])
        action = choose(["skip", "unskip", "lapse", "lapse", "again", "submit"])
        if task and action in ("skip", "unskip"):
            api.post(f"assignments/{task['id']}/skip")
        if task and action == "unskip":
            note(name, api.post(f"assignments/{task['id']}/unskip").json()["assignment"])
        elif task and action == "submit":
            assert api.post(f"assignments/{task['id']}/submit", answer=OWN).status_code == 200
        elif action == "lapse":
            leases.lapse(leases.held(project))
        elif action == "again":
            suggest(project, SUGGESTED, model="another")

    assert {len(names) for names in viewers.values()} == {1}


def test_its_viewer_gets_it_back_in_the_other_seat(project):
    suggested_image(project)
    next_for(project, "a")
    leases.lapse(leases.held(project))

    assert "suggestion" not in next_for(project, "b")
    assert next_for(project, "a")["suggestion"] == SUGGESTED


def test_adjudication_and_later_rounds_show_none(project):
    item = suggested_image(project)
    answer(member(project, "a"), SUGGESTED)
    answer(member(project, "b"), OWN)

    assert "suggestion" not in next_for(project, "c", "adjudicate")
    rounds.start(project, [item.pk])
    assert ["suggestion" in next_for(project, name) for name in "de"] == [False, False]


def test_pilots_and_the_entry_test_show_none(project):
    first, second = add_suggested_images(project, 2)
    suggest(project, SUGGESTED)
    for name in "ab":
        answer(member(project, name), OWN)
    practice.add(project, [first.pk], Practice.Use.ENTRY)
    pilots.start(project, [second.pk])
    project.pass_mark = 1
    project.save()

    assert not any("suggestion" in next_for(project, name, "entry") for name in "cdefgh")
    assert not any("suggestion" in next_for(project, name, "pilot") for name in "cdefgh")


def test_hidden_practice_shows_them_too_and_its_viewers_never_annotate_the_image(project):
    [item] = add_suggested_images(project)
    for name in "ab":
        answer(member(project, name), OWN)
    practice.add(project, [item.pk], Practice.Use.HIDDEN)
    suggest(project, SUGGESTED)
    add_images(project, 1)
    project.practice_every = 1
    project.save()

    tasks = {name: next_for(project, name) for name in (f"p{n}" for n in range(20))}
    viewers = {name for name, task in tasks.items() if "suggestion" in task}
    assert {task["item"]["id"] for task in tasks.values()} == {item.key}
    assert 0 < len(viewers) < len(tasks)

    rounds.start(project, [item.pk])
    barred = item.subjects.get(round=2).ineligibilities.values_list("user__username", flat=True)
    assert viewers <= set(barred)
    assert Suggestion.objects.get(item=item).body is None


def test_blacking_out_deletes_the_text_and_a_new_import_does_not_bring_it_back(project):
    shown, waiting = add_suggested_images(project, 2)
    suggest(project, SUGGESTED)
    lead = member(project, "lead", "lead").user
    assert next_for(project, "a")["suggestion"]

    for item in (shown, waiting):
        black_out(item, [[30, 10, 100, 70]], lead)

    assert "suggestion" not in next_for(project, "a")
    assert list(Suggestion.objects.values_list("body", flat=True)) == [None, None]
    suggest(project, {"regions": [region("MODEL"), region("FAR", (300, 200, 380, 250))]})
    assert [r["text"] for r in Suggestion.objects.get(item=waiting).body["regions"]] == ["FAR"]


def test_erasing_deletes_it(project):
    item = suggested_image(project)
    answer(member(project, "a"), SUGGESTED)

    erase(item, member(project, "lead", "lead").user)

    assert not Suggestion.objects.exists()


def test_withdrawing_keeps_the_record_of_assisted_answers(project):
    first, _ = add_suggested_images(project, 2)
    suggest(project, SUGGESTED)
    answer(member(project, "a"), SUGGESTED)

    start_withdrawing(project)
    run_waiting_jobs()

    assert "suggestion" not in next_for(project, "a")
    assert Assignment.objects.filter(has_suggestion=True).count() == 1
    lead = Api(member(project, "lead", "lead").user)
    history = lead.post(f"projects/signs/items/{first.key}/open").json()["history"]
    assert [each["assisted_by"] for each in history["answers"]] == ["reader"]


def test_a_step_makes_no_more_queries(project):
    add_suggested_images(project, 5)
    api, counts = Api(member(project, "a").user), []
    task = next_for(project, "a")
    for step in range(3):
        if step == 1:
            suggest(project, SUGGESTED)
        with CaptureQueriesContext(connection) as queries:
            reply = api.post(f"assignments/{task['id']}/submit", answer=OWN, next=True)
        task = reply.json()["assignment"]
        counts.append(len(queries))

    assert task["suggestion"] == SUGGESTED
    assert max(counts[1:]) <= counts[0]
