import json
from threading import Event

import pytest

from annotation import jobs
from annotation.images.erasure import black_out
from annotation.images.rights import allow_restricted_images, set_rights
from evaluation import runs
from evaluation.models import Run
from evaluation.scores import predecessor
from evaluation.status import failures_of, status_of, usage_of
from questions.registry import remove_model
from questions.wordings import write
from tests.evaluation.support import CLEAN, RIGHT, TYPO, add_gold, freeze, register, run_to_its_end
from tests.questions.support import ACCEPT, change_gold, gold, review
from tests.support.endpoint import completion, failure
from tests.support.factories import make_project, member, pairs
from tests.support.services import wait_for
from twinread.errors import InputError


def f1(run):
    return run.score["token_correction"]["f1"]


def test_a_run_records_what_it_asked_and_what_came_back(release, model, endpoint):
    endpoint.script(completion(RIGHT, reasoning="Hm."), RIGHT, RIGHT, CLEAN)

    run = run_to_its_end(release, model)

    assert (run.title, run.model_id, run.strategy) == ("vlm", "org/vlm", "direct")
    assert {request.prompt for request in endpoint.requests} == {run.prompts["en"]}
    assert len({request.image for request in endpoint.requests}) == 4
    assert run.report["token_correction"]["recall"] == 0.75
    assert run.predictions.get(reasoning="Hm.").reply == RIGHT
    usage = usage_of(run.predictions.all())
    assert (usage["input_tokens"], usage["output_tokens"]) == (480, 60)
    assert usage["mean_seconds"] > 0
    assert endpoint.url not in json.dumps(run.settings)


def test_a_run_that_is_allowed_to_sees_an_image_that_the_release_withholds(
    project, model, endpoint
):
    set_rights([item.pk for item in add_gold(project, 2)], redistributable=False)
    allow_restricted_images(project, True)

    assert f1(run_to_its_end(freeze(project), model)) == 1
    assert len({request.image for request in endpoint.requests}) == 2


def test_replies_carry_over_from_a_withdrawn_version_except_for_the_changed_image(
    project, release, model, endpoint
):
    run_to_its_end(release, model)
    black_out(project.items.first(), [[0, 0, 9, 9]], member(project, "lead", "lead").user)

    assert f1(run_to_its_end(freeze(project, "2"), model)) == 1
    assert len(endpoint.requests) == 5


def test_a_finished_run_is_reused_until_its_settings_change(release, model, endpoint):
    first = run_to_its_end(release, model)
    assert run_to_its_end(release, register(endpoint, concurrency=9, timeout=5)) == first
    assert len(endpoint.requests) == 4

    second = run_to_its_end(release, register(endpoint, max_tokens=7))

    assert (second.title, second.settings["max_tokens"]) == ("vlm (2)", 7)
    assert len(endpoint.requests) == 8


def test_starting_twice_makes_one_run_and_one_job(release, model):
    first, second = (runs.start_run(release, model) for _ in range(2))
    assert (first, first.job) == (second, second.job)


def test_a_fixed_label_costs_no_call_and_a_new_image_one(project, release, model, endpoint):
    before = run_to_its_end(release, model)
    change_gold(project.items.first(), pairs())
    add_gold(project, 1)

    after = run_to_its_end(freeze(project, "1.1"), model)

    assert len(endpoint.requests) == 5
    assert usage_of(after.predictions.all())["carried"] == 4
    assert (f1(before), f1(after)) == (1, 8 / 9)
    assert (predecessor(after), predecessor(before)) == (before, None)


def test_replies_do_not_carry_over_to_another_prompt(release, model, endpoint):
    run_to_its_end(release, model)
    run_to_its_end(release, model, strategy="background")
    assert len(endpoint.requests) == 8


def test_a_failed_call_is_never_scored_and_only_it_is_retried(release, model, endpoint):
    endpoint.script(failure(500, "Overloaded."), RIGHT)

    run = run_to_its_end(release, model)

    status = status_of(run)
    assert status[:4] == ("unfinished", 3, 4, 1)
    assert status.causes[0].startswith("Calls that failed or were cut off: 1 of 4.")
    assert "Overloaded." in failures_of(run.predictions.all())[0][0]
    assert (run.score, Run.objects.finished().exists()) == (None, False)

    assert f1(run_to_its_end(release, model)) == 1
    assert endpoint.requests[4].image == endpoint.requests[0].image
    assert (len(endpoint.requests), Run.objects.count()) == (5, 1)


def test_a_refusal_is_a_reply(release, model, endpoint):
    endpoint.script(completion(None, refusal="No."), "I cannot help.", RIGHT)
    run = run_to_its_end(release, model)
    assert (run.score["unparsed"], run.score["missing"]) == (2, 0)


