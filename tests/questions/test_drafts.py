import threading
from functools import partial

import pytest
from django.core.files.storage import default_storage

from annotation import jobs
from annotation.images import flags
from annotation.models import Flag, Job
from inference import reservations, runner
from inference.models import VisionModel
from questions import registry
from questions.drafting import configure, drafting_jobs, start_drafting
from questions.funnel import sources
from questions.models import Draft
from questions.prompts import revise_prompt
from questions.wordings import write
from tests.questions.support import (
    ACCEPT,
    REJECT,
    change_gold,
    draft,
    edit,
    fresh,
    gold,
    good_question,
    lines,
    review,
    target_of,
    wording_for,
)
from tests.support.endpoint import completion, failure, question
from tests.support.factories import make_project, together
from twinread.backends import ModelSettings
from twinread.errors import InputError


def test_a_draft_keeps_its_model_prompt_replies_and_tokens(project, model, endpoint):
    endpoint.script(question("Does it say OPEN?"), question("What does the sign say?"))
    [asked] = gold(project, "OPEN")

    job = draft(project, model)

    made = fresh(asked).wording.draft
    assert (asked.wording.text, asked.wording.warnings) == ("What does the sign say?", [])
    assert (made.model_name, made.model_id, str(made.prompt)) == ("vlm", "org/vlm", "en/1")
    assert [reply["raw"] for reply in made.replies] == [
        '{"question": "Does it say OPEN?"}',
        '{"question": "What does the sign say?"}',
    ]
    assert (made.input_tokens, made.output_tokens) == (240, 30)
    assert (job.state, job.done, job.total) == ("done", 1, 1)
    with default_storage.open(asked.item.image.path) as file:
        assert endpoint.requests[0].image == file.read()


def test_a_repeated_question_goes_to_review_with_its_warning(project, model, endpoint):
    endpoint.script(completion('{"question": "What does the sign say?"}', usage=None))
    first, second = gold(project, "OPEN", "SALE")

    job = draft(project, model)

    assert [fresh(q).wording.warnings for q in (first, second)] == [[], ["repeats-another"]]
    assert second.wording.draft.input_tokens is None
    assert jobs.report_of(job).summary == "Drafted: 2, of which with warnings: 1. Failed: 0."


def test_checks_by_the_model_only_warn(project, model, endpoint):
    endpoint.script(good_question, '{"text": "SALE", "bbox": [900, 900, 990, 990]}', "open")
    [asked] = gold(project, "OPEN")

    draft(project, model, model_checks=True)

    assert fresh(asked).wording.warnings == ["leads-elsewhere", "guessable"]
    assert len(asked.wording.draft.replies) == len(endpoint.requests) == 3


def test_each_language_has_its_own_versions_of_the_prompt(project, model, endpoint):
    endpoint.script(good_question)
    gold(project, "OPEN")
    gold(project, "营业中", language="zh-CN")
    for _ in range(2):
        revise_prompt(project, "en", "Ask about {text}\r\nat {box}.")

    draft(project, model)

    assert sorted(str(made.prompt) for made in Draft.objects.all()) == ["en/2", "zh/1"]
    english, chinese = sorted(request.prompt for request in endpoint.requests)
    assert english == 'Ask about "OPEN"\nat [100, 40, 550, 214].'
    assert "请用中文提问" in chinese


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(failure(500, "Out of memory"), "Out of memory"), (completion(None), "empty")],
)
def test_a_failure_is_reported_and_the_next_job_tries_again(project, model, endpoint, fault, cause):
    endpoint.script(
        lambda request: fault if target_of(request) == "SALE" else good_question(request)
    )
    questions = gold(project, "OPEN", "SALE", "EXIT")

    [problem] = jobs.report_of(draft(project, model)).problems

    assert (problem.where, cause in problem.cause) == ("1.png, “SALE”", True)
    assert [fresh(q).state for q in questions] == ["in_review", "undrafted", "in_review"]
    endpoint.script(good_question)
    assert draft(project, model).total == 1
    assert fresh(questions[1]).state == "in_review"


@pytest.mark.parametrize(
    ("fault", "cause", "max_calls"),
    [
        (failure(401), "needs a key", 2),
        (failure(404, "The model does not exist"), "no model “org/vlm”", 2),
        (failure(503), "3 calls in a row", 4),
    ],
)
def test_a_job_stops_when_its_calls_keep_failing(
    project, model, endpoint, monkeypatch, fault, cause, max_calls
):
    monkeypatch.setattr(runner, "MAX_FAILED_CALLS_IN_A_ROW", 3)
    endpoint.script(fault)
    for _ in range(3):
        gold(project, "OPEN", "SALE", "EXIT")

    job = draft(project, model)

    assert (job.state, cause in jobs.report_of(job).problems[0].cause) == ("failed", True)
    assert len(endpoint.requests) <= max_calls


def test_excluded_images_and_personal_details_never_reach_the_model(project, model, lead):
    [excluded], [personal] = gold(project, "OPEN"), gold(project, "SALE")
    flags.exclude(excluded.item, lead.user)
    Flag.objects.create(item=personal.item, author=lead.user, reason="personal")

    assert draft(project, model).total == 0
    with pytest.raises(InputError, match="excluded"):
        write(excluded, "What does the sign say?", lead.user)


