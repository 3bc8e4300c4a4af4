"""Suggestions from a model or from files, and what the figures and releases say of them."""

import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from adjudication.stats.overview import compute_overview
from annotation import jobs
from annotation.models import Suggestion
from evaluation.uploads import add_run
from exports.assistance import has_assisted
from inference.models import VisionModel
from study import practice
from study.models import Practice
from suggestions.from_model import start_suggesting
from suggestions.withdrawal import start_withdrawing
from tests.support.endpoint import ScriptedEndpoint
from tests.support.factories import Api, answer, make_project, member, region, signed_in
from tests.support.jobs import run_waiting_jobs
from tests.support.published import freeze, publish
from tests.support.suggesting import add_suggested_images, suggest
from twinread.errors import InputError
from twinread.formats.statements import methods
from twinread.intervals import median_interval
from twinread.scoring import Prediction

OPEN = {"regions": [region()]}
PAGE = "/projects/signs/setup/suggestions"


def ask(project, *replies):
    with ScriptedEndpoint(*replies) as endpoint:
        options = {"options": {"url": endpoint.url, "model": "org/reader"}}
        model, _ = VisionModel.objects.update_or_create(name="reader", defaults=options)
        return jobs.run(start_suggesting(project, model).pk), len(endpoint.requests)


def test_a_model_is_asked_once_and_not_about_controls_or_restricted_images():
    project = make_project("regions")
    item, restricted = add_suggested_images(project, 2)
    add_suggested_images(project, position=None)
    project.items.filter(pk=restricted.pk).update(redistributable=False)
    boxes = {"OPEN": [100, 100, 1100, 500], "FLAT": [5, 5, 5, 5]}
    reply = json.dumps([{"text": text, "bbox": box} for text, box in boxes.items()])

    job, calls = ask(project, reply)

    assert calls == 1
    assert "may not be sent: 1" in jobs.report_of(job).summary
    assert Suggestion.objects.get(item=item).body == {
        "regions": [region("OPEN", (40, 30, 400, 150))]
    }
    assert ask(project, reply)[1] == 0


def answered_image(project, position=0):
    [item] = add_suggested_images(project, position=position)
    for name in "ab":
        answer(member(project, name), OPEN)
    return item


def test_new_hidden_practice_gets_a_suggestion_from_the_same_model():
    project = make_project("regions")
    item, withdrawn = answered_image(project), answered_image(project)
    with ScriptedEndpoint('[{"text": "OPEN", "bbox": [100, 100, 500, 500]}]') as endpoint:
        model = VisionModel.objects.create(name="m", options={"url": endpoint.url, "model": "m"})
        jobs.run(start_suggesting(project, model).pk)
        add_suggested_images(project)

        practice.add(project, [item.pk], Practice.Use.HIDDEN)
        run_waiting_jobs()
        assert Suggestion.objects.get(body__isnull=False).item == item

        start_withdrawing(project)
        practice.add(project, [withdrawn.pk], Practice.Use.HIDDEN)
        run_waiting_jobs()
        assert len(endpoint.requests) == 1


def test_a_files_late_suggestions_are_kept_for_hidden_practice_and_join_no_control_group():
    project = make_project("regions")
    item, control = answered_image(project), answered_image(project, None)
    practice.add(project, [control.pk], Practice.Use.HIDDEN)

    job = suggest(project, OPEN)

    assert "Too late for one: 1" in jobs.report_of(job).summary
    assert Suggestion.objects.get(item=item).body == OPEN
    assert not Suggestion.objects.filter(is_control=True).exists()


def test_a_model_is_not_asked_again_about_an_image_whose_chosen_seat_is_answered():
    project = make_project("regions")
    add_suggested_images(project)
    answer(member(project, "a"), OPEN)

    assert [ask(project, "[]")[1] for _ in range(2)] == [1, 0]


def test_a_reply_without_an_answer_is_listed_and_asked_again():
    project = make_project("labels", taxonomy="advspot")
    [item] = add_suggested_images(project)

    job, _ = ask(project, "I would rather not say.")
    assert [problem.where for problem in jobs.report_of(job).problems] == [item.name]

    ask(project, '{"labels": ["mirrored", "no such label"]}')
    assert Suggestion.objects.get().body == {"labels": ["mirrored"]}


