import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.users import ensure_user
from inference.models import VisionModel
from questions import tasks
from questions.drafting import drafting_jobs
from questions.models import Drafter
from questions.registry import save_model
from tests.questions.support import ACCEPT, draft, fresh, gold, good_question, review
from tests.support import endpoint as scripted
from tests.support.factories import make_project, member, signed_in
from twinread.backends import ModelSettings

LIST = "/projects/signs/questions"
MODEL = {
    "name": "qwen",
    "url": "http://127.0.0.1:8000/v1",
    "model": "Qwen/Qwen3-VL",
    "box_convention": "xy-1000",
    **{"concurrency": 4, "timeout": 60, "max_side": 1024, "max_tokens": 500},
}


@pytest.fixture
def admin():
    return signed_in(ensure_user("root", admin=True))


@pytest.fixture
def browser_of_lead(lead):
    return signed_in(lead.user)


def test_questions_are_for_leads_and_models_for_admins(project, model, lead, reviewers):
    [question] = gold(project, "OPEN")
    of_leads = [LIST, f"{LIST}/prompts", f"{LIST}/{question.pk}"]
    of_admins = ["/models", f"/models/{model.pk}", f"/models/{model.pk}/trial"]

    for user, paths, status in [
        (reviewers[0].user, of_leads, 403),
        (ensure_user("outsider"), of_leads, 404),
        (lead.user, of_admins, 403),
    ]:
        client = signed_in(user)
        for path in paths:
            assert (client.get(path).status_code, client.post(path).status_code) == (status,) * 2


def test_a_question_is_found_only_in_its_own_project(project, admin):
    [question] = gold(project, "OPEN")
    make_project("regions", slug="other")
    make_project("corrections", slug="typos")

    assert admin.get(f"/projects/other/questions/{question.pk}").status_code == 404
    assert admin.get("/projects/typos/questions").status_code == 404


def test_an_admin_adds_changes_and_removes_a_model(admin):
    admin.post("/models", MODEL)
    model = VisionModel.objects.get()
    assert "exists already" in admin.post("/models", MODEL).text

    admin.post(f"/models/{model.pk}", MODEL | {"concurrency": 9})
    assert fresh(model).settings.concurrency == 9
    admin.post(f"/models/{model.pk}", {"remove": ""})
    assert not VisionModel.objects.exists()


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("key_env", "sk-pasted-key", "never the key itself"),
        ("url", "http://me:pasted-key@localhost/v1", "cannot hold a user name"),
        ("key_env", "DATABASE_URL", "own settings"),
        ("name", "two words", "up to 50 letters"),
        ("concurrency", 0, "from 1 to 256"),
    ],
)
def test_a_bad_setting_is_named_and_a_key_is_not_repeated(admin, field, typed, cause):
    page = admin.post("/models", MODEL | {field: typed}).text

    assert cause in page
    assert "pasted-key" not in page
    assert not VisionModel.objects.exists()


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("Garden.", "it read 1 of 3 words (GARDEN)"),
        ("<b>A cat</b>", "wrote: &lt;b&gt;A cat"),
        (scripted.failure(401), "needs a key"),
    ],
)
def test_a_trial_waits_for_a_worker(admin, model, endpoint, reply, shown):
    endpoint.script(reply)

    assert "Waiting for a worker" in admin.post(f"/models/{model.pk}/trial").text
    assert endpoint.requests == []
    tasks.try_model(model.pk)
    assert shown in admin.get(f"/models/{model.pk}/trial").text


def test_a_lead_starts_drafting_and_the_choices_stay(project, model, browser_of_lead):
    gold(project, "OPEN")

    browser_of_lead.post(LIST, {"model": model.pk, "automatic": "on", "start": ""})

    assert drafting_jobs(project).get().state == "waiting"
    assert Drafter.objects.get().automatic


def test_writing_warns_and_then_moves_on_to_the_next_region(project, browser_of_lead):
    first, second = gold(project, "OPEN", "SALE")
    path, careless = f"{LIST}/{first.pk}", {"text": "Is it open?"}

    assert "holds its own answer" in browser_of_lead.post(path, careless).text
    assert browser_of_lead.post(path, careless | {"insist": ""}).url == f"{LIST}/{second.pk}"
    assert fresh(first).wording.warnings == ["holds-answer"]


def test_a_prompt_is_checked_and_versioned(project, browser_of_lead):
    gold(project, "营业中", language="zh-CN")
    path = f"{LIST}/prompts?language=zh"

    assert "needs the field {box}" in browser_of_lead.post(path, {"text": "{text}"}).text
    browser_of_lead.post(path, {"text": "{text} {box}"})

    assert [str(prompt) for prompt in project.prompts.all()] == ["zh/2", "zh/1"]


def test_reviews_are_hidden_while_a_lead_could_still_add_one(project, model, endpoint, reviewers):
    endpoint.script(scripted.question("What does <i>it</i> say?"))
    [question] = gold(project, "OPEN")
    draft(project, model)
    client = signed_in(member(project, "both", "lead", "reviewer").user)

    review(reviewers[0], ACCEPT, note="Looks right")
    assert "Looks right" not in client.get(f"{LIST}/{question.pk}").text
    review(reviewers[1], ACCEPT)
    page = client.get(f"{LIST}/{question.pk}").text
    assert "Looks right" in page
    assert "<i>" not in page


def test_the_list_takes_no_more_queries_as_it_grows(project, model, endpoint, browser_of_lead):
    endpoint.script(good_question)
    counts = []
    for images in (1, 4):
        for _ in range(images):
            gold(project, "OPEN", "SALE")
        draft(project, model)
        with CaptureQueriesContext(connection) as queries:
            assert browser_of_lead.get(LIST, {"page": "x", "state": "?"}).status_code == 200
        counts.append(len(queries))

    assert counts[0] == counts[1]


def test_drafting_does_not_offer_rapidocr(project, model, browser_of_lead):
    ocr = save_model(VisionModel(name="an-ocr"), ModelSettings(model="RapidOCR"))

    assert "an-ocr" not in browser_of_lead.get(LIST).text
    browser_of_lead.post(LIST, {"model": ocr.pk, "start": ""})
    assert not drafting_jobs(project).exists()


def test_extra_fields_are_saved_shown_and_cleared(admin, model):
    page = f"/models/{model.pk}"
    assert "Give a JSON object" in admin.post(page, MODEL | {"extra_body": "[1]"}).text

    admin.post(page, MODEL | {"extra_body": '{"top_k": 1}', "temperature": "0.6"})
    assert "{&quot;top_k&quot;: 1}" in admin.get(page).text
    assert VisionModel.objects.get().settings.temperature == 0.6

    admin.post(page, MODEL)
    assert VisionModel.objects.get().settings.extra_body == {}
    assert "null" not in admin.get(page).text
