import json
import zipfile
from io import BytesIO

import pytest

from annotation import jobs
from annotation.queue.answering import submit
from exports.delivery import as_zip
from exports.releases import start_release
from inference.models import VisionModel
from questions.registry import remove_model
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
    wording_for,
)
from twinread.drafting import DEFAULT_PROMPTS

TEXTS = ("OPEN", "SALE", "EXIT", "PUSH")


def release(project, version):
    """Return the text of benchmark.json and of the datasheet."""
    frozen = start_release(project, version)
    assert jobs.run(frozen.job_id).state == "done"
    archive = zipfile.ZipFile(BytesIO(b"".join(as_zip(fresh(frozen)))))
    return archive.read("benchmark.json").decode(), archive.read("README.md").decode()


def questions_in(project, version):
    items = json.loads(release(project, version)[0])["items"]
    return {question["id"]: question["answer"] for item in items for question in item["questions"]}


@pytest.fixture
def reviewed(project, model, endpoint, reviewers):
    """Add questions that are accepted, edited and accepted, rejected, and accepted only once."""
    endpoint.script(good_question)
    questions = gold(project, *TEXTS)
    draft(project, model)
    firsts = [review(reviewers[0], verdict) for verdict in (ACCEPT, ACCEPT, REJECT, ACCEPT)]
    review(reviewers[1], ACCEPT)
    review(reviewers[1], edit())
    review(reviewers[0], ACCEPT)
    return questions, firsts


def test_a_release_holds_twice_accepted_questions_and_names_nobody(
    project, model, endpoint, lead, reviewers, reviewed
):
    [written] = gold(project, "PULL")
    write(written, "What does the handle say?", lead.user)
    review(reviewers[0], ACCEPT)
    remove_model(model)

    text, datasheet = release(project, "1")

    benchmark = json.loads(text)
    first, second = benchmark["items"]
    drafted = {"drafted_by": "model", "model": "org/vlm", "prompt": "en/1", "warnings": []}
    assert first["questions"][0] == {
        "id": f"{first['id']}-1",
        "question": wording_for("OPEN"),
        "answer": "OPEN",
        "box": [40, 12, 220, 64],
        "labels": [],
        "provenance": drafted | {"edited": False},
    }
    assert [q["provenance"] for q in first["questions"][1:] + second["questions"]] == [
        drafted | {"edited": True},
        {"drafted_by": "person", "edited": False, "warnings": []},
    ]
    assert benchmark["drafting"]["prompts"] == {"en/1": DEFAULT_PROMPTS["en"]}
    assert "3 of the project's 5 gold regions" in datasheet
    assert "| org/vlm | en/1 | 4 | 1 | 1 | 1 |" in datasheet
    assert not any(
        name in text + datasheet for name in ('"r1"', '"r2"', '"lead"', endpoint.url.split("/")[2])
    )


def test_ids_stay_and_a_stale_question_leaves(project, reviewers, reviewed):
    item = reviewed[0][0].item
    assert questions_in(project, "1") == {f"{item.key}-1": "OPEN", f"{item.key}-2": "SALE"}

    change_gold(item, lines("SHUT", *TEXTS[1:]))
    review(reviewers[1], ACCEPT)

    assert questions_in(project, "2") == {f"{item.key}-2": "SALE", f"{item.key}-4": "PUSH"}


def test_a_review_that_is_revised_after_a_release_counts_for_the_next(project, reviewed):
    questions, firsts = reviewed
    release(project, "1")

    submit(firsts[0], REJECT)

    assert fresh(questions[0]).state == "rejected"


def test_a_local_models_folder_is_not_published():
    assert VisionModel(options={"model": "/home/somebody/vlm-2b"}).public_id == "vlm-2b"
