"""Failed and cut-off calls: retrying them, accepting them, and those stored by earlier versions."""

from importlib import import_module

import pytest
from django.apps import apps

from evaluation import runs, uploads
from evaluation.models import Run
from evaluation.scores import current_report
from evaluation.status import failures_of, status_of
from questions.registry import remove_model
from tests.evaluation.support import RIGHT, add_gold, freeze, keys, register, run_to_its_end
from tests.support.endpoint import completion, failure
from twinread.errors import InputError
from twinread.scoring import Prediction

CUT_OFF = completion(f"I am to end with {RIGHT}, so let me", finish_reason="length")
BLOCKED = failure(400, f"Filtered: {RIGHT}", code="content_filter")


def recall(run):
    return current_report(run)["token_correction"]["recall"]


@pytest.mark.parametrize("response", [CUT_OFF, BLOCKED, completion(RIGHT, finish_reason="abort")])
def test_a_failure_is_neither_ranked_nor_carried_over(project, release, model, endpoint, response):
    endpoint.script(response, RIGHT)
    run = run_to_its_end(release, model)
    assert (status_of(run)[:4], run.is_ranked) == (("unfinished", 3, 4, 1), False)

    accepted = run_to_its_end(release, model, accept_missing=True)
    assert (accepted, accepted.is_ranked, accepted.score["missing"]) == (run, True, 1)
    assert (recall(accepted), len(endpoint.requests)) == (0.75, 4)

    assert recall(run_to_its_end(freeze(project, "2"), model)) == 1
    assert len(endpoint.requests) == 5


def test_raising_the_limit_asks_only_for_the_replies_that_were_cut_off(release, model, endpoint):
    endpoint.script(CUT_OFF, RIGHT)
    first = run_to_its_end(release, model)
    assert "Raise --max-tokens" in status_of(first).causes[0]

    second = run_to_its_end(release, register(endpoint, max_tokens=9000))

    assert (second, recall(second), second.failed) == (first, 1, 0)
    assert [request.body["max_tokens"] for request in endpoint.requests[4:]] == [9000]


def test_an_accepted_run_can_still_be_completed(release, model, endpoint):
    endpoint.script(CUT_OFF, RIGHT)
    run = run_to_its_end(release, model, accept_missing=True)

    endpoint.script(failure(401))
    assert (run_to_its_end(release, model).is_ranked, Run.objects.get().failed) == (True, 1)
    endpoint.script(RIGHT)
    completed = run_to_its_end(release, model)

    assert (completed, recall(completed), completed.failed) == (run, 1, 0)


def test_accepting_goes_past_many_cut_off_replies_but_not_past_a_broken_server(project, endpoint):
    add_gold(project, 14)
    release, model = freeze(project), register(endpoint, concurrency=1)
    endpoint.script(failure(500))
    assert not run_to_its_end(release, model, accept_missing=True).is_ranked

    endpoint.script(*[CUT_OFF] * 12, RIGHT)

    assert run_to_its_end(release, model, accept_missing=True).score["missing"] == 12


def test_the_button_needs_no_model_and_acts_only_on_the_count_shown(release, model, endpoint):
    endpoint.script(CUT_OFF, BLOCKED, RIGHT)
    run = run_to_its_end(release, model)
    remove_model(model)

    with pytest.raises(InputError, match="has changed"):
        runs.accept_missing(run, "1")

    assert [runs.accept_missing(run, "2").score["missing"] for _ in range(2)] == [2, 2]
    assert Run.objects.ranked().get() == run


def test_an_image_that_the_reader_failed_on_is_missing(release, model, endpoint):
    options = {"strategy": "ocr-llm", "reader": register(endpoint, "eyes")}
    endpoint.script(CUT_OFF, RIGHT)

    run = run_to_its_end(release, model, accept_missing=True, **options)

    assert (run.score["n"], run.score["missing"], run.failed, run.left_out) == (4, 1, 1, [])


def test_an_upload_with_failed_calls_is_scored_but_ranked_only_once_accepted(project, release):
    first, *others = keys(project)
    predictions = [Prediction(first), *(Prediction(key, reply=RIGHT) for key in others)]

    run = uploads.add_run(release, predictions, None, title="Theirs")

    assert (recall(run), run.is_ranked) == (0.75, False)
    assert not Run.objects.ranked().exists()
    assert runs.accept_missing(run, "1").is_ranked
    assert Run.objects.ranked().get() == run


def test_failures_that_an_earlier_version_stored_as_replies_are_undone(project, model, endpoint):
    add_gold(project, 5)
    run = run_to_its_end(release := freeze(project), model)
    stored = [
        {"cut_off": True},
        {"reply": f"Filtered: {RIGHT}", "seconds": 0, "input_tokens": None},
        {"reply": ""},
        {"reply": '<answer>[["teh", "the"], ["an'},
    ]
    for row, fields in zip(list(run.predictions.all()), stored, strict=False):
        run.predictions.filter(pk=row.pk).update(**fields)
    Run.objects.update(score=run.score | {"definitions": 2})

    migration = import_module("evaluation.migrations.0004_failures_stored_as_replies")
    migration.mark_failures(apps, None)

    run.refresh_from_db()
    assert (run.is_ranked, run.failed, recall(run)) == (False, 3, 0.4)
    assert len(failures_of(run.predictions.all())) == 3
    assert run_to_its_end(release, model).is_ranked
    assert len(endpoint.requests) == 5 + 4
