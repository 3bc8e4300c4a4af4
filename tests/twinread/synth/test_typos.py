import hashlib
import json
import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageDraw, ImageOps

from twinread.errors import InputError
from twinread.synth import Typos, _fonts
from twinread.synth._fonts import bundled_face, faces
from twinread.synth._letters import grow_box
from twinread.synth._mistakes import CHINESE, ENGLISH, find_tokens, propose_by_rule
from twinread.synth._redrawing import redraw_text
from twinread.text import tokens

BOLD = bundled_face("DejaVuSans-Bold")
BOX = (50, 40, 270, 90)


def sign(text, face=BOLD, ink="#f4e9c8", ground="#7a2530"):
    image = Image.new("RGB", (320, 160), ground)
    ImageDraw.Draw(image).text((160, 65), text, ink, face.at(32), anchor="mm")
    return image


def difference(first, second):
    return np.mean(np.asarray(ImageChops.difference(first, second).crop(BOX)) > 60)


@pytest.fixture
def source(tmp_path):
    """Return a function that writes a release with a sign for each text."""

    def source(*texts, kind="regions", **fields):
        (folder := tmp_path / "source").mkdir()
        items = []
        for number, text in enumerate(texts):
            sign(text, BOLD if text.isascii() else faces("zh")[0]).save(folder / f"{number}.png")
            answer = {"regions": [{"box": BOX, "text": text}]}
            item = {"id": str(number), "image": f"{number}.png", "width": 320, "height": 160}
            items.append(item | {"answer": answer} | fields)
        release = {"format": "twinread/1", "kind": kind, "items": items}
        (folder / "benchmark.json").write_text(json.dumps(release))
        return Typos(source=folder, clean=0)

    return source


def proposed(text, wanted, seed=0):
    return propose_by_rule(find_tokens(0, text), [wanted], faces("zh")[0], Random(seed))


@pytest.mark.parametrize(
    ("text", "wanted", "wrongs"),
    [
        ("BEEF", "letter-omission", {"BEF", "BEE"}),
        ("Tea", "letter-insertion", {"Teea", "Teaa"}),
        ("Ivy", "letter-substitution", {"Ify", "Iwy", "Ivi"}),
        ("the 42", "letter-transposition", {"teh"}),
        ("open", "split-word", {"op en"}),
        ("Fresh Flour", "word-confusion", {"Flower"}),
    ],
)
def test_the_rules_for_english(text, wanted, wrongs):
    assert {proposed(text, wanted, seed).wrong for seed in range(20)} == wrongs


@pytest.mark.parametrize(
    ("text", "wanted", "wrong"),
    [("蛋", "phonetic", "旦"), ("末", "graphic", "未"), ("请", "phonetic-graphic", "清")],
)
def test_the_rules_for_chinese(text, wanted, wrong):
    assert wrong in {proposed(text, wanted, seed).wrong for seed in range(80)}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Tea", "PAIR", "it's", "café", "B2B", " ", "-", "茶", "7"])),
    st.integers(),
)
def test_a_rule_changes_one_whole_word_or_character(pieces, seed):
    text, random = "".join(pieces), Random(seed)
    types = random.sample([*ENGLISH, *CHINESE], 9)

    if mistake := propose_by_rule(find_tokens(0, text), types, faces("zh")[0], random):
        token = mistake.token
        assert token.text in tokens(text.replace("-", " "))
        assert token.replace_in(text, token.text) == text != token.replace_in(text, mistake.wrong)


@pytest.mark.parametrize(("ink", "ground"), [("#f4e9c8", "#7a2530"), ("#202060", "#e8e8d0")])
@pytest.mark.parametrize("angle", [0, 5])
def test_a_redraw_looks_like_a_sign_that_was_painted_with_the_error(ink, ground, angle):
    before, expected = (
        sign(text, BOLD, ink, ground).rotate(angle, Image.Resampling.BICUBIC, center=(160, 65))
        for text in ("Bakery", "Bakry")
    )

    after = redraw_text(before, BOX, "Bakery", "Bakry", [bundled_face("DejaVuSerif"), BOLD])

    assert difference(after, expected) < difference(before, expected) / 2
    after.paste(before.crop(near := grow_box(BOX, 7, before.size)), near)
    assert after == before


def test_what_is_not_that_line_of_text_is_not_redrawn():
    upright = sign("Bakery").rotate(90, expand=True)

    assert redraw_text(upright, (40, 50, 90, 270), "Bakery", "Bakry", [BOLD]) is None
    assert redraw_text(sign(""), BOX, "Bakery", "Bakry", [BOLD]) is None


