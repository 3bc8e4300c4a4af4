"""A real model and real RapidOCR, from a release to a score."""

from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from annotation.images.items import add_items, store_image
from annotation.models import Item
from evaluation.status import status_of
from questions.models import VisionModel
from questions.registry import save_model
from tests.evaluation.support import freeze, run_to_its_end
from tests.support.factories import answer_twice, make_project, region
from twinread.backends import ModelSettings
from twinread.images import prepare


@pytest.fixture
def release(db):
    image, file = Image.new("RGB", (512, 384), "white"), BytesIO()
    lettering = {"xy": (256, 190), "text": "OPEN", "anchor": "mm", "font_size": 120}
    ImageDraw.Draw(image).text(**lettering, fill="black")
    image.save(file, "PNG")
    left, top, right, bottom = ImageDraw.Draw(image).textbbox(**lettering)
    project = make_project("regions")
    add_items(project, [Item(image=store_image(prepare(file.getvalue())), language="en")])
    answer_twice(project, {"regions": [region("OPEN", (left, top - 10, right, bottom + 10))]})
    return freeze(project)


def test_both_finish_a_run(release, model_folder):
    ocr = save_model(VisionModel(name="ocr"), ModelSettings(model="rapidocr"))
    settings = ModelSettings(model=model_folder, max_tokens=24, timeout=600)
    small = save_model(VisionModel(name="small"), settings)

    runs = [run_to_its_end(release, model) for model in (ocr, small)]

    assert [status_of(run)[:3] for run in runs] == [("finished", 1, 1)] * 2
    assert runs[0].score["spotting"]["f1"] == 1
    reply = runs[1].predictions.get()
    assert reply.reply
    assert reply.input_tokens > reply.output_tokens > 0
