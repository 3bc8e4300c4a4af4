"""A real model and real RapidOCR, from a release to a score."""

from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from annotation.images.items import add_items, store_image
from annotation.models import Item
from evaluation.status import status_of
from questions.models import VisionModel
from questions.registry import save_model
from tests.evaluation.support import freeze, run_to_its_end
from tests.support.factories import answer_twice, make_project, pairs, region
from twinread.backends import ModelSettings
from twinread.images import prepare


@pytest.fixture
def sign(db):
    """Return a stored image of one word, and the word's box."""
    image, file = Image.new("RGB", (512, 384), "white"), BytesIO()
    lettering = {"xy": (256, 190), "text": "OPEN", "anchor": "mm", "font_size": 120}
    ImageDraw.Draw(image).text(**lettering, fill="black")
    image.save(file, "PNG")
    left, top, right, bottom = ImageDraw.Draw(image).textbbox(**lettering)
    return store_image(prepare(file.getvalue())), (left, top - 10, right, bottom + 10)


def release_of(kind, image, gold):
    project = make_project(kind)
    add_items(project, [Item(image=image, language="en")])
    answer_twice(project, gold)
    return freeze(project)


def test_rapidocr_spots_a_word(sign):
    release = release_of("regions", sign[0], {"regions": [region("OPEN", sign[1])]})
    ocr = save_model(VisionModel(name="ocr"), ModelSettings(model="rapidocr"))

    assert run_to_its_end(release, ocr).score["spotting"]["f1"] == 1


def test_a_local_model_is_ranked_once_its_reply_is_complete(sign, model_folder):
    release = release_of("corrections", sign[0], pairs())
    settings = ModelSettings(model=model_folder, max_tokens=1, timeout=600)
    small = save_model(VisionModel(name="small"), settings)
    assert "cut off" in status_of(run_to_its_end(release, small)).causes[0]

    run = run_to_its_end(release, save_model(small, replace(settings, max_tokens=100)))

    reply = run.predictions.get()
    assert (run.is_ranked, reply.device) == (True, "CPU, float32"), reply.reply
    assert reply.input_tokens > reply.output_tokens > 1
    assert len(run.weights["model"]) == 64