def test_calls_that_always_fail_do_not_hold_up_the_rest(project, endpoint):
    add_gold(project, 14)
    release, model = freeze(project), register(endpoint, concurrency=1)
    poisoned = set()

    def reply(request):
        if len(poisoned) < 11:
            poisoned.add(request.image)
        return failure(500) if request.image in poisoned else RIGHT

    endpoint.script(reply)
    assert "10 calls in a row" in status_of(run_to_its_end(release, model)).causes[0]
    assert status_of(run_to_its_end(release, model)).done == 3


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [(failure(401), "key"), (failure(404, "No model org/vlm.", code="model_not_found"), "org/vlm")],
)
def test_wrong_settings_stop_a_run_at_once_and_can_be_fixed(release, endpoint, refusal, cause):
    endpoint.script(refusal, RIGHT)

    run = run_to_its_end(release, register(endpoint, concurrency=1))

    assert cause in status_of(run).causes[0]
    assert len(endpoint.requests) == 1
    fixed = run_to_its_end(release, register(endpoint, model="org/other"))
    assert (fixed, fixed.model_id, f1(fixed)) == (run, "org/other", 1)


def test_an_unfinished_run_never_mixes_two_settings(release, model, endpoint):
    endpoint.script(failure(500), CLEAN)
    run_to_its_end(release, model)
    endpoint.script(RIGHT)
    assert f1(run_to_its_end(release, register(endpoint, max_side=100))) == 1


def test_cancelling_saves_the_calls_in_progress(project, model, endpoint):
    add_gold(project, 8)
    release, cancelled = freeze(project), Event()
    endpoint.script(lambda request: cancelled.wait(60) and RIGHT)

    def cancel(done, total):
        if Run.objects.get().predictions.exclude(claim=None).exists():
            wait_for(lambda: len(endpoint.requests) == 2)
            runs.cancel(Run.objects.get())
            cancelled.set()

    run = run_to_its_end(release, model, cancel)

    assert status_of(run)[:3] == ("cancelled", len(endpoint.requests), 8)
    assert len(endpoint.requests) < 8
    assert not run.predictions.exclude(claim=None).exists()
    assert jobs.run(runs.resume(run).job_id).state == "done"
    assert len(endpoint.requests) == 8


def test_a_run_whose_model_is_gone_says_so(release, model):
    run = runs.start_run(release, model)
    remove_model(model)
    assert jobs.report_of(jobs.run(run.job_id)).problems[0].cause == "The model has been removed."


def test_ocr_llm_reads_first_and_keeps_the_readings(release, model, endpoint):
    reader = register(endpoint, "eyes")

    def reply(request):
        return "teh end" if request.body["model"] == "org/eyes" else RIGHT

    endpoint.script(failure(500), reply)
    stopped = status_of(run_to_its_end(release, model, strategy="ocr-llm", reader=reader))
    assert (stopped.reading, stopped.done, stopped.failed) == (True, 3, 1)

    run = run_to_its_end(release, model, strategy="ocr-llm", reader=reader)

    assert (run.strategy, f1(run)) == ("ocr-llm (eyes)", 1)
    assert all("teh end" in r.prompt and r.image is None for r in endpoint.requests[5:])
    run_to_its_end(release, register(endpoint, "other"), strategy="ocr-llm", reader=reader)
    assert [r.body["model"] for r in endpoint.requests[9:]] == ["org/other"] * 4


def test_the_oracle_needs_the_golds_text(project, release, model, endpoint):
    with pytest.raises(InputError, match="no text for the oracle: 4 of 4"):
        runs.start_run(release, model, strategy="ocr-llm")
    with pytest.raises(InputError, match="Only the strategy ocr-llm"):
        runs.start_run(release, model, reader=model)
    for item in project.items.all():
        change_gold(item, TYPO | {"text": "teh menu"})

    assert f1(run_to_its_end(freeze(project, "1.1"), model, strategy="ocr-llm")) == 1
    assert "teh menu" in endpoint.requests[0].prompt


def test_questions_and_spotting_are_scored_apart_in_the_models_own_boxes(endpoint):
    project = make_project("regions")
    (question,) = gold(project, "OPEN")
    write(question, "What does the door say?", member(project, "r1", "reviewer").user)
    review(member(project, "r2", "reviewer"), ACCEPT)
    release, model = freeze(project), register(endpoint, box_convention="xy-pixels")
    endpoint.script('[{"text": "OPEN\\u0000", "bbox": [40, 12, 220, 64]}]')

    asked, spotted = (run_to_its_end(release, model, strategy=s) for s in ("", "spotting"))

    assert endpoint.requests[0].prompt.startswith("What does the door say?")
    assert (asked.score["accuracy"], asked.score["mean_iou"]) == (1, pytest.approx(1))
    assert (asked.strategy, spotted.score["scorer"]) == ("grounded", "spotting")
