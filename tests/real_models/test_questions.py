"""A drafting job through both back ends, with a real model."""

from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from annotation.images.items import add_items, store_image
from annotation.models import Item
from questions.models import VisionModel
from questions.prompts import revise_prompt
from questions.registry import run_trial, save_model
from tests.questions.support import ACCEPT, draft, fresh, review
from tests.support.factories import answer_twice, make_project, member, region
from twinread.backends import ModelSettings
from twinread.images import prepare

SIGN = [60, 110, 452, 270]


@pytest.fixture
def project(db, simple_prompt):
    image, file = Image.new("RGB", (512, 384), "white"), BytesIO()
    ImageDraw.Draw(image).rectangle(SIGN, "red")
    ImageDraw.Draw(image).text((256, 190), "OPEN", "white", anchor="mm", font_size=120)
    image.save(file, "PNG")
    project = make_project("regions")
    add_items(project, [Item(image=store_image(prepare(file.getvalue())), language="en")])
    answer_twice(project, {"regions": [region("OPEN", SIGN)]})
    revise_prompt(project, "en", simple_prompt)
    return project


@pytest.mark.parametrize("served", [False, True])
def test_a_real_model_reads_a_word_and_drafts_for_review(project, model_folder, served, request):
    url = request.getfixturevalue("model_url") if served else ""
    settings = ModelSettings(model=model_folder, url=url, max_tokens=48, timeout=600)
    model = save_model(VisionModel(name="small"), settings)
    assert "It sees images" in run_trial(model).message

    job = draft(project, model)

    assert (job.state, job.problems) == ("done", [])
    wording = project.questions.get().wording
    assert any(wording.text in reply["raw"] for reply in wording.draft.replies)
    assert wording.draft.input_tokens > wording.draft.output_tokens > 0
    for name in ("r1", "r2"):
        review(member(project, name, "reviewer"), ACCEPT)
    assert fresh(wording.question).state == "accepted"
