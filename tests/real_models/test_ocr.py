import json
from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from tests.real_models.pictures import sign
from twinread.backends import OCR_LINES, TIGHT_OCR_PROMPTS, ModelSettings, open_backend
from twinread.boxes import iou_matrix
from twinread.model_check import check_model
from twinread.scoring import Benchmark, score
from twinread.strategies import STRATEGIES, ask, choose_strategy, transcription, transcription_cases

OCR = ModelSettings(model="rapidocr", max_side=400)
HASHES = {"a": "1" * 64}


def benchmark(kind, answer):
    item = {"id": "a", "answer": answer, "width": 1200, "height": 600}
    return Benchmark.read({"format": "twinread/1", "kind": kind, "items": [item]})


def png(image):
    image.save(file := BytesIO(), "PNG")
    return file.getvalue()


def test_rapidocr_boxes_each_word_where_the_unit_is_the_word():
    image = Image.new("RGB", (1200, 600), "white")
    draw, regions = ImageDraw.Draw(image), []
    for text, left in {"Fresh": 60, "baguettes": 320}.items():
        draw.text((left, 200), text, "black", font_size=90)
        regions.append({"text": text, "box": list(draw.textbbox((left, 200), text, font_size=90))})
    settings, scores = ModelSettings(model="rapidocr"), {}

    for unit in ("word", "line"):
        signs = replace(benchmark("regions", {"regions": regions}), unit=unit)
        strategy = choose_strategy(signs, settings)
        (case,) = strategy.cases(signs, settings, HASHES)
        with open_backend(settings) as backend:
            prediction = strategy.prediction(case, ask(backend, case, png(image)).raw)
        scores[unit] = score(signs, [prediction])

    assert scores["word"]["icdar"]["end_to_end"]["f1"] == 1
    assert scores["line"]["icdar"]["end_to_end"]["f1"] == 0
    assert scores["line"]["characters"]["recall"] == 1


def test_suggestions_are_in_the_images_own_pixels_and_leave_runs_as_they_are():
    image = Image.new("RGB", (400, 200), "white")
    draw = ImageDraw.Draw(image)
    draw.text((60, 80), "FRESH BREAD", "black", font_size=24)
    box = draw.textbbox((60, 80), "FRESH BREAD", font_size=24)

    with open_backend(ModelSettings(model="rapidocr")) as backend:
        prompts = (OCR_LINES, TIGHT_OCR_PROMPTS[OCR_LINES], OCR_LINES)
        [before], [tight], [after] = (json.loads(backend.ask(p, png(image)).raw) for p in prompts)

    assert before == after
    assert tight["text"] == "FRESH BREAD"
    assert iou_matrix([box], [tight["bbox"]])[0, 0] > 0.6


def test_rapidocr_passes_the_model_check():
    check = check_model(OCR)

    assert (len(check.words_read), check.convention, check.changes) == (3, "xy-pixels", {})


def test_rapidocr_spots_text_in_an_image_that_was_scaled_down():
    image = Image.new("RGB", (1200, 600), "white")
    draw, regions = ImageDraw.Draw(image), []
    for text, corner in {"Fresh baguettes": (60, 60), "Empty pizza": (600, 400)}.items():
        draw.text(corner, text, "black", font_size=90)
        regions.append({"text": text, "box": list(draw.textbbox(corner, text, font_size=90))})
    signs = benchmark("regions", {"regions": regions})
    strategy = choose_strategy(signs, OCR)
    (case,) = strategy.cases(signs, OCR, HASHES)

    with open_backend(OCR) as backend:
        prediction = strategy.prediction(case, ask(backend, case, png(image)).raw)

    assert score(signs, [prediction])["spotting"]["f1"] == 1


@pytest.mark.parametrize("size", [(64, 64), (1, 1), (2000, 1), (1, 2000), (30, 2000)])
def test_a_blank_image_of_any_shape_has_no_text(size):
    with open_backend(ModelSettings(model="rapidocr")) as backend:
        for prompt in ("", *TIGHT_OCR_PROMPTS.values()):
            assert backend.ask(prompt, png(Image.new("L", size, "white"))).raw == "[]"


def test_rapidocr_hands_a_misspelling_to_the_language_model():
    typos = benchmark("corrections", {"pairs": []})
    (reading,) = transcription_cases(typos, OCR, HASHES)

    with open_backend(OCR) as backend:
        texts = {"a": transcription(reading, ask(backend, reading, sign("Recieve")).raw)}

    (case,) = STRATEGIES["ocr-llm"].cases(typos, ModelSettings(model="m"), HASHES, texts)
    assert "<text>\nRecieve\n</text>" in case.prompt