def test_a_release_names_each_error_and_the_photo_that_it_came_from(source, tmp_path, released):
    plan = source("Corner Cafe", "新鲜水果", "24/7", licence="CC BY 4.0", source="A. Painter")

    report = plan.make(tmp_path / "out")

    assert report.dropped == {"unusable": 1, "generate": 0, "edit": 0}
    english, chinese = released(tmp_path / "out")["items"]
    assert (english["language"], chinese["language"]) == ("en", "zh")
    for number, item, types in ((0, english, ENGLISH), (1, chinese, CHINESE)):
        [pair], photo = item["answer"]["pairs"], (plan.source / f"{number}.png").read_bytes()
        assert (pair["type"] in types, pair["box"]) == (True, list(BOX))
        assert f"“{pair['wrong']}” where it should say “{pair['correct']}”" in str(
            item["synthesis"]
        )
        assert item["synthesis"]["source_sha256"] == hashlib.sha256(photo).hexdigest()
        assert (item["licence"], item["source"]) == ("CC BY 4.0", "A. Painter")

    zipped = shutil.make_archive(tmp_path / "source", "zip", plan.source)
    replace(plan, source=tmp_path / zipped).make(tmp_path / "again")
    assert len({(tmp_path / name / "SHA256SUMS").read_text() for name in ("out", "again")}) == 1


def test_clean_edits_have_no_pair_and_a_repeat_is_dropped(source, tmp_path, released):
    report = replace(source("Bakery"), clean=1, per_photo=2).make(tmp_path / "out")

    assert report.dropped["repeated"] == 1
    assert [item["answer"] for item in released(tmp_path / "out")["items"]] == [{"pairs": []}]


def test_each_step_drops_what_it_should(source, tmp_path, model, endpoint, released):
    proposals = {"Flour": "flower", "Bakery": "Bakry", "Steak": "Stake", "Soup": "Soup"}
    plan = source(*proposals, "Wine")

    def models(request):
        if "Invent one mistake" in request.prompt:
            word = request.prompt.splitlines()[1]
            pair = [proposals[word], word] if word in proposals else ["Bere", "Beer"]
        else:
            pair = ["Flower", "Flour"] if request.image else ["bakry", "bakery"]
        return f"<answer>{json.dumps([pair])}</answer>"

    settings_for_all = model(models)
    report = replace(
        plan, writer=settings_for_all, text_only=settings_for_all, examiner=settings_for_all
    ).make(tmp_path / "out")

    assert report.dropped == {"unusable": 0, "generate": 2, "text_only": 1, "edit": 0, "examine": 1}
    assert "1  dropped. Examine" in (tmp_path / "out/README.md").read_text()
    [item] = released(tmp_path / "out")["items"]
    assert item["answer"]["pairs"] == [
        {"wrong": "Flower", "correct": "Flour", "type": "word-confusion", "box": list(BOX)}
    ]
    assert not any("Flour" in r.prompt for r in endpoint.requests if "Invent" not in r.prompt)


def test_a_reply_that_cannot_be_read_is_no_check(source, tmp_path, model):
    with pytest.raises(InputError, match="holds no list of errors"):
        replace(source("Bakery"), text_only=model("Let me think.")).make(tmp_path / "out")


def test_an_editor_changes_the_region_alone(source, tmp_path, editor, endpoint, released):
    plan = replace(source("Flour"), types=["Word confusion"])

    replace(plan, editor=editor(ImageOps.invert)).make(tmp_path / "out")

    assert "“Flour” in the middle with “Flower”" in endpoint.requests[0].body["prompt"]
    after = Image.open(tmp_path / "out" / released(tmp_path / "out")["items"][0]["image"])
    assert difference(after, ImageOps.invert(sign("Flour"))) < 0.01
    assert ImageChops.difference(after, sign("Flour")).getbbox() == grow_box(BOX, 12, after.size)
    assert replace(plan, editor=editor(Image.Image.copy)).make(tmp_path / "same").dropped["edit"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kind": "labels", "answer": {"labels": []}}, "a release of the kind “regions”"),
        ({"width": 640}, r"items\[0\]: Its image is not of the size"),
        ({"image": "../0.png"}, r"items\[0\]"),
        ({"image": "gone.png"}, r"items\[0\]: Its image is not in the release"),
    ],
)
def test_an_unusable_source_is_reported(source, tmp_path, fields, cause):
    with pytest.raises(InputError, match=cause):
        source("Bakery", **fields).make(tmp_path / "out")


def test_a_withheld_photo_is_skipped(source, tmp_path):
    report = source("Bakery", image=None, sha256="0" * 64).make(tmp_path / "out")

    assert (report.kept, report.dropped["unusable"]) == (0, 1)


def test_chinese_errors_need_a_font_and_types_must_be_known(source, tmp_path, monkeypatch):
    plan = source("新鲜水果", "Bakery")
    monkeypatch.setattr(_fonts, "_find_chinese_faces", list)

    with pytest.raises(InputError, match="no Chinese font"):
        plan.make(tmp_path / "out")
    with pytest.raises(InputError, match="from: letter-omission"):
        replace(plan, types=["other-english"]).make(tmp_path / "out")
    assert replace(plan, types=["letter-omission"]).make(tmp_path / "out").kept == 1