@pytest.mark.django_db(transaction=True)
def test_a_person_or_new_gold_wins_over_a_call_in_progress(project, model, endpoint, lead):
    [written], [changed] = gold(project, "OPEN"), gold(project, "SALE")
    meanwhile = {
        "OPEN": partial(write, written, "What does the door say?", lead.user),
        "SALE": partial(change_gold, changed.item, lines("SOLD")),
    }

    def reply(request):
        together(meanwhile.pop(target_of(request), lambda: None))
        return good_question(request)

    endpoint.script(reply)
    draft(project, model)

    assert [wording.text for wording in written.wordings.all()] == ["What does the door say?"]
    assert (fresh(changed).state, changed.wording) == ("stale", None)
    assert project.questions.latest("pk").wording.text == wording_for("SOLD")


@pytest.mark.django_db(transaction=True)
def test_a_models_limit_is_reached_and_holds_across_projects(model, endpoint, monkeypatch):
    monkeypatch.setattr(reservations, "POLL_SECONDS", 0.01)
    projects = [make_project("regions", slug=slug) for slug in ("one", "two")]
    for project in projects * 4:
        gold(project, project.slug)
    pair, calling, seen = threading.Barrier(2, timeout=30), [], []

    def reply(request):
        calling.append(target_of(request))
        seen.append(list(calling))
        pair.wait()
        calling.pop()
        return good_question(request)

    endpoint.script(reply)
    done = together(*(partial(draft, project, model) for project in projects))

    assert [job.done for job in done] == [4, 4]
    assert max(map(len, seen)) == 2
    assert all(len(set(slugs)) == 1 for slugs in seen)


def test_a_cancelled_job_keeps_what_it_had_drafted(project, model, endpoint):
    endpoint.script(good_question)
    gold(project, "OPEN", "SALE", "EXIT")
    job = start_drafting(project, model)

    jobs.run(job.pk, lambda done, total: done == 1 and jobs.cancel(job))

    assert project.questions.filter(state="in_review").count() == len(endpoint.requests) == 1


def test_a_project_has_one_job_and_a_local_model_needs_the_gpu_queue(project, model):
    local = registry.save_model(VisionModel(name="local"), ModelSettings(model="org/vlm"))
    first = start_drafting(project, model)

    assert start_drafting(project, model) == first
    second = start_drafting(project, local)
    assert (fresh(first).state, first.queue, second.queue) == ("cancelled", "", "gpu")


def test_a_job_whose_model_was_removed_says_so(project, model):
    job = start_drafting(project, model)
    registry.remove_model(model)

    assert jobs.report_of(jobs.run(job.pk)).problems[0].cause == "The model has been removed."


def test_only_regions_are_drafted(model):
    with pytest.raises(InputError, match="about regions"):
        start_drafting(make_project("corrections"), model)


class TestAutomatically:
    @pytest.fixture
    def new_gold(self, project, model, django_capture_on_commit_callbacks):
        configure(project, model, automatic=True, model_checks=False)

        def add(text):
            with django_capture_on_commit_callbacks(execute=True):
                return gold(project, text)[0]

        return add

    def run_jobs(self, project):
        while job := drafting_jobs(project).filter(state=Job.State.WAITING).first():
            jobs.run(job.pk)

    def test_new_gold_shares_a_job(self, project, endpoint, new_gold):
        endpoint.script(good_question)
        questions = [new_gold("OPEN"), new_gold("SALE")]

        self.run_jobs(project)

        assert [fresh(asked).state for asked in questions] == ["in_review"] * 2
        assert drafting_jobs(project).count() == 1

    def test_gold_that_comes_during_a_job_gets_the_next_job(self, project, endpoint, new_gold):
        endpoint.script(good_question)
        new_gold("OPEN")
        late = []

        job = drafting_jobs(project).get()
        jobs.run(job.pk, lambda *_: late or late.append(new_gold("SALE")))
        self.run_jobs(project)

        assert fresh(late[0]).state == "in_review"

    def test_a_region_that_failed_is_not_tried_for_ever(self, project, endpoint, new_gold):
        endpoint.script(failure(500), good_question)
        questions = []
        for text in ("OPEN", "SALE"):
            questions.append(new_gold(text))
            self.run_jobs(project)

        assert [fresh(asked).state for asked in questions] == ["undrafted", "in_review"]

    def test_a_wrong_key_pauses_drafting_until_a_lead_starts_it(
        self, project, model, endpoint, new_gold
    ):
        endpoint.script(failure(401), good_question)
        for text in ("OPEN", "SALE"):
            new_gold(text)
            self.run_jobs(project)
        assert len(endpoint.requests) == 1

        draft(project, model)
        new_gold("EXIT")
        self.run_jobs(project)

        assert project.questions.filter(state="in_review").count() == 3


def test_the_edit_rate_is_over_decided_drafts_of_each_prompt(project, model, endpoint, reviewers):
    endpoint.script(good_question)
    gold(project, "OPEN", "SALE", "EXIT", "PUSH")
    draft(project, model)
    for verdict in (ACCEPT, REJECT, edit()):
        review(reviewers[0], verdict)
    for _ in range(2):
        review(reviewers[1], ACCEPT)
    revise_prompt(project, "en", "Ask about {text}\nat {box}.")
    gold(project, "PULL")
    draft(project, model)

    assert sources(project) == [
        ("vlm", "org/vlm", "en/1", 4, 1, 1, 1, 0, 4 * 135),
        ("vlm", "org/vlm", "en/2", 1, 0, 0, 0, 0, 135),
    ]
    assert [source.decided for source in sources(project)] == [3, 0]
