import hashlib
import json
import sys
from dataclasses import replace
from itertools import combinations
from random import Random

import pytest
from PIL import Image, ImageChops, ImageFilter

from tests.support.endpoint import Response, failure
from twinread.boxes import iou
from twinread.drafting import check_question
from twinread.errors import InputError
from twinread.synth import HardText, _fonts
from twinread.synth._posters import _COLOURS, PlannedText, draw_poster
from twinread.taxonomy import preset

SMALL = HardText(count=4, size=(256, 256), per_image=1, labels=["mirrored"], languages=["en"])
FUSION = replace(SMALL, count=1, size=(320, 256), labels=["aigc-fusion"])


def files_in(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def texts_of(release):
    return [r["text"] for item in release["items"] for r in item["answer"]["regions"]]


def test_every_label_is_drawn_in_both_languages_with_a_question_for_each(tmp_path, released):
    report = HardText(count=24, size=(384, 320)).make(tmp_path, processes=1)
    items = released(tmp_path)["items"]

    assert report.kept == 24
    assert {(i["language"], *i["answer"]["regions"][0]["labels"]) for i in items} == {
        (language, label)
        for language in ("en", "zh")
        for label in preset("advspot").labels.keys() - {"aigc-fusion"}
    }
    for item in items:
        regions, questions = item["answer"]["regions"], item["questions"]
        assert [(q["answer"], q["box"]) for q in questions] == [
            (region["text"], region["box"]) for region in regions
        ]
        assert len(item["synthesis"]["priors"]) == len(regions)
        assert all(prior in item["synthesis"]["prior"] for prior in item["synthesis"]["priors"])
        assert not any(check_question(q["question"], q["answer"]) for q in questions)
        assert Image.open(tmp_path / item["image"]).size == (item["width"], item["height"])
    for line in (tmp_path / "SHA256SUMS").read_text().splitlines():
        assert hashlib.sha256((tmp_path / line[66:]).read_bytes()).hexdigest() == line[:64]
    assert "No person has checked" in (tmp_path / "README.md").read_text()
    assert Image.open(tmp_path / "contact-sheet.png").height > 12 * 150


@pytest.mark.parametrize("seed", range(8))
def test_texts_never_collide_and_each_lies_exactly_on_the_panel_that_is_asked_for(seed):
    random, face = Random(seed), _fonts.faces("en")[0]
    labels = random.choices(["rotated", "mirrored", "tiny", "stylized"], k=8)
    pieces = [PlannedText(f"Gate {n}", label, face, 30) for n, label in enumerate(labels)]

    image, regions = draw_poster(pieces, "en", (420, 300), str(seed))

    assert len(regions) > 2
    assert all(iou(a.box, b.box) == 0 for a, b in combinations(regions, 2))
    for region in regions:
        left, top, right, bottom = region.box
        around = image.crop((left - 9, top - 9, right + 9, bottom + 9))
        paint = around.getpixel((0, 0))
        ink = ImageChops.difference(around, Image.new("RGB", around.size, paint)).getbbox()
        assert ink == (9, 9, around.width - 9, around.height - 9)
        [asked] = [colour for colour in _COLOURS if f" {colour.names['en']} " in region.question]
        assert paint == pytest.approx(tuple(bytes.fromhex(asked.paint[1:])), abs=10)


def test_processes_and_interruptions_change_no_byte_but_the_seed_does(tmp_path):
    plan = HardText(count=12, size=(256, 256), seed=3)
    whole, resumed, other = (tmp_path / name for name in "abc")
    steps = []

    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    plan.make(whole, processes=2)
    with pytest.raises(KeyboardInterrupt):
        plan.make(resumed, 1, interrupt)
    with (resumed / "unfinished.jsonl").open("a") as journal:
        journal.write('{"item": {"id": "half a li')
    with pytest.raises(InputError, match="started with seed 3, not 4"):
        replace(plan, seed=4).make(resumed, 1)
    report = plan.make(resumed, 1, lambda done, total: steps.append(done))
    replace(plan, seed=4, count=2).make(other, 1)

    assert steps == list(range(6, 13))
    assert plan.make(resumed, 1, lambda *_: pytest.fail("It was finished.")) == report
    assert files_in(resumed) == files_in(whole)
    assert not set(files_in(other).values()) & set(files_in(whole).values())


def test_a_folder_that_is_in_use_is_left_alone(tmp_path):
    def meanwhile(*_):
        with pytest.raises(InputError, match="Another run"):
            SMALL.make(tmp_path / "out", 1)

    assert replace(SMALL, count=1).make(tmp_path / "out", 1, meanwhile).kept == 1
    with pytest.raises(InputError, match="not empty"):
        SMALL.make(tmp_path, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": ["aigc-fusion"]}, "needs an image-editing endpoint"),
        ({"labels": ["wobbly"]}, "“wobbly” is not a label .* There are: rotated, mirrored"),
        ({"languages": ["fr"]}, "English .* or Chinese"),
        ({"size": (100, 400)}, "from 256 to 4096"),
        ({"per_image": 9}, "from 1 to 8"),
    ],
)
def test_what_cannot_be_drawn_is_refused_before_anything_is_written(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        replace(SMALL, **change).make(tmp_path / "out", 1)
    assert not (tmp_path / "out").exists()


def test_what_has_to_be_installed_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(_fonts, "_find_chinese_faces", list)
    monkeypatch.setitem(sys.modules, "faker", None)

    with pytest.raises(InputError, match=r"no Chinese font.*--font.*--language en"):
        HardText().make(tmp_path, 1)
    with pytest.raises(InputError, match=r'pip install "\.\[train\]"'):
        SMALL.make(tmp_path, 1)


@pytest.mark.parametrize(
    "reply",
    ['["Fresh Tea", "Far too long to fit on any sign"]', "Here are some:\n1. “Fresh Tea”\n- 茶"],
)
def test_a_writers_texts_are_used_where_they_fit(tmp_path, model, released, reply):
    replace(SMALL, count=2, writer=model(reply)).make(tmp_path, 1)

    assert texts_of(released(tmp_path)) == ["Fresh Tea"] * 2


def test_the_strong_model_must_read_an_image_and_the_weak_one_must_not(
    tmp_path, model, endpoint, released
):
    SMALL.make(tmp_path / "all", 1)
    unreadable, easy, *hard = texts_of(released(tmp_path / "all"))

    def reader(request):
        is_strong = "mirrored" in request.prompt or "flipped" in request.prompt
        return " / ".join([easy.upper(), *hard] if is_strong else [easy, unreadable])

    report = replace(SMALL, strong=model(reader), weak=model(reader)).make(tmp_path / "some", 1)

    assert report.dropped == {"textless": 0, "unreadable": 1, "easy": 1}
    assert texts_of(released(tmp_path / "some")) == hard
    assert not any(text in r.prompt for r in endpoint.requests for text in [easy, *hard])


def test_a_server_that_keeps_failing_stops_the_run_and_costs_no_image(tmp_path, model):
    plan = replace(SMALL, count=10, weak=model(failure(500, "Out of memory.")))
    with pytest.raises(InputError, match=r"last 10 failed.*Out of memory"):
        plan.make(tmp_path, 1)

    model(failure(500), "Nothing.")
    report = plan.make(tmp_path, 1)

    assert (report.kept, report.dropped) == (9, {"textless": 0, "easy": 0, "failed": 1})


def scenery(image):
    return Image.merge("RGB", [Image.effect_noise((64, 64), 25)] * 3).resize(image.size)


def test_fusion_sends_a_form_with_its_own_key_and_keeps_the_scene(
    tmp_path, editor, endpoint, released, monkeypatch
):
    monkeypatch.setenv("EDITOR_KEY", "the-editors-key")
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")

    def blend(image):
        return Image.blend(image.filter(ImageFilter.BoxBlur(3)), scenery(image), 0.5)

    replace(FUSION, editor=editor(blend, key_env="EDITOR_KEY")).make(tmp_path, 1)

    [request], [item] = endpoint.requests, released(tmp_path)["items"]
    assert request.path == "/v1/images/edits"
    assert request.headers["authorization"] == "Bearer the-editors-key"
    assert request.body.keys() == {"model", "prompt", "size", "image"}
    assert item["synthesis"]["strengths"] == [1]
    image = Image.open(tmp_path / item["image"]).convert("L")
    assert image.size == (320, 256)
    dark = image.point(lambda level: level < 125).getbbox()
    assert dark == pytest.approx(item["questions"][0]["box"], abs=2)


def test_letters_that_fusion_lost_are_shaded_back_in(tmp_path, editor, released):
    replace(FUSION, editor=editor(scenery)).make(tmp_path, 1)

    assert released(tmp_path)["items"][0]["synthesis"]["strengths"][0] < 1


def test_an_edit_of_another_shape_is_refused_since_its_box_would_be_wrong(tmp_path, editor):
    with pytest.raises(InputError, match="changed the shape"):
        replace(FUSION, editor=editor(lambda image: image.resize((96, 64)))).make(tmp_path, 1)


def test_a_template_that_came_back_unchanged_is_no_fusion(tmp_path, editor):
    report = replace(FUSION, editor=editor(lambda image: image)).make(tmp_path, 1)

    assert (report.kept, report.dropped) == (0, {"textless": 0, "unfused": 1})
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Response({"data": [{"url": "/elsewhere.png"}]}), "holds no image"),
        (Response({"data": [{"b64_json": "bm90IGFuIGltYWdl"}]}), "holds no image"),
        (Response(json.dumps([])), "holds no image"),
        (failure(401), "needs a key"),
    ],
)
def test_an_editors_error_is_reported(tmp_path, model, endpoint, reply, cause):
    with pytest.raises(InputError, match=cause):
        replace(FUSION, editor=model(reply)).make(tmp_path, 1)
    assert len(endpoint.requests) == 1


def test_a_weak_model_without_an_answer_does_not_make_an_image_hard(tmp_path, model):
    plan = HardText(count=1, size=(256, 256), labels=["tiny"], languages=["en"], weak=model(""))

    with pytest.raises(InputError, match="The reply was empty"):
        plan.make(tmp_path / "out", 1)