def test_the_api_makes_and_withdraws_them():
    project = make_project("regions")
    add_suggested_images(project)
    api = Api(member(project, "lead", "lead").user)

    with ScriptedEndpoint("[]") as endpoint:
        VisionModel.objects.create(name="reader", options={"url": endpoint.url, "model": "m"})
        assert api.post("projects/signs/suggestions", model="reader").status_code == 202
        run_waiting_jobs()
    assert Suggestion.objects.get().body == {"regions": []}

    assert api.delete("projects/signs/suggestions").status_code == 202
    run_waiting_jobs()
    assert Suggestion.objects.get().body is None


def test_the_leaderboard_marks_only_the_model_that_assisted():
    project = make_project("regions")
    [item] = add_suggested_images(project)
    suggest(project, OPEN, "Reader")
    for name in "ab":
        answer(member(project, name), OPEN)
    release, client = freeze(project), signed_in(member(project, "lead", "lead").user)

    marks = []
    for title in ("other", "reader"):
        add_run(release, [Prediction(item.key, {"regions": [region(title)]})], None, title=title)
        run_waiting_jobs()
        page = client.get("/projects/signs/leaderboard", follow=True).text
        marks.append((title in page, "Assisted the annotators" in page))

    assert marks == [(True, False), (True, True)]


def test_corrections_get_none():
    project = make_project("corrections", 1)

    with pytest.raises(InputError, match="what models overlook"):
        ask(project, "[]")
    with pytest.raises(InputError, match="what models overlook"):
        suggest(project, {"pairs": []})


def test_a_file_with_a_problem_saves_nothing():
    project = make_project("regions")
    first, second = add_suggested_images(project, 2)

    job = suggest(project, OPEN, items=[first, second, second])

    assert "second suggestion" in jobs.report_of(job).problems[0].cause
    assert not Suggestion.objects.exists()


def test_a_lead_uploads_paddleocr_output_and_withdraws_it():
    project = make_project("regions")
    [item] = add_suggested_images(project)
    client = signed_in(member(project, "lead", "lead").user)
    shapes = [{"transcription": "OPEN", "points": [[4, 4], [90, 8], [90, 40], [4, 36]]}]
    file = SimpleUploadedFile("Label.txt", f"{item.name}\t{json.dumps(shapes)}\n".encode())

    client.post(PAGE, {"name": "PP-OCR", "files": file})
    run_waiting_jobs()
    assert "Waiting for an annotator: 1." in client.get(PAGE).text
    assert Suggestion.objects.get().body["regions"][0]["text"] == "OPEN"

    client.post(PAGE, {"withdraw": ""})
    run_waiting_jobs()
    assert "Suggestions are off" in client.get(PAGE).text


def test_the_dashboard_compares_the_groups():
    project = make_project("regions")
    add_suggested_images(project, 2)
    add_suggested_images(project, position=None)
    suggest(project, OPEN)
    a, b = member(project, "a"), member(project, "b")
    for seconds, text in ((2, "OPEN"), (4, "OPEN"), (20, "SHUT")):
        answer(a, OPEN, seconds=seconds)
        answer(b, {"regions": [region(text)]}, seconds=30)

    groups = compute_overview(project).assistance

    assert [(g.report["items"], g.report["agreed"], g.seconds["value"]) for g in groups] == [
        (2, 2, 3),
        (1, 0, 25),
        (0, 0, None),
    ]
    client = signed_in(member(project, "lead", "lead").user)
    assert "Without: the random tenth" in client.get("/projects/signs/dashboard").text
    assert b"With a suggestion,2" in client.get("/projects/signs/dashboard/suggestions.csv").content


@pytest.mark.parametrize(
    ("n", "ranks"), [(5, None), (6, (1, 6)), (10, (2, 9)), (20, (6, 15)), (100, (40, 61))]
)
def test_the_interval_of_a_median_has_the_binomial_ranks(n, ranks):
    assert median_interval(np.arange(n, 0, -1.0)) == ranks


def test_a_release_names_the_model_and_its_public_copy_says_nothing_of_a_hidden_split():
    project = make_project("regions")
    items = add_suggested_images(project, 3)
    for item, split, model in zip(items, ["dev", "test", "test"], "aab", strict=True):
        project.items.filter(pk=item.pk).update(split=split, licence="CC0-1.0")
        suggest(project, {"regions": [region("SECRET")]}, f"model-{model}", [item])
    for name in "ab" * 3:
        answer(member(project, name), OPEN)

    release = freeze(project)
    publish(release)

    public = release.publications.get().facts
    assert "On 2 released images, one of the two checked suggestions" in methods(release.facts)
    assert "On 1 released image of the open splits" in methods(public)
    assert [has_assisted(f, "Model-B") for f in (release.facts, public)] == [True, False]
    assert "SECRET" not in json.dumps([release.facts, public])
